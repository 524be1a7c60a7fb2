"""Refuse what cannot fit, before any time is spent on it."""

import math
import os

from ..errors import InputError


def size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{math.ceil(size / 1e6)} MB"


def node_memory() -> float:
    """Bytes that this job may use on this machine."""
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE", 0)):
        return megabytes * 2**20
    if megabytes := int(os.environ.get("SLURM_MEM_PER_CPU", 0)):
        return megabytes * 2**20 * int(os.environ.get("SLURM_CPUS_ON_NODE", 1))
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def require_memory(needed: float, what: str) -> None:
    if needed > node_memory():
        have = size_text(node_memory())
        raise InputError(f"{what} needs about {size_text(needed)} of memory, and there is {have}")
