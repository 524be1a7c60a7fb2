"""A block of 32 rows as one value in compiled code.

`Lanes` has NumPy's operators and becomes an LLVM vector, which the compiler splits to fit the
CPU's registers. Each lane gets the same IEEE operations whatever the split, so results are the
same on every CPU. A scalar operand is converted to the other operand's type.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 32  # rows in a block
MASK = np.dtype(f"uint{WIDTH}")  # one bit for each of them
CACHE_LINE = 64  # bytes
Block = Any  # a Lanes value; it exists only inside compiled code


class Lanes(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def aligned_blocks(count: int) -> np.ndarray:
    """Uninitialised float32 blocks that start on cache lines."""
    raw = np.empty((count + 1) * WIDTH, np.float32)
    start = -raw.ctypes.data % (WIDTH * raw.itemsize) // raw.itemsize
    return raw[start : start + count * WIDTH].reshape(count, WIDTH)


def _lanes_among(*operands: types.Type) -> Any:
    return next((operand for operand in operands if isinstance(operand, Lanes)), None)


def _broadcast(context: Any, builder: Any, values: Any, kinds: Any, lanes: Lanes) -> list[Any]:
    def one(value: Any, kind: types.Type) -> Any:
        if kind == lanes:
            return value
        empty = context.get_value_type(lanes)(None)
        scalar = context.cast(builder, value, kind, lanes.dtype)
        first = builder.insert_element(empty, scalar, cgutils.int32_t(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, WIDTH)(None))

    return [one(value, kind) for value, kind in zip(values, kinds, strict=True)]


def _define(operation: Callable[..., Any], emit: Callable[..., Any], *, test: bool = False) -> None:
    @type_callable(operation)
    def _(_: Any) -> Any:
        def result(a: types.Type, b: types.Type) -> Any:
            lanes = _lanes_among(a, b)
            return Lanes(types.boolean) if lanes and test else lanes

        return result

    @lower_builtin(operation, Lanes, Lanes)
    @lower_builtin(operation, Lanes, types.Number)
    @lower_builtin(operation, types.Number, Lanes)
    @lower_builtin(operation, Lanes, types.Boolean)
    @lower_builtin(operation, types.Boolean, Lanes)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _lanes_among(*signature.args)
        operands = _broadcast(context, builder, args, signature.args, lanes)
        return emit(builder, isinstance(lanes.dtype, types.Float), *operands)


def _instruction(for_floats: str, for_integers: str) -> Callable[..., Any]:
    return lambda builder, real, a, b: getattr(builder, for_floats if real else for_integers)(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, _, a, b: builder.fcmp_ordered(symbol, a, b)


_define(operator.add, _instruction("fadd", "add"))
_define(operator.sub, _instruction("fsub", "sub"))
_define(operator.mul, _instruction("fmul", "mul"))
_define(operator.truediv, _instruction("fdiv", ""))
_define(operator.and_, _instruction("", "and_"))
_define(operator.or_, _instruction("", "or_"))
_define(operator.xor, _instruction("", "xor"))
_define(operator.lshift, _instruction("", "shl"))
_define(operator.rshift, _instruction("", "ashr"))
_define(operator.eq, _comparison("=="), test=True)
_define(operator.lt, _comparison("<"), test=True)
_define(operator.le, _comparison("<="), test=True)
_define(operator.gt, _comparison(">"), test=True)


@intrinsic
def full(_: Any, value: Any) -> Any:
    lanes = Lanes(types.float32)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(context, builder, args, signature.args, lanes)[0]

    return lanes(value), generate


@intrinsic
def where(_: Any, condition: Any, a: Any, b: Any) -> Any:
    lanes = _lanes_among(a, b) or Lanes(types.float32)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(args[0], *_broadcast(context, builder, args[1:], (a, b), lanes))

    return lanes(condition, a, b), generate


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once."""
    lanes = Lanes(types.float32)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(lanes)
        function = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fma.v{WIDTH}f32"
        )
        return builder.call(function, _broadcast(context, builder, args, signature.args, lanes))

    return lanes(a, b, c), generate


def _conversion(instruction: str, target: types.Type) -> Any:
    @intrinsic
    def convert(_: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(args[0], context.get_value_type(target))

        return target(value), generate

    return convert


to_bits = _conversion("bitcast", Lanes(types.int32))
from_bits = _conversion("bitcast", Lanes(types.float32))
to_float = _conversion("sitofp", Lanes(types.float32))
widen = _conversion("zext", Lanes(types.int64))
narrow = _conversion("trunc", Lanes(types.int32))
to_mask = _conversion("bitcast", getattr(types, MASK.name))  # bit i is lane i's truth


def _address(context: Any, builder: Any, kind: Any, array: Any, element: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [element])


def _block_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array_type, index_type = signature.args[:2]
    block = context.cast(builder, args[1], index_type, types.intp)
    address = _address(context, builder, array_type, args[0], builder.mul(block, block.type(WIDTH)))
    return builder.bitcast(address, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


@intrinsic
def load(_: Any, array: Any, block: Any) -> Any:
    """The block'th WIDTH elements of a contiguous array. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_block_address(context, builder, signature, args), align=1)

    return Lanes(array.dtype)(array, block), generate


@intrinsic
def store(_: Any, array: Any, block: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        [lanes] = _broadcast(context, builder, args[2:], [value], Lanes(array.dtype))
        builder.store(lanes, _block_address(context, builder, signature, args), align=1)

    return types.void(array, block, value), generate


@intrinsic
def prefetch(_: Any, array: Any, block: Any) -> Any:
    """Start to bring a block into the CPU's cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = builder.bitcast(
            _block_address(context, builder, signature, args), cgutils.voidptr_t
        )
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, into every level, as data
        kind = ir.FunctionType(ir.VoidType(), [start.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, WIDTH * array.dtype.bitwidth // 8, CACHE_LINE):
            builder.call(function, [builder.gep(start, [cgutils.int32_t(offset)]), *hints])

    return types.void(array, block), generate


@intrinsic
def look_up(_: Any, table: Any, indices: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = context.get_value_type(signature.return_type)(None)
        for lane in map(cgutils.int32_t, range(WIDTH)):
            index = builder.extract_element(args[1], lane)
            entry = builder.load(_address(context, builder, table, args[0], index))
            result = builder.insert_element(result, entry, lane)
        return result

    return Lanes(table.dtype)(table, indices), generate


@intrinsic
def count_bits(_: Any, mask: Any) -> Any:
    """The number of set bits."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(context.cast(builder, args[0], mask, types.int64))

    return types.int64(mask), generate


def _llvm(builder: Any, name: str, result: Any, vector: Any) -> Any:
    """Call the form of one of LLVM's own functions that takes this vector."""
    kind = ir.FunctionType(result, [vector.type])
    name = f"llvm.{name}.v{WIDTH}{vector.type.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


@intrinsic
def count_lane_bits(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _llvm(builder, "ctpop", args[0].type, args[0])

    return lanes(lanes), generate


@intrinsic
def square_root(_: Any, floats: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _llvm(builder, "sqrt", args[0].type, args[0])

    return floats(floats), generate


@intrinsic
def total(_: Any, integers: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _llvm(builder, "vector.reduce.add", args[0].type.element, args[0])

    return integers.dtype(integers), generate


@intrinsic
def rounded(_: Any, floats: Any) -> Any:
    """To the nearest int64, within whose range they must be."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = _llvm(builder, "rint", args[0].type, args[0])
        return builder.fptosi(whole, context.get_value_type(signature.return_type))

    return Lanes(types.int64)(floats), generate
