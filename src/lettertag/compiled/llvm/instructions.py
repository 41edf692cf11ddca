"""How each kind of processor adds products to a register of sums."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

from llvmlite import binding, ir

from lettertag.compiled.llvm.lanes import BYTE, INT32, call, pick
from lettertag.compiled.matrices import RUN_STEPS, ZERO

_INT16 = ir.IntType(16)
Factors = list[tuple[Any, Any]]
"""For each step, a register of inputs and one of weights, with four bytes to a lane."""


class Method(NamedTuple):
    add_products: Callable[[Any, Any, Factors], Any]
    """Takes LLVM's builder, the sums so far and the factors, and gives the new sums."""
    lanes: int
    """How many sums a register holds."""
    tile_rows: int
    tile_panels: int
    """A tile's sums stay in registers, and must leave some for the factors."""
    steps: int = 1
    """How many steps it takes at a time."""
    is_signed: bool = False
    """Whether it centres the inputs itself, so that sums begin at 0."""


def _as(builder: Any, register: Any, item: Any) -> Any:
    """The same bits, in lanes of another size."""
    bits = register.type.count * register.type.element.width
    return builder.bitcast(register, ir.VectorType(item, bits // item.width))


def vnni(builder: Any, sums: Any, factors: Factors) -> Any:
    ((inputs, weights),) = factors
    name = f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}"
    # Newer LLVM takes the factors as bytes, and converts this older form when it reads it.
    return call(builder, name, sums.type, sums, inputs, weights)


def _avx2(builder: Any, sums: Any, factors: Factors) -> Any:
    halves = ir.VectorType(_INT16, 2 * sums.type.count)
    pairs = [
        call(builder, "llvm.x86.avx2.pmadd.ub.sw", halves, *(_as(builder, f, BYTE) for f in step))
        for step in factors
    ]
    run = reduce(builder.add, pairs)
    return builder.add(sums, call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, run, halves(1)))


def _arm_dot(builder: Any, sums: Any, factors: Factors) -> Any:
    ((inputs, weights),) = factors
    inputs, weights = _as(builder, inputs, BYTE), _as(builder, weights, BYTE)
    centred = builder.xor(inputs, inputs.type(-ZERO))
    return call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, weights, centred)


def _portable(builder: Any, sums: Any, factors: Factors) -> Any:
    products = []
    for step in factors:
        inputs, weights = (_as(builder, factor, _INT16) for factor in step)
        eight = inputs.type(8)
        for lift in (eight, inputs.type(0)):  # The low byte of each pair, then the high one.
            unsigned = builder.lshr(builder.shl(inputs, lift), eight)
            products.append(builder.mul(unsigned, builder.ashr(builder.shl(weights, lift), eight)))
    run = reduce(builder.add, products)
    halves = (pick(builder, run, range(first, run.type.count, 2)) for first in (0, 1))
    return reduce(builder.add, (builder.sext(half, sums.type) for half in halves), sums)


def _floats(builder: Any, sums: Any, factors: Factors) -> Any:
    kind = ir.VectorType(ir.FloatType(), sums.type.count)
    operands = (builder.bitcast(register, kind) for register in (*factors[0], sums))
    added = call(builder, f"llvm.fmuladd.v{kind.count}f32", kind, *operands)
    return builder.bitcast(added, ir.VectorType(INT32, kind.count))


# By the feature that each needs, the quickest first. The last needs none.
FOR_BYTES = {
    "avx512vnni": Method(vnni, 16, 8, 2),
    "avxvnni": Method(vnni, 8, 6, 1),
    "avx2": Method(_avx2, 8, 3, 1, RUN_STEPS),
    "dotprod": Method(_arm_dot, 4, 4, 1, is_signed=True),
    "": Method(_portable, 4, 2, 1, RUN_STEPS),
}
FOR_FLOATS = {
    "avx512f": Method(_floats, 16, 8, 3),
    "avx": Method(_floats, 8, 6, 1),
    "neon": Method(_floats, 4, 4, 1),
    "": Method(_floats, 4, 2, 1),
}


_DOT_PRODUCT = """
declare i32 @llvm.vector.reduce.add.v16i32(<16 x i32>)
define i32 @square(<16 x i8> %bytes) {
    %wide = sext <16 x i8> %bytes to <16 x i32>
    %products = mul <16 x i32> %wide, %wide
    %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %products)
    ret i32 %sum
}
"""


def best(methods: dict[str, Method], triple: str, processor: str, features: str) -> Method:
    """For the target that Numba compiles for, whose features read like `+avx2,-avx512f`."""
    present = {"", *(name[1:] for name in features.split(",") if name.startswith("+"))}
    if triple.startswith(("aarch64", "arm64")):
        # LLVM lists few of an ARM processor's features, but uses all that its name implies.
        machine = binding.Target.from_triple(triple).create_target_machine(processor, features)
        has_dot = "sdot" in machine.emit_assembly(binding.parse_assembly(_DOT_PRODUCT))
        present |= {"neon", "dotprod"} if has_dot else {"neon"}
    return next(method for needed, method in methods.items() if needed in present)
