"""A short vector as a Numba type.

Numba keeps arrays in memory, but the kernels need their running sums in registers. LLVM splits
a vector of any width into the registers that the CPU has, so nothing here is tied to one CPU.
"""

import itertools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

INT32 = ir.IntType(32)

# Each function below gives its result's type, and a function that emits its code.
_intrinsic: Any = intrinsic(prefer_literal=True)


class Vector(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        reals = {types.float32: ir.FloatType(), types.float64: ir.DoubleType()}
        element = reals.get(dtype, ir.IntType(dtype.bitwidth))
        self.llvm = ir.VectorType(element, width)
        super().__init__(name=f"{dtype}x{width}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(INT32, len(lanes))(lanes))


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    scalar = context.cast(builder, value, kind, vector.dtype)
    first = builder.insert_element(vector.llvm(ir.Undefined), scalar, INT32(0))
    return _shuffle(builder, first, first, [0] * vector.width)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Vector) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    element = cgutils.get_item_pointer(context, builder, signature.args[0], matrix, arguments[1:3])
    return builder.bitcast(element, vector.llvm.as_pointer())


@_intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any, width: Any) -> Any:
    """matrix[row, column : column + width]"""
    vector = Vector(matrix.dtype, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, vector), align=1)

    return vector(matrix, types.intp, types.intp, width), generate


@_intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, vector)
        builder.store(arguments[3], address, align=1)

    return types.void(matrix, types.intp, types.intp, vector), generate


@_intrinsic
def zeros(_: Any, like: Any, width: Any) -> Any:
    """In the precision of a matrix."""
    vector = Vector(like.dtype, width.literal_value)
    return vector(like, width), lambda *_: vector.llvm(None)


@_intrinsic
def arange(_: Any, width: Any) -> Any:
    vector = Vector(types.uint64, width.literal_value)
    return vector(width), lambda *_: vector.llvm(list(range(vector.width)))


@_intrinsic
def to_float(_: Any, vector: Any) -> Any:
    """Whole numbers below 2**31 as float32."""
    result = Vector(types.float32, vector.width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        narrow = builder.trunc(arguments[0], ir.VectorType(INT32, vector.width))
        return builder.sitofp(narrow, result.llvm)

    return result(vector), generate


@_intrinsic
def keep(_: Any, vector: Any, bits: Any) -> Any:
    """The lanes whose bit is set, and 0 in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        used = builder.trunc(arguments[1], ir.IntType(vector.width))
        flags = builder.bitcast(used, ir.VectorType(ir.IntType(1), vector.width))
        return builder.select(flags, arguments[0], vector.llvm(None))

    return vector(vector, types.uint64), generate


def _unary(name: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = signature.return_type
        full_name = f"llvm.{name}.v{vector.width}f{vector.dtype.bitwidth}"
        kind = ir.FunctionType(vector.llvm, [vector.llvm])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, full_name), arguments
        )

    return intrinsic(lambda _, vector: (vector(vector), generate))


magnitude, square_root, nearest_whole = map(_unary, ("fabs", "sqrt", "nearbyint"))


def _reduction(emit: Callable[..., Any]) -> Any:
    """Of all the lanes, in float64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        width = signature.args[0].width
        lanes = builder.fpext(arguments[0], ir.VectorType(ir.DoubleType(), width))
        while width := width // 2:
            halves = (_shuffle(builder, lanes, lanes, [*range(i, i + width)]) for i in (0, width))
            lanes = emit(builder, *halves)
        return builder.extract_element(lanes, INT32(0))

    return intrinsic(lambda _, vector: (types.float64(vector), generate))


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


sum_lanes, multiply_lanes = map(_reduction, (ir.IRBuilder.fadd, ir.IRBuilder.fmul))
max_lanes = _reduction(_greater)


@_intrinsic
def sum_each(_: Any, vectors: Any) -> Any:
    """A lane for each of a tuple's vectors, which holds that vector's sum."""
    result = Vector(vectors.dtype.dtype, vectors.count)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def add_neighbours(left: Any, right: Any, n_lanes: int) -> Any:
            picks = ([*range(first, n_lanes, 2)] for first in (0, 1))
            return builder.fadd(*(_shuffle(builder, left, right, lanes) for lanes in picks))

        sums = cgutils.unpack_tuple(builder, arguments[0])
        while len(sums) > 1:
            pairs = zip(sums[::2], sums[1::2], strict=True)
            sums = [add_neighbours(*pair, 2 * vectors.dtype.width) for pair in pairs]
        (total,) = sums
        while total.type.count > result.width:
            total = add_neighbours(total, total, total.type.count)
        return total

    return result(vectors), generate


@_intrinsic
def exponent_of(_: Any, vector: Any) -> Any:
    """The floor of the base-2 logarithm of positive float32 numbers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = ir.VectorType(INT32, vector.width)
        biased = builder.lshr(
            builder.bitcast(arguments[0], integers), integers([23] * vector.width)
        )
        return builder.sitofp(builder.sub(biased, integers([127] * vector.width)), vector.llvm)

    return vector(vector), generate


@_intrinsic
def transpose_square(_: Any, square: Any, top: Any, width: Any) -> Any:
    """Transpose in place `width` rows of a matrix that is `width` wide, a multiple of 8."""
    # By blocks of 8 x 8, which fit the registers of AVX2, and with shuffles that it has.
    side, vector = width.literal_value, Vector(square.dtype, 8)
    interleave = [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]
    join_halves = [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(square)(context, builder, arguments[0]).data
        data = builder.gep(data, [builder.mul(arguments[1], arguments[1].type(side))])

        def addresses(top: int, left: int) -> list[Any]:
            starts = (builder.gep(data, [INT32((top + i) * side + left)]) for i in range(8))
            return [builder.bitcast(start, vector.llvm.as_pointer()) for start in starts]

        def transposed(block: list[Any]) -> list[Any]:
            rows = [builder.load(address, align=1) for address in block]
            for _ in range(2):  # each half of four rows becomes its own transpose
                pairs = [(rows[i], rows[i + 2]) for i in (0, 1, 4, 5)]
                rows = [_shuffle(builder, *pair, lanes) for pair in pairs for lanes in interleave]
            pairs = list(zip(rows[:4], rows[4:], strict=True))
            return [_shuffle(builder, *pair, lanes) for lanes in join_halves for pair in pairs]

        for corner in itertools.combinations_with_replacement(range(0, side, 8), 2):
            blocks = [addresses(*place) for place in sorted({corner, corner[::-1]})]
            for rows, block in zip(list(map(transposed, blocks)), blocks[::-1], strict=True):
                for row, address in zip(rows, block, strict=True):
                    builder.store(row, address, align=1)

    return types.void(square, types.intp, width), generate


@_intrinsic
def count_ones(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@_intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    """Of a word that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.uint64), generate


def _lanewise(emit: Callable[..., Any], returns: Any = None) -> Any:
    """An operation on two vectors, either of which may be a scalar that stands for every lane."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        vector = left if isinstance(left, Vector) else right

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, signature.args, strict=True)
            return emit(builder, *(_broadcast(context, builder, *pair, vector) for pair in pairs))

        return (returns or vector)(left, right), generate

    return operation


def _less(builder: Any, left: Any, right: Any) -> Any:
    is_whole = isinstance(left.type.element, ir.IntType)
    flags = (builder.icmp_unsigned if is_whole else builder.fcmp_ordered)("<", left, right)
    return builder.zext(builder.bitcast(flags, ir.IntType(left.type.count)), ir.IntType(64))


def _scale_by_exponent(builder: Any, value: Any, exponent: Any) -> Any:
    n_bits, n_digits = (32, 23) if value.type.element == ir.FloatType() else (64, 52)
    integers = ir.VectorType(ir.IntType(n_bits), value.type.count)
    shifted = builder.shl(builder.fptosi(exponent, integers), integers([n_digits] * integers.count))
    return builder.bitcast(builder.add(builder.bitcast(value, integers), shifted), value.type)


# An integer with a bit set for each lane in which left < right.
less = _lanewise(_less, returns=types.uint64)
# value * 2**exponent, for whole exponents that keep the result a normal number.
ldexp = _lanewise(_scale_by_exponent)
minimum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _lanewise(_greater)


def _define_operator(instruction: str, *symbols: Any) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        if isinstance(left.type.element, ir.IntType):
            return getattr(builder, instruction)(left, right)
        # "contract" allows a fused multiply-add, and no reordering.
        return getattr(builder, f"f{instruction}")(left, right, flags=["contract"])

    operation = _lanewise(emit)

    def implement(left, right):  # type: ignore[no-untyped-def]  # Numba compares annotations
        if isinstance(left, Vector) or isinstance(right, Vector):
            return lambda left, right: operation(left, right)

    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(implement)


_define_operator("add", operator.add, operator.iadd)
_define_operator("sub", operator.sub)
_define_operator("mul", operator.mul, operator.imul)
_define_operator("div", operator.truediv)
_define_operator("xor", operator.xor)
_define_operator("and_", operator.and_)
_define_operator("lshr", operator.rshift)
