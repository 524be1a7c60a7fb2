"""The report's figure of programs as compressed pictures, with its table and its answer."""

import io
import zlib
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..analysis.findings import Analysis
from ..data.dataset import Dataset
from ..programs.program import CONSTANT, UNUSED, Program
from ..programs.trim import trimmed
from ..store.evolved import stored_program
from ..tasks.pictures import NAME, as_pixels, grey_level
from .parts import Figures, Sheet, Table

if TYPE_CHECKING:  # the headline needs no matplotlib
    from matplotlib.figure import Figure


class Picture(NamedTuple):
    pixels: np.ndarray  # uint8 [y, x]
    nodes: int  # 0 for the original
    program_bytes: int
    png_bytes: int
    mean_error: float  # in grey levels


def encode(program: Program) -> bytes:
    """Enough to rebuild the program, with shared nodes written once, and deflated.

    After the count of nodes come their functions, then the distance back to each argument (or
    minus one less than an input's position), then the constants. Words go a byte plane at a time.
    """
    nodes, positions = program.nodes, program.n_inputs + np.arange(len(program.nodes))[:, None]
    arguments = nodes["arguments"]
    links = np.where(arguments < program.n_inputs, -1 - arguments, positions - arguments)
    words = links[arguments != UNUSED].astype("<i4"), nodes["value"][nodes["function"] == CONSTANT]
    planes = b"".join(part.view(np.uint8).reshape(-1, 4).T.tobytes() for part in words)
    head = np.array([len(nodes), *program.outputs], "<i4").tobytes()
    return zlib.compress(head + nodes["function"].tobytes() + planes, 9)


def _png_bytes(pixels: np.ndarray) -> int:
    from PIL import Image

    Image.fromarray(pixels).save(file := io.BytesIO(), "png", optimize=True)
    return file.tell()


def decode_front(
    dataset: Dataset, program: Program, front: np.ndarray, count: int = 5
) -> list[Picture]:
    """The original, then programs from the largest on the front to the smallest."""
    from ..learners.evolved import load_evaluator
    from ..programs.evaluate import evaluate

    load_evaluator()
    original = as_pixels(dataset.values, dataset.labels.astype(np.uint8))
    pictures = [Picture(original, 0, 0, _png_bytes(original), 0.0)]
    front = front[front["position"] >= 0]
    wanted = front["size"].max() * np.geomspace(1, 1 / 50, count)
    nearest = abs(np.log(front["size"] / wanted[:, None])).argmin(axis=1)
    for member in front[list(dict.fromkeys(nearest))]:
        one = trimmed(program._replace(outputs=np.array([member["position"]])))
        levels = grey_level(evaluate(one, dataset.values.astype(np.float32)))
        pixels, error = (
            levels.astype(np.uint8).reshape(original.shape),
            abs(levels - dataset.labels).mean(),
        )
        pictures.append(
            Picture(pixels, int(member["size"]), len(encode(one)), _png_bytes(pixels), error)
        )
    return pictures


_DECODED: WeakKeyDictionary[Analysis, dict[str, list[Picture]]] = WeakKeyDictionary()


def decoded(analysis: Analysis) -> dict[str, list[Picture]]:
    """For each condition on a picture: its first run's front."""
    if analysis in _DECODED:
        return _DECODED[analysis]
    record, found = analysis.record, {}
    for row, run in analysis.tree_runs.drop_duplicates("config").iterrows():
        if (dataset := record.dataset(run["dataset"])).task == NAME:
            [front], name = record.details("fronts", [row]), record.configs[run["config"]].condition
            found[str(name)] = decode_front(dataset, stored_program(record, row), front)
    return _DECODED.setdefault(analysis, found)


def _figure(name: str, found: list[Picture]) -> "Figure":
    from matplotlib.figure import Figure

    rows = -(-len(found) // 3)
    figure = Figure((10.5, 2.9 * rows), layout="constrained")
    figure.suptitle(name)
    for index, picture in enumerate(found):
        title = (
            f"{picture.nodes:,} nodes, {picture.program_bytes:,} bytes, mean error "
            f"{picture.mean_error:.1f}"
            if picture.nodes
            else "the original"
        )
        title += f"\nas PNG: {picture.png_bytes:,} bytes"
        axes = figure.add_subplot(rows, 3, index + 1, title=title)
        axes.imshow(picture.pixels, cmap="gray", vmin=0, vmax=255, interpolation="none")
        axes.set_axis_off()
    return figure


def _figures(analysis: Analysis) -> Iterator[Sheet]:
    return (partial(_figure, *one) for one in decoded(analysis).items())


def _compression(analysis: Analysis) -> Iterator[str]:
    for name, (original, *programs) in decoded(analysis).items():
        steps = (
            f"{one.program_bytes:,} for a mean error of {one.mean_error:.1f}" for one in programs
        )
        yield f"{name}: PNG takes {original.png_bytes:,} bytes. Programs take {'; '.join(steps)}."


def answers(analysis: Analysis) -> dict[str, list[str]]:
    sentences = list(_compression(analysis))
    return {"How well does a program compress the picture?": sentences} if sentences else {}


def parts(analysis: Analysis) -> list[Table | Figures]:
    rows = pd.DataFrame(
        {"picture": name, **one._asdict()}
        for name, found in decoded(analysis).items()
        for one in found
    )
    return [
        Figures(
            "pictures",
            "Programs along the front, decoded. Errors are in grey levels, of 255.",
            _figures,
        ),
        Table(
            "pictures",
            "Each program's encoded bytes, beside a PNG of the picture that it draws.",
            rows.drop(columns="pixels", errors="ignore"),
            lambda row: row.picture,
            {
                "nodes": lambda row: f"{row.nodes:,}" if row.nodes else "the original",
                "mean error": lambda row: f"{row.mean_error:.1f}",
                "program's bytes": lambda row: f"{row.program_bytes:,}" * bool(row.nodes),
                "PNG's bytes": lambda row: f"{row.png_bytes:,}",
            },
        ),
    ]
