"""The tasks that come with cgp_hpc. Importing one registers it."""

from ..registry import LOSSES, TASKS
from . import circuits, classes, numbers, pictures, symbolic  # noqa: F401

LOSSES.add("score", None)  # to train on the score itself


def task_of_file(name: str) -> str | None:
    """The task that reads such a file by itself, unless it is a table."""
    return next((key for key, task in TASKS.items() if name.lower().endswith(task.suffixes)), None)
