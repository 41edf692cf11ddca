"""Nothing leaves the machine, and nothing is written but outputs and compile caches."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

import lettertag
import lettertag.cli

SMALL = "--set epochs=1 --set hidden_width=8 --set projection_width=8"
COMMANDS = [
    "tag --text Oslo",
    "tag {texts} --documents line --threads 2 -o tagged.jsonl",
    "redact {texts} --style number --key key.jsonl -o redacted.txt",
    "models",
    "check {example}",
    "audit {example} --folds 2 --epochs 1",
    "suggest {texts} --documents line -n 2",
    "convert {example} -o example.parquet",
    "convert {example} -o example.spacy",
    "train {example} -o gated --vectors none --set combiner=attention " + SMALL,
    "train {example} -o from-built-in --set epochs=1",
    "distill {example} --teacher {encoder} --teacher-epochs 1 -o student " + SMALL,
    "evaluate {example} --model gated --html errors.html",
    "inspect gated Oslo --gate gate.png",
    "compare {example} --test {example} --recipe fast --seeds 1 -o compared " + SMALL,
    "serve --port 0",
]
RUN_COMMANDS = """
import json, sys
from lettertag.cli import main

for command in json.loads(sys.argv[1]):
    try:
        main(command)
    except SystemExit as stop:
        assert not stop.code, command
"""


class Machine:
    """Empty home, temporary and working folders, and none of this shell's opt-outs."""

    def __init__(self, root):
        self.home, self.temporary, self.outputs = (root / name for name in ("home", "tmp", "out"))
        for folder in self.home, self.temporary, self.outputs:
            folder.mkdir()
        self.log = root / "log"

    @contextmanager
    def python(self, program, *arguments):
        paths = [Path(__file__).parent, Path(lettertag.__file__).parents[1]]
        environment = {
            **{name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ},
            **dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA"], str(self.home)),
            "TMPDIR": str(self.temporary),
            "PYTHONPATH": os.pathsep.join(map(str, paths)),
            "OMP_NUM_THREADS": "1",
            "WATCH_LOG": str(self.log),
        }
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        command = [sys.executable, "-c", program, *map(str, arguments)]
        with subprocess.Popen(command, env=environment, cwd=self.outputs, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, program, *arguments):
        with self.python(program, *arguments) as process:
            return process.communicate(timeout=120)[0]

    def noted(self, kind):
        notes = map(json.loads, self.log.read_bytes().splitlines())
        return sorted({what for noted_kind, what in notes if noted_kind == kind})

    def stray_writes(self):
        """What the hook saw, and what is left in the folders, since native code passes it by."""
        written = [
            path
            for path in map(Path, self.noted("write"))
            if not any(map(path.is_relative_to, [self.outputs, self.temporary, os.devnull]))
            and "__pycache__" not in path.parts
        ]
        left = [*self.home.rglob("*"), *self.temporary.rglob("*")]
        # PyTorch makes the folder of its compile cache on import. It must stay empty.
        return {path for path in written + left if not path.name.startswith("torchinductor_")}


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_the_watch_notices_writes_and_connections(machine, tmp_path):
    program = """
import pathlib, socket, sqlite3, sys, tempfile
sqlite3.connect(pathlib.Path.home() / "native.db").execute("create table events (id)")
open(sys.argv[1], "w")
print(tempfile.mkdtemp())
socket.socket().connect_ex(("127.0.0.1", int(sys.argv[2])))
"""
    with socket.create_server(("127.0.0.1", 0)) as own:
        said = machine.run(program, tmp_path / "elsewhere", own.getsockname()[1])
    left = Path(re.search(rf"{re.escape(str(machine.temporary))}\S+", said)[0])
    assert machine.stray_writes() == {machine.home / "native.db", tmp_path / "elsewhere", left}
    assert len(machine.noted("network")) == 1


def test_no_command_connects_or_writes_elsewhere(machine, example, encoder, file):
    texts = file("texts.txt", "Ada Lovelace wrote to Charles Babbage from London.\n" * 7000)
    names = {"example": example, "encoder": encoder, "texts": texts}
    commands = [[part.format(**names) for part in command.split()] for command in COMMANDS]
    assert {command[0] for command in commands} == set(lettertag.cli.COMMANDS)
    with machine.python(RUN_COMMANDS, json.dumps(commands)) as process:
        said = ""
        while not (address := re.search(r"http://127\.0\.0\.1:\d+", said)):
            said += (line := process.stdout.readline())
            assert line, said
        assert "Oslo" in httpx.post(f"{address[0]}/tag", json={"text": "To Oslo."}, timeout=60).text
        process.terminate()
        process.communicate(timeout=60)
    assert machine.noted("network") == []
    assert machine.stray_writes() == set()


@pytest.mark.parametrize("first", ["lettertag", "huggingface_hub.constants"])
def test_the_hub_is_told_nothing_about_the_machine(machine, first):
    program = f"""
import {first}, lettertag, huggingface_hub.utils
print(huggingface_hub.utils.build_hf_headers()["user-agent"])
"""
    assert re.fullmatch(r"unknown/None; hf_hub/\S+; python/\S+\n", machine.run(program))
    assert machine.noted("network") == []
