"""Keep compiled kernels on disk, safely.

numba's own cache goes stale when a callee in another file changes, and has no lock. Here a folder
is named by everything that the machine code depends on. It is filled under a private name, sealed
with a checksum and then renamed, so a reader sees a whole folder or none, on any file system.
"""

import functools
import hashlib
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
from filelock import FileLock
from numba.core.registry import cpu_target
from platformdirs import user_cache_path

SEAL = "checksum"
_loading = threading.Lock()


def _node_folder() -> Path:
    """This user's folder on this node. Cached code is run, so nobody else may write there."""
    folder = Path(tempfile.gettempdir(), f"cgp_hpc-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise PermissionError(f"{folder} is not private to you; set TMPDIR to another folder")
    return folder


def _cache_root() -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path(), "cgp_hpc")
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return _node_folder()
    return root


def _build_name(packages: Sequence[Path]) -> str:
    cpu = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(repr((sys.version, numba.__version__, llvmlite.__version__)).encode())
    digest.update(repr((cpu, numba.config.BOUNDSCHECK, numba.config.OPT)).encode())
    for source in sorted(path for package in packages for path in package.rglob("*.py")):
        # numba also keys its entries by path and time, and would write to a sealed folder.
        digest.update(repr((source, source.stat().st_mtime)).encode() + source.read_bytes())
    return digest.hexdigest()[:24]


def _checksum(folder: Path) -> bytes:
    digest = hashlib.sha256()
    for entry in sorted(folder.rglob("*.nb?")):
        digest.update(entry.read_bytes())
    return digest.digest()


def _is_sealed(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / SEAL).read_bytes() == _checksum(folder)
    return False


def _warm_up_in(folder: Path, kernels: Sequence[Any], warm_up: Callable[[], None]) -> None:
    users_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        for kernel in kernels:
            kernel.enable_caching()
    finally:
        numba.config.CACHE_DIR = users_setting
    warm_up()
    for kernel in kernels:
        kernel._cache.disable()


def load(kernels: tuple[Any, ...], warm_up: Callable[[], None]) -> None:
    """Load the kernels that `warm_up` calls. One process on a node compiles; the others wait."""
    with _loading:
        _load_once(kernels, warm_up)


@functools.cache
def _load_once(kernels: tuple[Any, ...], warm_up: Callable[[], None]) -> None:
    packages = {Path(kernel.py_func.__code__.co_filename).parent for kernel in kernels}
    packages |= {Path(__file__).parents[1] / name for name in ("compiler", "programs")}
    folder = _cache_root() / _build_name([*packages])
    if not _is_sealed(folder):
        with FileLock(_node_folder() / f"{folder.name}.lock", poll_interval=0.2):
            if not _is_sealed(folder):
                _compile(folder, kernels, warm_up)
                return
    _warm_up_in(folder, kernels, warm_up)


def _compile(folder: Path, kernels: Sequence[Any], warm_up: Callable[[], None]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        _warm_up_in(draft, kernels, warm_up)
        # A kernel that this process had compiled before leaves no entry.
        if len(list(draft.rglob("*.nbi"))) == len(kernels):
            (draft / SEAL).write_bytes(_checksum(draft))
            with suppress(OSError):  # another node was first
                draft.rename(folder)
