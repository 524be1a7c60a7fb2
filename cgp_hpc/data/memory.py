"""Refuse what cannot fit, before any time is spent on it."""

import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import InputError

# What a process maps without using it: libraries, threads' stacks and the allocator's reserves.
UNUSED_ADDRESSES = 650e6


def size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{math.ceil(size / 1e6)} MB"


def _slurm_limits() -> Iterator[int]:
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE", 0)):
        yield megabytes * 2**20
    elif megabytes := int(os.environ.get("SLURM_MEM_PER_CPU", 0)):
        yield megabytes * 2**20 * int(os.environ.get("SLURM_CPUS_ON_NODE", 1))


def cgroup_limits(
    groups: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> Iterator[int]:
    """Those of this process's group and of each group above it, in version 2 or 1."""
    for line in groups.read_text().splitlines() if groups.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (own := Path(group.lstrip("/")), *own.parents):
                with suppress(OSError, ValueError):  # "max" is no limit
                    yield int((root / controllers / folder / name).read_text())


def node_memory() -> float:
    """Bytes that this job's processes may use together on this machine."""
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *_slurm_limits(), *cgroup_limits()])


def require_memory(needed: float, what: str) -> None:
    """For one process."""
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit != resource.RLIM_INFINITY and needed + UNUSED_ADDRESSES > limit:
        raise InputError(
            f"{what} needs about {size_text(needed + UNUSED_ADDRESSES)} of address space, "
            f"and `ulimit -v` allows {size_text(limit)}"
        )
    require_room(needed, node_memory(), what)


def require_room(needed: float, have: float, what: str) -> None:
    if needed > have:
        raise InputError(
            f"{what} needs about {size_text(needed)} of memory, and there is {size_text(have)}"
        )
