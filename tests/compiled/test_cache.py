"""Compiled kernels on disk. Each import of the two files stands for a new process."""

import importlib
import sys

import pytest
from numba.core import caching, codegen, config

from lettertag.compiled.llvm import pipeline


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives the kernel's answer, and whether it had to be compiled."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    compiled, optimise = [], pipeline.optimise
    monkeypatch.setattr(pipeline, "optimise", lambda *a: compiled.append(1) or optimise(*a))
    (tmp_path / "caller.py").write_text(
        "from lettertag.compiled import kernel\nfrom callee import ADDED, scaled\n"
        "@kernel\ndef answer(pair):\n    return scaled(pair) + ADDED\n"
    )

    def run(factor=2, added=1, fields="x y"):
        (tmp_path / "callee.py").write_text(
            f"from collections import namedtuple\nPair = namedtuple('Pair', {fields!r})\n"
            f"ADDED = {added}\ndef scaled(pair):\n    return {factor} * pair.x\n"
        )
        compiled.clear()
        importlib.invalidate_caches()
        try:
            pair = importlib.import_module("callee").Pair(10, 20)
            return importlib.import_module("caller").answer(pair), bool(compiled)
        finally:
            del sys.modules["caller"], sys.modules["callee"]

    return run


def test_a_change_in_another_file_is_noticed(run):
    assert [run(), run(), run(factor=3), run(added=5)] == [(21, 1), (21, 0), (31, 1), (25, 1)]
    assert run(fields="y x") == (41, True)


def test_each_processor_has_files_of_its_own(run, tmp_path, monkeypatch):
    run()
    mine = {path: path.read_bytes() for path in tmp_path.rglob("*.nb?")}
    monkeypatch.setattr(codegen.JITCPUCodegen, "magic_tuple", lambda _: ("x86_64", "other", ""))
    assert run() == (21, True)
    assert len(list(tmp_path.rglob("*.nb?"))) == 2 * len(mine) == 4
    assert all(path.read_bytes() == content for path, content in mine.items())


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_file_cut_short_is_written_again(run, tmp_path, suffix):
    run()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:40])
    assert [run(), run()] == [(21, True), (21, False)]


@pytest.mark.parametrize("step", ["_open_for_write", "ensure_cache_path"])
def test_a_cache_that_cannot_be_written_costs_only_time(run, monkeypatch, step):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    owners = [kind for kind in vars(caching).values() if step in getattr(kind, "__dict__", ())]
    for owner in owners:
        monkeypatch.setattr(owner, step, refuse)
    assert [run(), run()] == [(21, True), (21, True)]
