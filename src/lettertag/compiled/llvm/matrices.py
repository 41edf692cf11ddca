"""`matrices.multiply` in LLVM's instructions, a tile of the result at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lettertag.compiled import matrices
from lettertag.compiled.lanes import LANES
from lettertag.compiled.llvm import instructions
from lettertag.compiled.llvm.lanes import INT32, INT64, broadcast
from lettertag.compiled.matrices import BIAS, FIRST_STEP, SCALE, START

_BAND_ROWS = 24  # So many rows use a panel while it is in the nearest cache.
_ITEMS = INT32.as_pointer()  # Inputs, weights and results all come in fours of bytes.


class _Product:
    """Writes the body of the function, whose arguments are named in `__init__`."""

    KIND = ir.FunctionType(ir.VoidType(), [_ITEMS, INT64, INT64] * 2 + [_ITEMS, INT64])

    def __init__(self, function: Any, method: instructions.Method, of_bytes: bool) -> None:
        self._rows, self._n_rows, self._row_size = function.args[:3]
        self._matrix, self._n_panels, self._panel_rows = function.args[3:6]
        self._out, self._out_size = function.args[6:]
        self._builder = ir.IRBuilder(function.append_basic_block())
        self._method, self._of_bytes = method, of_bytes
        self._register = ir.VectorType(INT32, method.lanes)

    def write(self) -> None:
        builder, method = self._builder, self._method
        spare = builder.urem(self._n_rows, INT64(method.tile_rows))
        in_tiles = builder.sub(self._n_rows, spare)
        with self._loop(INT64(0), in_tiles, _BAND_ROWS) as first:
            stop = self._least(builder.add(first, INT64(_BAND_ROWS)), in_tiles)
            self._band(first, stop, method.tile_rows, method.tile_panels)
        with builder.if_then(cgutils.is_not_null(builder, spare)):
            # A row alone takes more panels, so that its sums do not wait for each other.
            self._band(in_tiles, self._n_rows, 1, method.lanes // 4 + 1)
        builder.ret_void()

    def _band(self, first: Any, stop: Any, n_rows: int, n_panels: int) -> None:
        builder = self._builder
        last = builder.sub(self._n_panels, INT64(1))
        with self._loop(INT64(0), self._n_panels, n_panels) as panel:
            # Past the matrix's end, the last panel is done again.
            panels = [self._least(builder.add(panel, INT64(n)), last) for n in range(n_panels)]
            with self._loop(first, stop, n_rows) as row:
                self._tile([builder.add(row, INT64(n)) for n in range(n_rows)], panels)

    def _tile(self, rows: list[Any], panels: list[Any]) -> None:
        builder, method = self._builder, self._method
        columns: list[tuple[Any, int]] = list(product(panels, range(0, LANES, method.lanes)))
        if self._of_bytes and not method.is_signed:
            starts = [self._from_panel(*column, INT64(START)) for column in columns]
        else:
            starts = [self._register(0)] * len(columns)
        sums = [[cgutils.alloca_once_value(builder, start) for start in starts] for _ in rows]
        with self._loop(INT64(FIRST_STEP), self._panel_rows, method.steps) as step:
            steps = [builder.add(step, INT64(n)) for n in range(method.steps)]
            weights = [[self._from_panel(*column, at) for at in steps] for column in columns]
            for row, row_sums in zip(rows, sums, strict=True):
                inputs = [self._input(row, builder.sub(at, INT64(FIRST_STEP))) for at in steps]
                for held, factors in zip(row_sums, weights, strict=True):
                    pairs = list(zip(inputs, factors, strict=True))
                    builder.store(method.add_products(builder, builder.load(held), pairs), held)
        for column, column_sums in zip(columns, zip(*sums, strict=True), strict=True):
            self._finish(rows, *column, column_sums)

    def _finish(self, rows: list[Any], panel: Any, lane: int, sums: Any) -> None:
        builder, floats = self._builder, ir.VectorType(ir.FloatType(), self._method.lanes)
        scale, bias = (
            builder.bitcast(self._from_panel(panel, lane, INT64(at)), floats)
            for at in (SCALE, BIAS)
        )
        column = builder.add(builder.mul(panel, INT64(LANES)), INT64(lane))
        as_floats = builder.sitofp if self._of_bytes else builder.bitcast
        for row, held in zip(rows, sums, strict=True):
            result = builder.fadd(builder.fmul(as_floats(builder.load(held), floats), scale), bias)
            place = self._item(self._out, row, self._out_size, column)
            builder.store(result, builder.bitcast(place, floats.as_pointer()), align=1)

    def _input(self, row: Any, step: Any) -> Any:
        item = self._builder.load(self._item(self._rows, row, self._row_size, step), align=1)
        return broadcast(self._builder, item, self._method.lanes)

    def _from_panel(self, panel: Any, lane: int, at: Any) -> Any:
        builder = self._builder
        line = builder.add(builder.mul(panel, self._panel_rows), at)
        place = self._item(self._matrix, line, INT64(LANES), INT64(lane))
        return builder.load(builder.bitcast(place, self._register.as_pointer()), align=1)

    def _item(self, items: Any, row: Any, row_size: Any, column: Any) -> Any:
        builder = self._builder
        return builder.gep(items, [builder.add(builder.mul(row, row_size), column)])

    def _least(self, one: Any, other: Any) -> Any:
        return self._builder.select(self._builder.icmp_signed("<", one, other), one, other)

    @contextmanager
    def _loop(self, start: Any, stop: Any, step: int) -> Iterator[Any]:
        with cgutils.for_range_slice(self._builder, start, stop, INT64(step)) as (index, _):
            yield index


def define(module: Any, method: instructions.Method, *, of_bytes: bool) -> Any:
    """The module's one copy of the product."""
    name = f"lettertag_multiply_{'bytes' if of_bytes else 'floats'}"
    if name not in module.globals:
        function = ir.Function(module, _Product.KIND, name)
        function.linkage = "internal"
        function.attributes.add("noinline")
        _Product(function, method, of_bytes).write()
    return module.globals[name]


def _multiply(_: Any, rows: Any, n_rows: Any, matrix: Any, out: Any) -> Any:
    of_bytes = rows.dtype == types.uint8
    assert (of_bytes or rows.dtype == types.float32) and out.dtype == types.float32
    assert rows.layout == matrix.layout == out.layout == "C"

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def opened(number: int) -> list[Any]:
            array = context.make_array(signature.args[number])(context, builder, arguments[number])
            return [
                builder.bitcast(array.data, _ITEMS),
                *cgutils.unpack_tuple(builder, array.shape),
            ]

        methods = instructions.FOR_BYTES if of_bytes else instructions.FOR_FLOATS
        method = instructions.best(methods, *context.codegen().magic_tuple())
        (inputs, _, width), panels, (results, _, out_size) = map(opened, (0, 2, 3))
        row_size = builder.udiv(width, INT64(4 if of_bytes else 1))
        builder.call(
            define(builder.module, method, of_bytes=of_bytes),
            [inputs, arguments[1], row_size, *panels[:3], results, out_size],
        )

    return types.void(rows, types.intp, matrix, out), generate


INTRINSICS = {matrices.multiply: intrinsic(_multiply)}
