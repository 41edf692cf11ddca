"""Each processor's product against whole-number arithmetic."""

import re

import numpy as np
import pytest
from llvmlite import binding, ir
from numba.core.caching import NullCache

from lettertag.compiled import kernel
from lettertag.compiled.lanes import padded
from lettertag.compiled.llvm import compiler, instructions, matrices, pipeline
from lettertag.compiled.llvm.lanes import BYTE, INT32, pick
from lettertag.compiled.matrices import ZERO, Quantised, multiply, packed

SHAPES = [(1, 16, 3), (7, 94, 73), (53, 112, 448), (24, 40, 17)]


def product(rows, n_rows, matrix, out):
    multiply(rows, n_rows, matrix, out)


def four_products(first_is_signed):
    """A dot-product instruction as its maker's manual defines it, in portable operations."""

    def call(builder, _, result, sums, first, second):
        wide = ir.VectorType(INT32, 4 * result.count)
        first, second = (
            builder.bitcast(r, ir.VectorType(BYTE, wide.count)) for r in (first, second)
        )
        first = (builder.sext if first_is_signed else builder.zext)(first, wide)
        products = builder.mul(first, builder.sext(second, wide))
        for byte in range(4):
            sums = builder.add(sums, pick(builder, products, range(byte, wide.count, 4)))
        return sums

    return call


@pytest.fixture
def with_method(monkeypatch):
    """The product, compiled afresh with one processor's tiles."""
    monkeypatch.setattr(compiler, "KernelCache", lambda *_: NullCache())

    def compile_with(method):
        monkeypatch.setattr(instructions, "best", lambda *_: method)
        return kernel(product)

    return compile_with


def target_for(architecture):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        return binding.Target.from_triple(f"{architecture}-unknown-linux-gnu")
    except RuntimeError:
        pytest.skip(f"this build of LLVM cannot compile for {architecture}")


def check_bytes(run):
    rng = np.random.default_rng(0)
    for n_rows, depth, width in SHAPES:
        weights = rng.normal(size=(width, depth))
        weights[:2] = [[1], [-1]]  # With rows of 255, the worst that 16 bits must hold.
        layer = Quantised.of(weights, rng.normal(size=width))
        rows = rng.integers(0, 256, (n_rows, padded(depth)), np.uint8)
        rows[0] = 255
        out = np.full((n_rows + 1, padded(width) + 16), 7, np.float32)
        run(rows, n_rows, layer.packed(), out)
        sums = (rows[:, :depth].astype(int) - ZERO) @ layer.codes.astype(int).T
        expected = sums.astype(np.float32) * layer.scales + layer.bias
        np.testing.assert_array_equal(out[:-1, :width], expected)
        assert (out[-1] == 7).all() and (out[:, padded(width) :] == 7).all()


def test_bytes_here_and_in_python():
    check_bytes(kernel(product))
    check_bytes(product)


@pytest.mark.parametrize("feature", ["avx512vnni", "avxvnni", "dotprod", ""])
def test_bytes_with_each_processors_tiles(feature, with_method, monkeypatch):
    """Only the one instruction is emulated."""
    monkeypatch.setattr(instructions, "call", four_products(feature == "dotprod"))
    check_bytes(with_method(instructions.FOR_BYTES[feature]))


@pytest.mark.parametrize("feature", instructions.FOR_FLOATS)
def test_floats_with_each_processors_tiles(feature, with_method):
    run, rng = with_method(instructions.FOR_FLOATS[feature]), np.random.default_rng(0)
    for n_rows, depth, width in SHAPES:
        weights, bias = rng.normal(size=(width, depth)), rng.normal(size=width)
        rows = rng.normal(size=(n_rows, depth + 3)).astype(np.float32)
        for multiply_by in (run, product):
            out = np.zeros((n_rows, padded(width)), np.float32)
            multiply_by(rows, n_rows, packed(weights, bias), out)
            np.testing.assert_allclose(
                out[:, :width], rows[:, :depth] @ weights.T + bias, atol=1e-4
            )


def test_an_older_arm_processor_gets_no_dot_product():
    target_for("aarch64")
    found = instructions.best(instructions.FOR_BYTES, "aarch64-linux-gnu", "cortex-a72", "+neon")
    assert found == instructions.FOR_BYTES[""]


def test_rounding_keeps_the_weights():
    weights = np.random.default_rng(0).normal(size=(64, 112)).astype(np.float32)
    layer = Quantised.of(weights, np.zeros(64))
    assert (layer.codes * layer.scales[:, None] - weights).std() < 0.015


@pytest.mark.parametrize(
    ("triple", "processor", "features", "instruction"),
    [
        ("x86_64", "znver4", "+avx2,+avx512vnni,+avx512f", r"vpdpbusd\s+%zmm"),
        ("x86_64", "icelake-server", "+avx2,+avx512vnni,-avxvnni", r"vpdpbusd\s+%zmm"),
        ("x86_64", "alderlake", "+avx2,-avx512vnni,+avxvnni", r"\{vex\}\s+vpdpbusd\s+%ymm"),
        ("x86_64", "haswell", "+avx2,-avx512vnni,-avxvnni", r"vpmaddubsw\s+%ymm"),
        ("aarch64", "neoverse-n1", "+neon,+crc", r"sdot\s"),
        ("aarch64", "apple-m1", "", r"sdot\s"),
    ],
)
def test_each_processor_gets_its_instruction_and_keeps_its_sums_in_registers(
    triple, processor, features, instruction
):
    machine, source = target_for(triple).create_target_machine(processor, features), ir.Module()
    method = instructions.best(instructions.FOR_BYTES, machine.triple, processor, features)
    matrices.define(source, method, of_bytes=True).linkage = "external"
    module = binding.parse_assembly(str(source))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    pipeline.optimise(module, machine)
    blocks = re.split(r"\n\.LBB|\n\s+(?:j|b\.)\w+\s", machine.emit_assembly(module))
    tile = max(blocks, key=lambda block: len(re.findall(instruction, block)))
    registers = method.tile_rows * method.tile_panels * 16 // method.lanes
    assert len(re.findall(instruction, tile)) == registers * method.steps
    assert not re.search(r"mm\d+, -?\d*\(%rsp|q\d+, \[sp", tile)
