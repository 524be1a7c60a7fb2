"""Sine, cosine, logarithm and exponential of a block, in float32.

The polynomials are minimax fits. docs/method.md states the errors, and the tests enforce them.
"""

import math

import numpy as np

from ..compiler.jit import inline
from ..compiler.lanes import (
    Block,
    fma,
    from_bits,
    look_up,
    narrow,
    to_bits,
    to_float,
    to_mask,
    where,
    widen,
)

ROUNDER = 1.5 * 2**23  # adding it rounds to an integer, which then sits in the low bits
SIGN, FRACTION, FRACTION_BITS, EXPONENT_BIAS = -(2**31), 2**23 - 1, 23, 127


def _two_parts(value: float) -> tuple[float, float]:
    head = float(np.float32(value))
    return head, value - head


PI_HEAD, PI_TAIL = _two_parts(math.pi)
LN2_HEAD, LN2_TAIL = _two_parts(math.log(2))
ROOT_HALF_BITS = int(np.float32(0.5**0.5).view(np.int32))

NEAR = 1e5  # up to here, two parts of pi reduce an angle accurately
_INVERSE_PI = 0x517CC1B727220A94FE13ABE8FA9A6EE06DB14ACC9E21C820FF28B1D5EF5DE2B0  # 2**256 / pi
# For each exponent: what a unit of the significand adds to the angle, where 2**64 is a full turn.
TURN_PER_UNIT = np.array(
    [(_INVERSE_PI >> (343 - exponent)) % 2**64 for exponent in range(256)], np.uint64
).view(np.int64)


@inline
def magnitude(x: Block) -> Block:
    return from_bits(to_bits(x) & (2**31 - 1))


@inline
def at_least(x: Block, low: float) -> Block:
    return where(x < low, low, x)


@inline
def _signed_sine(angle: Block, sign: Block) -> Block:
    """sin(angle) for |angle| up to pi / 2, negated where `sign` has its top bit."""
    square = angle * angle
    series = fma(fma(square, 2.5994661e-06, -0.00019806842), square, 0.00833303)
    value = fma(fma(series, square, -0.16666658), square * angle, angle)
    return from_bits(to_bits(value) ^ sign)


@inline
def _far_wave(x: Block, quarter_turns: int) -> Block:
    """Reduce the angle in integers, where overflow discards whole turns."""
    bits = to_bits(x)
    per_unit = look_up(TURN_PER_UNIT, (bits >> FRACTION_BITS) & 255)
    turn = narrow((widen((bits & FRACTION) | (FRACTION + 1)) * per_unit) >> 32)
    negative = bits >> 31
    turn = ((turn ^ negative) - negative) + quarter_turns * 2**30
    angle = to_float(turn << 1) * (math.pi / 2**32)
    return _signed_sine(angle, (turn + 2**30) & SIGN) + (x - x)  # infinity gives NaN


@inline
def _with_far_lanes(near: Block, x: Block, quarter_turns: int) -> Block:
    far = magnitude(x) > NEAR
    return where(far, _far_wave(x, quarter_turns), near) if to_mask(far) else near


@inline
def _wave(x: Block, half_turns: Block, rounded: Block) -> Block:
    angle = fma(half_turns, -PI_TAIL, fma(half_turns, -PI_HEAD, x))
    return _signed_sine(angle, to_bits(rounded) << 31)


@inline
def sine(x: Block) -> Block:
    rounded = fma(x, 1 / math.pi, ROUNDER)
    return _with_far_lanes(_wave(x, rounded - ROUNDER, rounded), x, 0)


@inline
def cosine(x: Block) -> Block:
    rounded = fma(x, 1 / math.pi, 0.5) + ROUNDER
    return _with_far_lanes(_wave(x, (rounded - ROUNDER) - 0.5, rounded), x, 1)


@inline
def logarithm(x: Block) -> Block:
    """ln(x) for x that is a normal positive number, infinite or NaN."""
    exponent = (to_bits(x) - ROOT_HALF_BITS) >> FRACTION_BITS
    rest = from_bits(to_bits(x) - (exponent << FRACTION_BITS)) - 1
    series = fma(fma(fma(rest, 0.087394305, -0.1430936), rest, 0.14916925), rest, -0.16570109)
    series = fma(fma(fma(series, rest, 0.19962151), rest, -0.25001782), rest, 0.33333948)
    value = fma(to_float(exponent), LN2_HEAD, fma(fma(series, rest, -0.4999999), rest * rest, rest))
    return where(x < math.inf, value, x)


@inline
def exponential(x: Block) -> Block:
    # Lanes that give 0 compute exp(0) instead, because underflow is slow on some CPUs.
    vanishes = x < -104
    x = where(vanishes, 0, where(x > 89, 89, x))
    rounded = fma(x, 1 / math.log(2), ROUNDER + 2 * EXPONENT_BIAS)
    doublings = rounded - (ROUNDER + 2 * EXPONENT_BIAS)
    rest = fma(doublings, -LN2_TAIL, fma(doublings, -LN2_HEAD, x))
    series = fma(fma(fma(rest, 0.0013820966, 0.008368672), rest, 0.041668262), rest, 0.16666521)
    value = fma(fma(fma(series, rest, 0.49999994), rest, 1), rest, 1)
    # Scale in two steps, so that overflow and denormals round as they should.
    half = (to_bits(rounded) >> 1) << FRACTION_BITS
    other_half = (to_bits(rounded) << FRACTION_BITS) - half
    return where(vanishes, 0, value * from_bits(half) * from_bits(other_half))
