"""Programs as compressed pictures."""

import io
import zlib
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..data.dataset import Dataset
from ..learners.evolved import load_evaluator
from ..programs.evaluate import evaluate
from ..programs.program import CONSTANT, UNUSED, Program
from ..programs.trim import trimmed
from ..tasks.metrics import RULES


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
    Image.fromarray(pixels).save(file := io.BytesIO(), "png", optimize=True)
    return file.tell()


def decode_front(
    dataset: Dataset, program: Program, front: np.ndarray, count: int = 5
) -> list[Picture]:
    """The original, then programs from the largest on the front to the smallest."""
    load_evaluator()
    original = dataset.labels.astype(np.uint8).reshape(-1, dataset.image_width)
    pictures = [Picture(original, 0, 0, _png_bytes(original), 0.0)]
    front = front[front["position"] >= 0]
    wanted = front["size"].max() * np.geomspace(1, 1 / 50, count)
    nearest = abs(np.log(front["size"] / wanted[:, None])).argmin(axis=1)
    for member in front[list(dict.fromkeys(nearest))]:
        one = trimmed(program._replace(outputs=np.array([member["position"]])))
        levels = RULES["grey_level"](evaluate(one, dataset.values.astype(np.float32)))
        pixels, error = (
            levels.astype(np.uint8).reshape(original.shape),
            abs(levels - dataset.labels).mean(),
        )
        pictures.append(
            Picture(pixels, int(member["size"]), len(encode(one)), _png_bytes(pixels), error)
        )
    return pictures
