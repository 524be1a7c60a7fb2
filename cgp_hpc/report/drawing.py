"""A drawing of an evolved program."""

import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from ..analysis.findings import Analysis
from ..analysis.samples import SCORE
from ..errors import InputError
from ..models.export import node_labels, output_names
from ..models.model import Model
from ..store.evolved import stored_model
from .numbers import number
from .parts import Sheet
from .wording import decimals

LEGIBLE, LARGEST = 14, 60  # nodes
FILLS = {"input": "#d6e8f5", "synthetic": "#fbdcc4", "node": "white", "output": "#d3efe3"}


def _positions(reads: list[list[int]]) -> np.ndarray:
    """Each box stands just left of its first reader, at about the height of those that it feeds."""
    depth = np.zeros(len(reads), int)
    for box in reversed(range(len(reads))):
        for source in reads[box]:
            depth[source] = max(depth[source], depth[box] + 1)
    height = np.zeros(len(reads))
    for level in range(depth.max() + 1):
        boxes = np.flatnonzero(depth == level)
        readers = [[one for one, sources in enumerate(reads) if box in sources] for box in boxes]
        wish = [height[own].mean() if own else 0 for own in readers]
        # The offset keeps an arrow that skips a column from running through its boxes.
        places = np.arange(len(boxes)) - (len(boxes) - 1) / 2 + 0.2 * (level % 3 - 1)
        height[boxes[np.argsort(wish, kind="stable")]] = places
    return np.column_stack([-depth, -height])


def draw_model(model: Model, title: str) -> Figure:
    outputs = output_names(model)
    labels = node_labels(model) + [name for name, _ in outputs]
    reads: list[list[int]] = [[] for _ in model.inputs] + [node.arguments for node in model.nodes]
    reads += [[position] for _, position in outputs]
    roles = ["synthetic" if one.synthetic else "input" for one in model.inputs]
    roles += ["node"] * len(model.nodes) + ["output"] * len(outputs)
    where = _positions(reads)
    width, height = np.ptp(where, axis=0) + 1
    figure = Figure((max(7, 1.15 * width), max(2.5, 0.75 * height + 0.6)))
    axes = figure.add_axes((0.02, 0.02, 0.96, 0.86), title=title)
    axes.set(
        xlim=(where[:, 0].min() - 0.7, 0.5), ylim=(where[:, 1].min() - 0.5, where[:, 1].max() + 0.5)
    )
    axes.set_axis_off()
    boxes = [
        axes.text(
            place[0],
            place[1],
            textwrap.fill(label.replace("_", "_ "), 12).replace("_ ", "_"),
            ha="center",
            va="center",
            size=8,
            bbox={"boxstyle": "round,pad=0.35", "fc": FILLS[role], "ec": "#555555"},
            zorder=3,
        )
        for place, label, role in zip(where, labels, roles, strict=True)
    ]
    for box, sources in enumerate(reads):
        for order, source in enumerate(sources):
            bend = 0.18 * (where[box, 0] - where[source, 0] > 1) + 0.25 * sources[:order].count(
                source
            )
            arrow = {
                "arrowstyle": "-|>",
                "color": "#555555",
                "lw": 0.9,
                "ls": ("-", "--", ":", "-.")[order],
            }
            ends = {"patchA": boxes[source].get_bbox_patch(), "patchB": boxes[box].get_bbox_patch()}
            axes.annotate(
                "",
                where[box],
                where[source],
                arrowprops=arrow | ends | {"connectionstyle": f"arc3,rad={bend}"},
                zorder=4,
            )
    return figure


def program(analysis: Analysis) -> Iterator[Sheet]:
    """The final run nearest to a legible size, with a synthetic input if some such run has one."""
    runs = analysis.runs
    runs = runs[(runs["n_outputs"] > 0) & (runs["active_nodes"] <= LARGEST)]
    if len(runs):
        awkwardness = (
            (runs["active_nodes"] - LEGIBLE).abs()
            + runs["n_outputs"]
            + 5 * ~(runs["added_used"] > 0)
        )
        run = runs.loc[awkwardness.idxmin()]
        condition = analysis.record.configs[run["config"]].condition
        scale = analysis.scales[condition.dataset]
        score = number(scale.sign * run["test_score"], decimals(SCORE, scale))
        title = f"{condition}: run {run['run_id']}, test {scale.title} {score}"
        with suppress(InputError):  # it needs a plug-in that is not loaded
            yield partial(draw_model, stored_model(analysis.record, int(run.name)), title)
