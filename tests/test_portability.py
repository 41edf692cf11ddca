"""What differs on Windows, on macOS and in containers, as far as any machine can show it."""

import subprocess
import sys
from pathlib import Path

import pytest

import lettertag
from lettertag.analysis.comparison import plan_trials
from lettertag.cores import available_threads


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has cgroups")
@pytest.mark.parametrize(("quota", "expected"), [("150000", 2), ("20000", 1), ("max", 8)])
def test_a_containers_cpu_quota_limits_the_threads(monkeypatch, file, quota, expected):
    available_threads(None)  # Imports what it needs before `open` is replaced.
    limits = {"/sys/fs/cgroup/cpu.max": file("cpu.max", f"{quota} 100000\n")}
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)))
    monkeypatch.setattr("os.path.exists", limits.__contains__)
    monkeypatch.setattr("builtins.open", lambda name: limits[name].open())
    assert (available_threads(None), available_threads(5)) == (expected, 5)


def test_compare_fails_rather_than_hangs_when_its_workers_die(example, file, tmp_path):
    # With no guard, each spawned worker runs the script again, and dies of it.
    script = f"""
from lettertag.analysis.comparison import compare
data, output = {str(example)!r}, {str(tmp_path / "runs")!r}
compare(data, data, recipes=["fast"], seeds=2, jobs=2, output=output)
"""
    run = subprocess.run([sys.executable, file("s.py", script)], capture_output=True, timeout=90)
    assert b"LettertagError: A training process ended" in run.stderr


def test_a_recipes_path_keeps_its_backslashes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipe = Path(r"my\#1.toml")
    recipe.parent.mkdir(exist_ok=True)
    recipe.write_text("hidden_width = 7")
    (trial,) = plan_trials([rf"{recipe} 'epochs = 3'"], 1, {}, tmp_path)
    assert [trial.recipe.settings()[key] for key in ("hidden_width", "epochs")] == [7, 3]


def test_runs_get_folders_that_differ_in_more_than_case(tmp_path):
    with pytest.raises(lettertag.LettertagError, match="Two recipes"):
        plan_trials(["fast word_dropout=1e-1", "fast word_dropout=1E-1"], 1, {}, tmp_path)
