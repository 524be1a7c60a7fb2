"""The plug-ins of this process: from decorators and files, and from rank 0 to its workers."""

import io
import marshal
import pickle
import sys
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ..errors import InputError
from .plugin import PlugIn, blaming

COMPILED = ("mutation", "crossover", "function", "loss")
_plugins: dict[tuple[str, str], PlugIn] = {}


def _install(plugin: PlugIn) -> None:
    home = import_module(".compiled" if plugin.role in COMPILED else ".plain", __package__)
    getattr(home, plugin.role)(plugin)
    _plugins[plugin.role, plugin.name] = plugin


def _described(role: str, code: Any, name: str, options: dict[str, Any]) -> PlugIn:
    from .source import Source

    source = Source(code)
    statements, modules = tuple(source.statements), frozenset(source.modules)
    return PlugIn(
        role, name, code, options, statements, not source.unwritten, modules, source.build
    )


def register(role: str, code: Any, name: str | None, options: dict[str, Any]) -> Any:
    from .source import is_from_library

    if not isinstance(plain := getattr(code, "py_func", code), FunctionType):
        raise InputError(f"plugins.{role} decorates a function, not {code!r:.80}")
    if is_from_library(plain):
        cause = f"{plain.__name__} is a library's; decorate a function of your own that calls it"
        raise InputError(f"plugins.{role}: {cause}")
    plugin = _described(role, plain, name or plain.__name__, options)
    if not plugin.name.isprintable() or "<" in plugin.name:
        raise plugin.error("give it a plain name with name=")
    _install(plugin)
    code.plugin_name = plugin.name  # so that a study's dict may hold the function itself
    return code


def refresh() -> None:
    """What a plug-in names may have been defined or changed since it was."""
    for old in list(_plugins.values()):
        if (new := _described(old.role, old.code, old.name, old.options)) != old:
            _install(new)


def load(file: str | PathLike[str]) -> None:
    """Run a file of plug-ins. It may import the modules beside it."""
    path = Path(file).expanduser().absolute()
    try:
        text = path.read_bytes()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    module = ModuleType(f"plugin_file_{len(sys.modules)}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path.append(str(path.parent))
    before = dict(_plugins)
    with blaming(str(path)):
        exec(compile(text, path, "exec"), vars(module))
    refresh()
    if _plugins == before:
        raise InputError(
            f"{file}: it adds nothing; decorate a function with one of cgp_hpc.plugins"
        )


def packed() -> bytes:
    """For the workers, who need no access to the user's files. A problem goes as its data."""
    if not (plugins := [one for one in _plugins.values() if one.role != "problem"]):
        return b""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            """cloudpickle would drop the file's name, which errors give."""
            if isinstance(value, CodeType):
                return marshal.loads, (marshal.dumps(value),)
            return super().reducer_override(value)

    names = {name for plugin in plugins for name in plugin.modules}
    modules = [sys.modules[name] for name in names if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        Pickler(written := io.BytesIO()).dump(plugins)
        return written.getvalue()
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"a plug-in uses something that cannot go to the workers: {error}"
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def receive(plugins: bytes) -> None:
    for plugin in pickle.loads(plugins):
        _install(plugin)
