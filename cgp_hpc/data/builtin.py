"""The built-in data sets. bundled/README.md gives their credit, terms and provenance."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from .dataset import Column, Dataset

NAMES = ("abalone", "cancer", "credit", "page_blocks", "shuttle", "waveform", "wisconsin")


def load(name: str) -> Dataset:
    if name == "waveform":
        return waveform()
    with np.load(Path(__file__).with_name("bundled") / f"{name}.npz") as file:
        arrays = {part: file[part] for part in ("values", "labels")}
        dataset = Dataset.restore(str(file["description"]), **arrays)
    return replace(dataset, numbered_classes=name in ("abalone", "page_blocks"))


def waveform(n_rows: int = 5000) -> Dataset:
    """Breiman's definition: each class mixes two of three triangular waves, and adds N(0, 1)."""
    rng = np.random.RandomState(1984)  # unlike Generator's, this stream is frozen for good
    time = np.arange(1, 22)
    waves = np.maximum(6 - abs(time - np.array([[7], [15], [11]])), 0)
    labels = rng.randint(3, size=n_rows).astype(np.int32)
    first, second = np.array([[0, 1], [0, 2], [1, 2]])[labels].T
    share = rng.uniform(size=(n_rows, 1))
    rows = share * waves[first] + (1 - share) * waves[second] + rng.normal(size=(n_rows, len(time)))
    columns = tuple(Column(f"x{step}") for step in time)
    return Dataset(rows.round(2).T.copy(), labels, columns, "wave", ("0", "1", "2"))
