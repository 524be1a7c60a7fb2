"""`plan`."""

from argparse import Namespace

from ..api.planning import make_plan


def plan(arguments: Namespace) -> None:
    print(make_plan(arguments.study, arguments.out, assignments=arguments.set))
