"""Add your own parts to a study, by decorating a function. docs/plugins.md has an example of each.

The function's name, or `name=`, is what a study calls it. Its parameters that have defaults
become settings, which a study can set, tune and compare.
"""

from collections.abc import Callable
from typing import Any

from .loading import load, register

__all__ = ["crossover", "function", "learner", "load", "loss", "metric", "mutation", "problem"]
__all__ += ["redundancy"]
Code = Callable[..., Any] | None


def _decorator(role: str, code: Code, name: str | None, **options: Any) -> Any:
    return (
        register(role, code, name, options)
        if code
        else lambda one: register(role, one, name, options)
    )


def mutation(code: Code = None, *, name: str | None = None) -> Any:
    """`(genome, rng, ...)` changes the genome in place. It is compiled."""
    return _decorator("mutation", code, name)


def crossover(code: Code = None, *, name: str | None = None) -> Any:
    """`(child, father, rng, ...)` changes the child, a copy of its mother. It is compiled."""
    return _decorator("crossover", code, name)


def function(code: Code = None, *, name: str | None = None) -> Any:
    """A node's function, from one to four numbers to a number. It is compiled."""
    return _decorator("function", code, name)


def loss(code: Code = None, *, name: str | None = None) -> Any:
    """`(target, output, ...)` gives one row's loss, which is never negative. It is compiled."""
    return _decorator("loss", code, name)


def metric(
    code: Code = None,
    *,
    name: str | None = None,
    trains_on: str = "balanced_accuracy",
    is_error: bool = False,
) -> Any:
    """`(targets, predicted)` gives a score: higher is better, unless it `is_error`.

    CGP is trained on the built-in score `trains_on`, whose task the metric shares.
    """
    return _decorator("metric", code, name, trains_on=trains_on, is_error=is_error)


def problem(code: Code = None, *, name: str | None = None, task: str = "classification") -> Any:
    """`()` or `(rng)` gives a data set's inputs [row, column] and its targets."""
    return _decorator("problem", code, name, task=task)


def redundancy(code: Code = None, *, name: str | None = None, sources: int = 1) -> Any:
    """`(values, rng)` gives an added attribute, from a mixture of `sources` original ones."""
    return _decorator("redundancy", code, name, sources=sources)


def learner(code: Code = None, *, name: str | None = None) -> Any:
    """`(...)` gives a scikit-learn classifier or regressor."""
    return _decorator("learner", code, name)
