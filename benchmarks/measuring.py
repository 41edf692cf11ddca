"""Timing and printing, shared by the benchmarks."""

import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

ROUNDS = 5
Job = Callable[[], Callable[[], object]]
"""Prepares a cold run, off the clock, and gives the function to time."""

# A child inherits its parent's peak memory, so a small process stands between us and the command.
_MEASURE = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print(json.dumps([time.perf_counter() - started, peak / 1e6]))
"""


def use_one_thread() -> None:
    """Call before NumPy is imported."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # They would slow the peers.
        os.environ.pop(name, None)


def interleaved(
    jobs: dict[str, Job], rounds: int = ROUNDS, clock: Callable[[], float] = time.perf_counter
) -> dict[str, float]:
    """Each job's median seconds. Taking turns spreads a busy machine's noise over all."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, prepare in jobs.items():
            run = prepare()
            started = clock()
            run()
            seconds[name].append(clock() - started)
    return {name: statistics.median(times) for name, times in seconds.items()}


def run_lettertag(*arguments: object) -> tuple[float, float]:
    return run_python("-m", "lettertag", *arguments)


def run_python(*arguments: object, **environment: str) -> tuple[float, float]:
    """Seconds from process start to exit, and peak memory in MB."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    seconds, megabytes = json.loads(subprocess.check_output(command, env=os.environ | environment))
    return seconds, megabytes


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], ends: bool = True) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(end="\n" * ends, flush=True)


def print_machine() -> None:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next(
        (line.split(": ")[1] for line in lines if "model name" in line), platform.processor()
    )
    print(f"{name}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
