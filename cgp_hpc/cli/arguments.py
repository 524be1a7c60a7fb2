"""The commands and their options."""

import argparse
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from .. import __version__
from ..errors import InputError
from ..parallel import launcher
from ..study.backends import BACKENDS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}\n{self.format_usage().strip()}")

    def print_help(self, file: object = None) -> None:
        if not launcher.announced_rank():
            super().print_help()


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not '{text}'")
    return int(text)


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected seconds above 0, not '{text}'")


def _renaming(text: str) -> tuple[str, str | None]:
    if "=" not in text:
        raise argparse.ArgumentTypeError(f"expected OLD=NEW, not '{text}'")
    old, _, new = text.rpartition("=")
    return old, new or None


def _add_table_format(add: Callable[..., object]) -> None:
    add("--header", action=argparse.BooleanOptionalAction, help="only if the file leaves a doubt")
    add(
        "--delimiter",
        type=lambda text: text.replace(r"\t", "\t"),
        choices=[*",;|\t "],
        metavar="CHARACTER",
    )
    add("--decimal", choices=".,", metavar="MARK")
    add("--dates", choices=["day_first", "month_first"])
    add("--encoding")
    add("--sheet")


def _add_fit_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE", type=Path)
    add("--target", metavar="NAME", required=True, help="the column to predict, or its number")
    add("--task", choices=["classification", "regression"], help="default: as the target looks")
    add("--score", metavar="NAME", help="default: balanced_accuracy, or r2")
    add("--max-terms", metavar="N", type=_positive, help="of each output")
    add("--term-size", metavar="N", help="how many times a term may name a column; default: 4")
    add("--penalty", metavar="FACTOR", help="on size; default: 1")
    add("--rounds", metavar="N", help="of the search for terms; default: 50")
    add("--time-limit", metavar="SECONDS", type=_seconds, help="for each fit")
    add("--folds", metavar="N", type=_positive, help="default: 5")
    add("--seed", metavar="N", help="default: 1")
    add = parser.add_argument_group("reading the table", "As in a study's data set.").add_argument
    for option, purpose in (
        ("--drop", "leave this column out"),
        ("--keep", "use this column, although it looks like an index"),
        ("--categories", "this column's numbers are codes"),
    ):
        add(option, metavar="COLUMN", action="extend", nargs="+", help=purpose)
    add("--groups", metavar="COLUMN", help="rows that share its value stay in one fold")
    add("--copies", choices=["together", "apart"], help="whether equal rows stay in one fold")
    rename = "rename a class; with no NEW, it means missing"
    add("--labels", metavar="OLD=NEW", type=_renaming, action="append", help=rename)
    add("--missing", choices=["fill", "drop"], help="default: fill")
    _add_table_format(add)


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="cgp-hpc",
        description="Genetic-programming studies, on local cores or under mpirun.",
        epilog="With no command, `run` is assumed. Try: cgp-hpc smoke",
    )
    parser.add_argument("--version", action="version", version=f"cgp_hpc {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(module=module)
        return subparser

    def on_results(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        subparser = command(name, module, summary)
        subparser.add_argument("folder", metavar="DIR", type=Path, help="a results folder")
        return subparser

    for subparser in (
        command("run", "running", "run a study, or the part of it that is missing"),
        command("plan", "planning", "check a study; show its runs, core-hours, memory and disk"),
    ):
        add = subparser.add_argument
        study = "a YAML file, results to extend, or a built-in study: smoke, paper (the default)..."
        add("study", metavar="STUDY", nargs="?", default="paper", help=study)
        add("--out", metavar="DIR", type=Path, help="default: results/<study name>")
        change = "change a setting, such as final.repeats=20"
        add("--set", metavar="KEY=VALUE", action="append", default=[], help=change)
        cores = "local cores to use; default: all that are allowed"
        add("--workers", metavar="N", type=_positive, help=cores)
        add("--no-report", action="store_true", help="print and save the tables, but draw nothing")

    on_results("status", "status", "show how far a study has come")
    on_results("verify", "checking", "read the whole record; exit 0 if nothing is damaged")
    analyse = on_results("analyse", "results", "bring results.h5 up to date; select and rank")
    analyse.add_argument("--backend", choices=BACKENDS, help="default: the study's")
    replay = on_results("replay", "checking", "rerun one run, and check it against the record")
    replay.add_argument("run_id", metavar="RUN_ID")
    report = on_results("report", "results", "write index.html, with its tables and figures")
    report.add_argument("--out", metavar="FOLDER", type=Path, help="default: DIR/report")

    on_results("study", "recalling", "print the study that the results are of, as YAML")
    add = command("merge", "merging", "join results folders; select and rank anew").add_argument
    add("out", metavar="OUT", type=Path, help="the new results folder")
    add("folders", metavar="DIR", type=Path, nargs="+", help="a results folder, which is only read")
    add("--no-report", action="store_true", help="print and save the tables, but draw nothing")

    export = command("export", "exporting", "print a run's model, or a JSON one, in another format")
    export.add_argument("folder", metavar="DIR", type=Path, help="a results folder, or MODEL.json")
    which = "in a folder: a run's id, best, or best:DATASET"
    export.add_argument("run_id", metavar="RUN_ID", nargs="?", help=which)
    formats = ["json", "python", "sympy", "latex", "dot", "formula", "blif", "verilog"]
    export.add_argument("--format", choices=formats, default="json", help="default: json")

    add = command("predict", "exporting", "print a JSON model's predictions as CSV").add_argument
    add("model", metavar="MODEL.json", type=Path)
    add("table", metavar="TABLE", type=Path)
    carry = "copy this column to the output; a name or a number"
    add("--id", metavar="COLUMN", action="append", default=[], help=carry)
    add("--probabilities", action="store_true", help="add each class's, if the model is a formula")
    _add_table_format(add)
    summary = "cross-validate a formula on a table, and print its model as JSON"
    _add_fit_options(command("fit", "fitting", summary))

    for name in ("run", "plan", "analyse", "merge", "replay", "report", "export", "predict"):
        load = "load a Python file of plug-ins"
        add = commands.choices[name].add_argument
        add("--plugin", metavar="FILE.py", type=Path, action="append", default=[], help=load)

    if not words or words[0] not in (*commands.choices, "-h", "--help", "--version"):
        words = ["run", *words]
    return parser.parse_args(words)
