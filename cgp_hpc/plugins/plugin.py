"""A plug-in as the user wrote it, which is also the form in which it goes to the workers."""

import inspect
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields
from typing import Any, NamedTuple

from ..errors import CgpError, InputError


@contextmanager
def blaming(file: str, line: int = 1) -> Iterator[None]:
    """An exception becomes an error that names the last line of this file that it passed."""
    try:
        yield
    except CgpError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        for frame in traceback.extract_tb(error.__traceback__):
            line = frame.lineno or line if frame.filename == file else line
        if isinstance(error, SyntaxError) and error.filename == file:
            line, cause = error.lineno or line, error.msg
        raise InputError(f"{file}, line {line}: {cause}") from error


class PlugIn(NamedTuple):
    role: str  # the decorator's name
    name: str
    code: Any
    options: dict[str, Any]
    statements: tuple[str, ...]  # its source
    runs_alone: bool  # whether they would define it in another program
    modules: frozenset[str]  # the user's own that it needs
    build: str  # a digest of all that its machine code would depend on, if that is known

    @property
    def source(self) -> str:
        options = "".join(f", {key}={value!r}" for key, value in self.options.items())
        return "\n".join([f"# plugins.{self.role}(name={self.name!r}{options})", *self.statements])

    def error(self, cause: object) -> InputError:
        code = self.code.__code__
        place = f"{code.co_filename}, line {code.co_firstlineno}"
        return InputError(f"{place}: the {self.role} '{self.name}': {cause}")

    def blamed(self) -> AbstractContextManager[None]:
        return blaming(self.code.__code__.co_filename, self.code.__code__.co_firstlineno)

    @property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.code).parameters.values())

    def settings(self, beside: Any, *leading: str, borrowed: str = "") -> dict[str, Any]:
        """The defaults of the parameters after these, to go `beside` a class's built-in settings.

        `borrowed` is one of those, and has no default.
        """
        given = [
            one for one in self.parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
        ]
        if len(given) < max(len(leading), len(self.parameters)):
            raise self.error(f"it should take ({', '.join([*leading, 'SETTING=DEFAULT'])}, ...)")
        own = {one.name: one.default for one in given[len(leading) :]}
        for key, default in own.items():
            if key == borrowed and default is not inspect.Parameter.empty:
                raise self.error(f"the study gives it {key}, so that takes no default here")
            if key != borrowed and default is inspect.Parameter.empty:
                raise self.error(f"after ({', '.join(leading)}), '{key}' needs a default")
            if key != borrowed and key in ("learner", *(one.name for one in fields(beside))):
                raise self.error(f"'{key}' is a built-in setting; give yours another name")
        return own

    def require_parameters(self, *names: str) -> None:
        if len(self.parameters) != len(names):
            raise self.error(f"it should take ({', '.join(names)}), and has no settings")
