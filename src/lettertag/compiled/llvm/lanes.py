"""`compiled.lanes` as LLVM's vectors, which it divides into whatever registers there are."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from lettertag.compiled import lanes

BYTE, INT32, INT64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType) -> None:
        item = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(item, kind.count))


_SINGLE = LanesType(types.float32, lanes.LANES)
_DOUBLE = LanesType(types.float64, lanes.DOUBLE_LANES)


def _lanes_of(dtype: Any) -> LanesType:
    return _DOUBLE if dtype == types.float64 else _SINGLE


def pick(builder: Any, vector: Any, places: Any) -> Any:
    """A vector of some of another's lanes."""
    mask = list(places)
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT32, len(mask))(mask))


def broadcast(builder: Any, value: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, INT32(0))
    return pick(builder, single, [0] * count)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call one of LLVM's own functions."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, kind: LanesType) -> Any:
    if given == kind:
        return value
    return broadcast(builder, context.cast(builder, value, given, kind.dtype), kind.count)


def _lane_by_lane(operation: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        kind = signature.return_type
        return operation(builder, *(_as_lanes(context, builder, *pair, kind) for pair in pairs))

    return generate


def _larger(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), one, other)


def _smaller(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", one, other), one, other)


def _define(function: Any, operation: Callable[..., Any]) -> None:
    cases = [
        kind(*operands)
        for kind in (_SINGLE, _DOUBLE)
        for operands in [(kind, kind), (kind, kind.dtype), (kind.dtype, kind)]
    ]
    infer_global(function)(type("LanesOperator", (ConcreteTemplate,), {"cases": cases}))
    for case in cases:
        lower_builtin(function, *case.args)(_lane_by_lane(operation))


# There is no `+=`, since in Python it would change other names for the same array too.
_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)


def _place(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to the lanes at the array, row and column with which the arguments begin."""
    kind, (array, row, column, *_) = signature.args[0], arguments
    assert kind.ndim == 2 and kind.layout == "C"
    array = context.make_array(kind)(context, builder, array)
    offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    vector = ir.VectorType(context.get_data_type(kind.dtype), _lanes_of(kind.dtype).count)
    return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())


def _load(_: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_place(context, builder, signature, arguments), align=1)
        if isinstance(array.dtype, types.Float):
            return values
        convert = builder.sitofp if array.dtype.signed else builder.uitofp
        return convert(values, context.get_value_type(_SINGLE))

    return _lanes_of(array.dtype)(array, types.intp, types.intp), generate


def _store(_: Any, array: Any, row: Any, column: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        stored = arguments[3]
        if isinstance(array.dtype, types.Integer):
            whole = builder.fptosi(stored, ir.VectorType(INT32, lanes.LANES))
            stored = builder.trunc(whole, ir.VectorType(BYTE, lanes.LANES))
        builder.store(stored, _place(context, builder, signature, arguments), align=1)

    return types.void(array, types.intp, types.intp, _lanes_of(array.dtype)), generate


def _prefetch(_: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = builder.bitcast(_place(context, builder, signature, arguments), BYTE.as_pointer())
        to_read, outer_cache, as_data = INT32(0), INT32(2), INT32(1)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), place, to_read, outer_cache, as_data)

    return types.void(array, types.intp, types.intp), generate


def _spread(_: Any, value: Any) -> Any:
    return _lanes_of(value)(value), _lane_by_lane(lambda _, values: values)


def _maximum(_: Any, values: Any, other: Any) -> Any:
    return values(values, other), _lane_by_lane(_larger)


def _minimum(_: Any, values: Any, other: Any) -> Any:
    return values(values, other), _lane_by_lane(_smaller)


def _where_equal(_: Any, values: Any, wanted: Any, then: Any, other: Any) -> Any:
    def choose(builder: Any, values: Any, wanted: Any, then: Any, other: Any) -> Any:
        return builder.select(builder.fcmp_ordered("==", values, wanted), then, other)

    return values(values, wanted, then, other), _lane_by_lane(choose)


def _by_halves(operation: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (values,) = arguments
        while half := values.type.count // 2:
            halves = (pick(builder, values, range(at, at + half)) for at in (0, half))
            values = operation(builder, *halves)
        return builder.extract_element(values, INT32(0))

    return generate


def _largest(_: Any, values: Any) -> Any:
    return values.dtype(values), _by_halves(_larger)


def _total(_: Any, values: Any) -> Any:
    return values.dtype(values), _by_halves(ir.IRBuilder.fadd)


def _two_to_the(_: Any, whole: Any) -> Any:
    def shift_into_exponent(builder: Any, values: Any) -> Any:
        # Added to 2 ** 52, a whole number stands in the lowest bits.
        biased = builder.fadd(values, values.type(2.0**52 + 1023))
        bits = builder.bitcast(biased, ir.VectorType(INT64, lanes.DOUBLE_LANES))
        return builder.bitcast(builder.shl(bits, bits.type(52)), values.type)

    return _DOUBLE(_DOUBLE), _lane_by_lane(shift_into_exponent)


INTRINSICS = {
    lanes.load: intrinsic(_load),
    lanes.store: intrinsic(_store),
    lanes.prefetch: intrinsic(_prefetch),
    lanes.spread: intrinsic(_spread),
    lanes.maximum: intrinsic(_maximum),
    lanes.minimum: intrinsic(_minimum),
    lanes.where_equal: intrinsic(_where_equal),
    lanes.largest: intrinsic(_largest),
    lanes.total: intrinsic(_total),
    lanes.two_to_the: intrinsic(_two_to_the),
}
