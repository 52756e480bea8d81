"""What the compiled loops need of the processor, and Numba has no words for.

Lanes are eight float64 numbers that `+` and `*` work on at once. LLVM maps them to whatever vectors the
processor has. Unlike `fastmath`, they fix the order of a sum, so its last bits are the same on every machine.

Like all indexing in Numba, nothing here checks bounds. Arrays must be contiguous.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from askless.compiled import kernel

LANES = 8

# An intrinsic is called without its first parameter, which type checkers cannot know.
_intrinsic = cast(Callable[[Any], Callable[..., Any]], intrinsic)
_tuple_of, _model = cast(Any, types.UniTuple), cast(Any, models.PrimitiveModel)
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: _model(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, place: int = 0) -> Any:
    """Where `array.flat[at]` lies, for the two arguments that start at `place`."""
    (array, at), (value, offset) = signature.args[place : place + 2], arguments[place : place + 2]
    start = context.make_array(array)(context, builder, value).data
    return builder.gep(start, [context.cast(builder, offset, at, types.intp)])


def _vector_at(builder: Any, address: Any, count: int = LANES) -> Any:
    return builder.load(builder.bitcast(address, ir.VectorType(address.type.pointee, count).as_pointer()), align=1)


def _pick(builder: Any, first: Any, second: Any, places: Iterable[int]) -> Any:
    """These places of two vectors laid end to end."""
    chosen = list(places)
    return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, len(chosen))(chosen))


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, cgutils.int32_t(0))
    return _pick(builder, first, first, [0] * LANES)


def _all(builder: Any, truths: Any) -> Any:
    return builder.icmp_unsigned("==", builder.bitcast(truths, ir.IntType(LANES)), ir.IntType(LANES)(-1))


@_intrinsic
def borrowed(_: Any, array: Any) -> Any:
    """An array without its reference count, which costs more than a short row's arithmetic. Only for arguments of
    a function that Python calls: those stay alive until it returns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), generate


@_intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start loading `array.flat[at]` into the cache. It is only a hint, and harmless at any address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, word = _address(context, builder, signature, arguments), cgutils.int32_t
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=shape)
        builder.call(hint, [builder.bitcast(address, cgutils.voidptr_t), word(0), word(3), word(1)])  # Data, to read.
        return context.get_dummy_value()

    return types.none(array, at), generate


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _lanes(types.float64), lambda context, builder, signature, arguments: _repeated(builder, arguments[0])


@_intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Eight floats, from `array.flat[at]` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats = _vector_at(builder, _address(context, builder, signature, arguments))
        return floats if array.dtype == types.float64 else builder.fpext(floats, _VECTOR)

    return _lanes(array, at), generate


@_intrinsic
def load_pairs(_: Any, table: Any, rows: Any, at: Any) -> Any:
    """Both columns of a two-column table, at eight int32 row numbers from `rows[at]` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(table)(context, builder, arguments[0]).data
        numbers, size = _address(context, builder, signature, arguments, 1), cgutils.intp_t
        offsets = (builder.zext(builder.load(builder.gep(numbers, [size(lane)])), size) for lane in range(LANES))
        parts = [_vector_at(builder, builder.gep(start, [builder.mul(offset, size(2))]), 2) for offset in offsets]
        while len(parts) > 2:
            joined = range(2 * parts[0].type.count)
            parts = [_pick(builder, parts[i], parts[i + 1], joined) for i in range(0, len(parts), 2)]
        columns = [_pick(builder, parts[0], parts[1], range(column, 2 * LANES, 2)) for column in (0, 1)]
        return context.make_tuple(builder, signature.return_type, columns)

    return _tuple_of(_lanes, 2)(table, rows, at), generate


@_intrinsic
def survey(_: Any, indices: Any, at: Any, previous: Any, end: Any) -> Any:
    """Whether eight int32 numbers from `indices[at]` on are in `range(end)`, and whether they rise from `previous`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = _vector_at(builder, _address(context, builder, signature, arguments))
        before = _pick(builder, _repeated(builder, arguments[2]), numbers, range(LANES - 1, 2 * LANES - 1))
        inside = builder.icmp_unsigned("<", numbers, _repeated(builder, arguments[3]))
        answers = _all(builder, inside), _all(builder, builder.icmp_signed("<", before, numbers))
        return context.make_tuple(builder, signature.return_type, answers)

    return _tuple_of(types.boolean, 2)(indices, at, types.int32, types.int32), generate


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        while half := sums.type.count // 2:
            sums = builder.fadd(*(_pick(builder, sums, sums, range(first, first + half)) for first in (0, half)))
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float64(_lanes), generate


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return bits(bits), lambda context, builder, signature, arguments: builder.cttz(arguments[0], cgutils.false_bit)


def _teach(operation: Any, instruction: str) -> None:
    @_intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanes(a, b), lambda context, builder, signature, arguments: getattr(builder, instruction)(*arguments)

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _lanes else None)


_teach(operator.add, "fadd")
_teach(operator.mul, "fmul")


@kernel(lean=True)
def squared_length(x: NDArray[np.floating]) -> float:
    sums = spread(0.0)
    for block in range(len(x) // LANES):
        sums = sums + load(x, block * LANES) * load(x, block * LANES)
    result: float = total(sums)
    for value in x[len(x) - len(x) % LANES :]:
        result += np.float64(value) * value
    return result
