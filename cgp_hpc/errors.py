"""The failures that users can act on. Each carries the exit status that it stands for."""

import difflib
from collections.abc import Iterable


class CgpError(Exception):
    """A failure whose message says everything; no traceback is shown."""

    exit_status = 1


class InputError(CgpError, ValueError):
    """A study, table or argument is wrong."""

    exit_status = 2


class Deserted(CgpError):
    """Ranks do not answer, so the job cannot go on. Any rank may have to say so."""

    exit_status = 69


class Stopped(CgpError):
    """A signal ended the work early. The same command carries on."""

    exit_status = 75


def suggest(word: object, valid: Iterable[str]) -> str:
    """The end of a message about a wrong name: the nearest valid one, and the others."""
    names = {name.casefold(): name for name in valid}
    nearest = difflib.get_close_matches(str(word).casefold(), names, n=1, cutoff=0)
    listed = ", ".join(list(names.values())[:20]) + (", ..." if len(names) > 20 else "")
    return f"did you mean '{names[nearest[0]]}'? (valid: {listed})" if nearest else "there is none"
