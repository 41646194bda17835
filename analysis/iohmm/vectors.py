"""Short vectors of float64 that live in registers, for numba kernels.

numba does not vectorise loops as short as a model's states. These operations emit LLVM's portable vector
type, which LLVM turns into AVX-512, AVX2, SSE or NEON instructions for the machine at hand.

Arrays are C-contiguous and as wide as the vector. A stack of square matrices is one such array, in which
matrix m starts at row m × width. No bounds are checked.

Each intrinsic is given its arguments' types. It returns its signature, and a function that emits its instructions.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_INT = ir.IntType(32)
_FUSED = ("contract",)  # A multiply and an add may become one instruction.


class Vector(types.Type):  # type: ignore[misc]
    """The numba type of `width` float64 values in a register."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.llvm = ir.VectorType(ir.DoubleType(), width)
        super().__init__(f"Vector{width}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def lanes_for(states: int) -> tuple[int, ...]:
    """A value whose type tells a kernel its vector width. Two widths mean only two compilations."""
    width = 4 if states <= 4 else 8
    return (0,) * width


def _rows(context: Any, builder: Any, kind: Any, array: Any, first: Any, vector: Vector, count: int = 1) -> list[Any]:
    """Pointers to `count` rows, from row `first` × `count`."""
    data = builder.bitcast(context.make_array(kind)(context, builder, array).data, vector.llvm.as_pointer())
    start = builder.gep(data, [builder.mul(first, first.type(count))])
    return [builder.gep(start, [_INT(row)]) for row in range(count)]


def _spread(builder: Any, value: Any, lane: int) -> Any:
    """One lane, copied to all."""
    return builder.shuffle_vector(value, value, ir.VectorType(_INT, value.type.count)([lane] * value.type.count))


def _add_up(builder: Any, terms: list[Any]) -> Any:
    """Sum in pairs, so that the additions do not wait for each other."""
    while len(terms) > 1:
        terms = [builder.fadd(a, b, flags=_FUSED) for a, b in zip(terms[::2], terms[1::2], strict=True)]
    return terms[0]


@intrinsic
def load(_: Any, lanes: Any, array: Any, row: Any) -> Any:
    """array[row]"""
    vector = Vector(lanes.count)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_rows(context, builder, array, args[1], args[2], vector)[0], align=8)

    return vector(lanes, array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    """array[row] = vector"""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _rows(context, builder, array, args[0], args[1], vector)[0], align=8)

    return types.void(array, types.intp, vector), emit


@intrinsic
def times(_: Any, vector: Any, matrices: Any, index: Any) -> Any:
    """vector @ matrices[index]"""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        rows = _rows(context, builder, matrices, args[1], args[2], vector, vector.width)
        products = []
        for lane, row in enumerate(rows):
            products.append(builder.fmul(_spread(builder, args[0], lane), builder.load(row, align=8), flags=_FUSED))
        return _add_up(builder, products)

    return vector(vector, matrices, types.intp), emit


@intrinsic
def add_outer(_: Any, matrices: Any, index: Any, column: Any, vector: Any) -> Any:
    """matrices[index] += outer(column, vector)"""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        for lane, row in enumerate(_rows(context, builder, matrices, args[0], args[1], vector, vector.width)):
            product = builder.fmul(_spread(builder, args[2], lane), args[3], flags=_FUSED)
            builder.store(builder.fadd(builder.load(row, align=8), product, flags=_FUSED), row, align=8)

    return types.void(matrices, types.intp, column, vector), emit


@intrinsic
def plus(_: Any, first: Any, second: Any) -> Any:
    """first + second"""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.fadd(*args, flags=_FUSED)

    return first(first, second), emit


@intrinsic
def scaled(_: Any, vector: Any, factor: Any) -> Any:
    """vector * factor"""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        in_first_lane = builder.insert_element(cgutils.get_null_value(vector.llvm), args[1], _INT(0))
        return builder.fmul(args[0], _spread(builder, in_first_lane, 0), flags=_FUSED)

    return vector(vector, types.float64), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """vector.sum()"""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return _add_up(builder, [builder.extract_element(args[0], _INT(lane)) for lane in range(vector.width)])

    return types.float64(vector), emit
