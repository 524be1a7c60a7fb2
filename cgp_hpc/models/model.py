"""A model as users hold it."""

import json
import os
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from ..errors import InputError
from .format import VERSION, Definition


class Model(Definition):
    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            fields = json.loads(Path(path).read_bytes())
            match fields:
                case {"version": int(version)} if version > VERSION:
                    raise InputError(f"it has model format {version}; upgrade cgp_hpc")
            return cls.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            if isinstance(cause := problem.get("ctx", {}).get("error"), InputError):
                raise InputError(f"{path}: {cause}") from None
            place = ".".join(map(str, problem["loc"]))
            raise InputError(f"{path}: not a valid model: {place} {problem['msg']}") from None
        except json.JSONDecodeError as error:
            raise InputError(f"{path}: not valid JSON: {error}") from None
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"{path}: not a usable model: {error}") from None

    def _run(self, table: Any) -> np.ndarray:
        from .new_rows import cells_of, run_on

        outputs, notes = run_on(self, cells_of(self, table))
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return outputs

    def predict(self, table: Any) -> np.ndarray:
        """The predictions for a DataFrame, a dict of columns, an array, or a table's path."""
        return self.labels(self._run(table))

    def predict_proba(self, table: Any) -> np.ndarray:
        """A formula's probabilities, [row, class], in the order of `classes`."""
        return self.chances(self._run(table))

    def export(self, format: str) -> str:
        """As json, python, sympy, latex or dot, or where it suits, formula, blif or verilog."""
        from .export import export

        return export(self, format)
