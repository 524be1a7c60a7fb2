"""Random numbers in compiled code: SplitMix64, whose whole state is one array element."""

from typing import Any

import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from .jit import inline

MOST_CHOICES = 2**24


def new_stream(rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**64, size=1, dtype=np.uint64)


@intrinsic
def borrow(_: Any, stream: Any) -> Any:
    """A copy that can stay in a register, for a loop of many draws. Copy its state back after."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        array = context.make_array(stream)(context, builder, values[0])
        array.data = cgutils.alloca_once_value(builder, builder.load(array.data))
        return array._getvalue()

    return stream(stream), generate


@inline
def _next_word(stream: np.ndarray) -> np.uint64:
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    word = stream[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def uniform(stream: np.ndarray) -> float:
    """Above 0, and at most 1."""
    return float((_next_word(stream) >> np.uint64(11)) + np.uint64(1)) * 2.0**-53


@inline
def below(stream: np.ndarray, count: int) -> int:
    """Uniform on 0 to count - 1, up to MOST_CHOICES. A chance is off by at most 2**-40."""
    scaled = (_next_word(stream) >> np.uint64(24)) * np.uint64(count)
    return int(np.int64(scaled >> np.uint64(40)))
