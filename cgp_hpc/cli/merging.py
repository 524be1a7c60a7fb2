"""`merge`."""

from argparse import Namespace

from ..api.merging import merge_folders
from .results import show_results


def merge(arguments: Namespace) -> None:
    print(*merge_folders(arguments.out, arguments.folders), sep="\n")
    show_results(arguments.out, not arguments.no_report)
