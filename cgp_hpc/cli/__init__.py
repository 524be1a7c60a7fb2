"""The command line. Commands import what they need when they run, so that each starts quickly."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from ..errors import CgpError, Stopped
from ..parallel import launcher
from ..registry import load_installed
from .arguments import parse


def load_plugins(files: Sequence[Path]) -> None:
    from ..plugins.loading import load

    load_installed()
    for file in files:
        load(file)


def _dispatch(words: Sequence[str]) -> int:
    try:
        arguments = parse(words)
        if arguments.command != "run" and launcher.announced_rank():
            return 0
        if arguments.command in ("run", "replay", "fit"):
            launcher.use_one_thread()
        if "plugin" in arguments and arguments.command != "run":  # there, rank 0 alone loads them
            load_plugins(arguments.plugin)
        module = import_module(f".{arguments.module}", __name__)
        return int(getattr(module, arguments.command)(arguments) or 0)
    except CgpError as error:
        return report_error(error)
    except KeyboardInterrupt:
        return Stopped.exit_status
    except BrokenPipeError:  # as in `... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def report_error(error: CgpError) -> int:
    """Every rank may meet the same error. Only the first speaks, and its status is the job's."""
    if launcher.announced_rank():
        return 0
    if isinstance(error, Stopped):
        print(f"{str(error) or 'Stopped.'} The same command resumes the study.", file=sys.stderr)
    else:
        print(f"cgp-hpc: error: {error}", file=sys.stderr)
    return error.exit_status


def main() -> NoReturn:
    gc.set_threshold(20_000)  # at Python's 700, collecting takes a tenth of imports and drawing
    warnings.formatwarning = lambda message, *_: f"cgp-hpc: warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):  # a locale may lack the letters of a user's names
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(_dispatch(sys.argv[1:]))
