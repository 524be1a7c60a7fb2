"""Compressing a grey picture: each pixel is a row, whose attributes are x and y."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ..data.dataset import Column, Dataset
from ..errors import InputError
from ..registry import DECODERS, METRICS, PROBLEMS, TASKS
from .task import Builder, Decoder, Metric, NamedProblem, Problem, Task

NAME = "picture"
MOST_PIXELS, WHITE = 2**20, 255


def as_dataset(pixels: np.ndarray) -> Dataset:
    y, x = np.indices(pixels.shape, float).reshape(2, -1)
    levels = pixels.ravel().astype(np.int32)
    return Dataset(np.array([x, y]), levels, (Column("x"), Column("y")), "grey", task=NAME)


def as_pixels(coordinates: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """[y, x], from a level for each row."""
    return levels.reshape(-1, int(coordinates[0].max()) + 1)


def read_image(path: Path) -> Dataset:
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as image:
            if image.width * image.height > MOST_PIXELS:
                size = f"{image.width} x {image.height} pixels"
                raise InputError(f"{path}: {size}; the limit is {MOST_PIXELS:,} in all")
            if image.mode.startswith(("I", "F")):
                raise InputError(f"{path}: it has more than 8 bits a pixel; save it with 8")
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: {error}") from None
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    return as_dataset(np.array(on_white.convert("L")))


def patterns() -> Dataset:
    """A made-up 256 x 167 picture of several repeating patterns."""
    y, x = np.indices((167, 256))
    checks = np.where((x // 16 + y // 16) % 2, 230, 40)
    stripes = np.where(x // 8 % 2, 200, 90)
    bricks = np.where((y % 14 < 2) | ((x + y // 14 % 2 * 16) % 32 < 2), 245, 120)
    steps = 30 + 40 * ((x - 128) // 8 % 6)
    pixels = np.where(y < 80, np.where(x < 128, checks, stripes), np.where(x < 128, bricks, steps))
    return as_dataset(np.where((x - 192) ** 2 + (y - 82) ** 2 < 28**2, 0, pixels))


def _split(program: Builder, pixels: np.ndarray, left: int = 0, top: int = 0) -> int:
    """Split pixels [y, x] down to uniform rectangles. Input 0 is x, and input 1 is y.

    Each cut is along the longest edge in the picture, preferring those near the middle. A cut
    leaves at least an eighth of the edges on each side, so the depth is logarithmic.
    """
    across, down = (
        (pixels[:, 1:] != pixels[:, :-1]).mean(axis=0),
        (pixels[1:] != pixels[:-1]).mean(axis=1),
    )
    cuts = []
    for axis, strength in enumerate((across, down)):
        if len(edges := np.flatnonzero(strength)):
            edges = edges[len(edges) // 8 : len(edges) - len(edges) // 8]
            merit = strength[edges] - 1e-6 * abs(edges - len(strength) / 2)
            cuts.append((merit.max(), axis, int(edges[merit.argmax()]) + 1))
    if not cuts:
        return program.constant(pixels[0, 0])
    _, axis, cut = max(cuts)
    if axis == 0:
        parts = (
            _split(program, pixels[:, :cut], left, top),
            _split(program, pixels[:, cut:], left + cut, top),
        )
    else:
        parts = (
            _split(program, pixels[:cut], left, top),
            _split(program, pixels[cut:], left, top + cut),
        )
    return program.call("iflte", axis, program.constant((left, top)[axis] + cut - 1), *parts)


def exact_program(program: Builder, problem: Problem) -> int:
    return _split(program, as_pixels(problem.inputs, problem.targets))


class Picture(Task):
    splits_rows = False
    inputs = "coordinates"
    suffixes = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".pgm", ".webp")
    seeds: ClassVar = {"image": exact_program}

    def defaults(self, learner: str) -> dict[str, Any]:
        return {"validation": 0.0}  # every pixel is to be drawn

    def read(self, path: Path) -> Dataset:
        return read_image(path)

    def summary(self, dataset: Dataset) -> str:
        height, width = as_pixels(dataset.values, dataset.labels).shape
        return f"a grey picture of {width} x {height} pixels"

    def labels(self, dataset: Dataset) -> tuple[str, ...]:
        return tuple(map(str, range(WHITE + 1)))


def grey_level(y: np.ndarray) -> np.ndarray:
    """The output, rounded and clipped to 0-255."""
    return np.fmin(np.fmax(y[0], 0), 255).round()


def _likeness(levels: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return 1 - abs(levels - targets.astype(np.float32)).mean(axis=-1, dtype=float) / WHITE


TASKS.add(NAME, Picture(NAME))
DECODERS.add("grey_level", Decoder(grey_level, lambda _: WHITE + 1))
METRICS.add(
    "pixels",
    Metric(
        "likeness of pixels",
        NAME,
        _likeness,
        chance=lambda targets: float(_likeness(np.median(targets), targets)),
        decoder="grey_level",
    ),
)
PROBLEMS.add("patterns", NamedProblem(NAME, patterns))
