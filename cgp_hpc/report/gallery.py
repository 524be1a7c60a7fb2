"""The report's figures by name. Each is drawn when it is asked for."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import matplotlib
from matplotlib.figure import Figure

from ..analysis.findings import Analysis
from .panels import STYLE
from .parts import Figures, Sheet
from .sections import sections


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has other fonts
        yield


def _as_png(figure: Figure) -> bytes:
    with styled():
        figure.savefig(png := io.BytesIO(), format="png")
    return png.getvalue()


class Gallery(Mapping[str, Figure]):
    def __init__(self, analysis: Analysis, parts: list[Figures]) -> None:
        self._marks = ["published protocol"] * (analysis.grid.design.protocol == "published")
        self._marks += ["partial study"] * analysis.is_partial
        self._sheets: dict[str, Sheet] = {
            part.name + f"_{number}" * (number > 1): sheet
            for part in parts
            for number, sheet in enumerate(part.draw(analysis), 1)
        }

    def __getitem__(self, name: str) -> Figure:
        with styled():
            figure = self._sheets[name]()
            if self._marks:
                figure.text(
                    0.99,
                    0.005,
                    ", ".join(self._marks),
                    ha="right",
                    va="bottom",
                    size=8,
                    style="italic",
                )
        # Until pyplot has drawn something, a notebook has no way of its own to show a figure.
        vars(figure)["_repr_png_"] = partial(_as_png, figure)
        return figure

    def __contains__(self, name: object) -> bool:
        return name in self._sheets

    def __iter__(self) -> Iterator[str]:
        return iter(self._sheets)

    def __len__(self) -> int:
        return len(self._sheets)

    def __repr__(self) -> str:
        return f"Gallery({', '.join(self)})"


def gallery(analysis: Analysis) -> Mapping[str, Figure]:
    """The names are those of the report's PDF files."""
    parts = (part for section in sections(analysis).values() for part in section)
    return Gallery(analysis, [part for part in parts if isinstance(part, Figures)])
