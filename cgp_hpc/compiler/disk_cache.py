"""Keep compiled kernels on disk, safely.

numba's own cache goes stale when a callee in another file changes, and has no lock. Here a folder
is named by everything that the machine code depends on. An entry is written under a private name,
with a checksum, and then renamed, so a reader sees all of it or none, on any file system.
The cache only saves time: whatever fails here, the kernel is compiled and the job goes on.
"""

import fcntl
import hashlib
import os
import pickle
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba import types
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

PACKAGE = Path(__file__).parents[1]
COMPILED = ("compiler", "programs", "objectives", "cartesian", "tree")
KEPT_SECONDS = 30 * 86400  # since a build's last use
SEAL_BYTES = hashlib.sha256().digest_size


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


# Read on import, since an upgrade may replace the files under a job that is running.
_SOURCES = _digest(
    [path.read_bytes() for name in COMPILED for path in sorted((PACKAGE / name).rglob("*.py"))]
)


def _build_name() -> str:
    versions = sys.version, numba.__version__, llvmlite.__version__
    cpu = cpu_target.target_context.codegen().magic_tuple()
    return _digest(_SOURCES, versions, cpu, numba.config.BOUNDSCHECK, numba.config.OPT)


def _node_roots() -> list[Path]:
    """This user's folder on this node. Cached code is run, so not if others may write there."""
    with suppress(OSError):
        root = Path(tempfile.gettempdir(), f"cgp_hpc-{os.getuid()}")
        root.mkdir(mode=0o700, exist_ok=True)
        status = root.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o022:
            return [root]
    return []


def _places(entry: Path) -> list[Path]:
    home = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path(), "cgp_hpc")
    return [root / entry for root in (home, *_node_roots())]


def _read(entry: Path) -> bytes:
    for path in _places(entry):
        with suppress(OSError):
            sealed = path.read_bytes()
            if sealed[:SEAL_BYTES] == hashlib.sha256(sealed[SEAL_BYTES:]).digest():
                with suppress(OSError):
                    os.utime(path.parent)
                return sealed[SEAL_BYTES:]
    return b""


def _prune(root: Path) -> None:
    """A job that loses its build has it in memory already, or compiles it again."""
    for build in root.glob("*"):
        with suppress(OSError):
            unused = time.time() - build.stat().st_mtime
            if re.fullmatch("[0-9a-f]{24}", build.name) and unused > KEPT_SECONDS:
                shutil.rmtree(build)


def _write(entry: Path, code: bytes) -> None:
    """To the first place that has room."""
    for path in _places(entry):
        with suppress(OSError):
            _prune(path.parents[1])
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                draft = Path(scratch, "draft")
                draft.write_bytes(hashlib.sha256(code).digest() + code)
                draft.replace(path)
            return


@contextmanager
def _turn_to_compile(entry: Path) -> Iterator[None]:
    """One process on a node compiles, and the others wait. The lock dies with its holder."""
    with ExitStack() as held:
        for root in _node_roots():
            with suppress(OSError):
                _prune(root)
                (root / entry).parent.mkdir(exist_ok=True)
                lock = held.enter_context((root / entry).with_suffix(".lock").open("a"))
                fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _is_ours(kind: types.Type) -> bool:
    """A tuple's class may bring methods, whose source is not in the build's name."""
    if not isinstance(kind, types.BaseTuple):
        return True
    module = kind.instance_class.__module__ if isinstance(kind, types.BaseNamedTuple) else __name__
    return module.startswith(f"{PACKAGE.name}.") and all(map(_is_ours, kind))


class CachedKernel(CPUDispatcher):
    """Compiles for a set of argument types only if no process has done so before."""

    def compile(self, signature: tuple[types.Type, ...]) -> Any:
        with global_compiler_lock:
            if signature in self.overloads or not all(map(_is_ours, signature)):
                return super().compile(signature)
            name = self.py_func.__qualname__
            key = _digest(self.py_func.__module__, name, signature)
            entry = Path(_build_name(), f"{name}-{key}.code")
            if not (code := _read(entry)):
                with _turn_to_compile(entry):
                    if not (code := _read(entry)):
                        entry_point = super().compile(signature)
                        _write(entry, serialize.dumps(self.overloads[signature]._reduce()))
                        return entry_point
            return self._install(code)

    def _install(self, code: bytes) -> Any:
        # numba's own cache loads the whole compiler here, which takes a third of a second.
        rtsys.initialize(self.targetctx)
        result = CompileResult._rebuild(self.targetctx, *pickle.loads(code))
        self.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
        self.add_overload(result)
        return result.entry_point
