"""Whole processes that are killed, starved or given far too much."""

import gzip
import json
import resource
import signal
import subprocess
import sys
import zlib

import pytest

LETTERTAG = [sys.executable, "-m", "lettertag"]
MODEL_FILES = ["weights.safetensors", "vectors.safetensors", "tables.safetensors", "config.json"]
GROWTH = """
import json, resource, time, lettertag

def sentence(n):
    (found,) = tagger.tag(" ".join(["and then we left Paris"] * (4_000 * n))).sentences
    assert len(found.tags) == 20_000 * n and found.tags.count("B-GPE") > 3_900 * n

def word(n):
    (span,) = tagger.tag("x" * (500_000 * n) + " and then we left Paris").spans[-1:]
    assert span.end == 500_000 * n + 23

def stream(n):
    texts = (" ".join(f"w{n}x{line}y{at}," for at in range(20)) for line in range(600 * n))
    assert sum(1 for _ in tagger.tag_many(texts)) == 600 * n

def measure(job, n):
    started = time.process_time()
    job(n)
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3

tagger = lettertag.load(threads=1)
print(json.dumps([measure(JOB, n) for n in (1, 10)]))
"""


@pytest.mark.parametrize("job", ["sentence", "word", "stream"])
def test_ten_times_the_input_costs_about_ten_times_as_much(job):
    def attempt():
        output = subprocess.check_output([sys.executable, "-c", GROWTH.replace("JOB", job)])
        (seconds, megabytes), (more_seconds, more_megabytes) = json.loads(output)
        assert more_megabytes - megabytes <= 200
        return more_seconds <= 14 * max(seconds, 0.05)

    assert any(attempt() for _ in range(4))  # A busy machine can spoil one reading.


def capped(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


@pytest.mark.parametrize(
    ("name", "start", "filling", "cause"),
    [
        ("a.txt.gz", b"", b"a", "limit"),
        ("a.conll.gz", b"-DOCSTART- O\n\n", b"a O\n", "limit"),
        ("a.jsonl.gz", b'{"text": "', b"a", "limit"),
        ("a.csv.gz", b'text,id\n"', b"a\n", "limit"),
        ("a.jsonl.gz", b'{"text": ', b"[", "nested"),
        ("a.parquet.gz", b"PAR1", b"a", "limit"),
        ("a.spacy.gz", b"", b"a", "limit"),
    ],
)
def test_a_gzip_that_never_ends_is_refused_under_a_cap(file, name, start, filling, cause):
    path = file(name, gzip.compress(start) + gzip.compress(filling * 10_000_000) * 600)

    def cap():
        capped(resource.RLIMIT_DATA, 3 << 30)()
        capped(resource.RLIMIT_CPU, 40)()

    command = [*LETTERTAG, "convert", path, "--to", "jsonl"]
    result = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    assert result.returncode == 2
    assert cause in result.stderr


def test_a_docbin_that_unpacks_to_too_much_is_refused(cli, file, monkeypatch):
    monkeypatch.setattr("lettertag.formats.source.MAX_WHOLE_BYTES", 100_000)
    assert "limit" in cli("check", file("a.spacy", zlib.compress(bytes(200_000))))[2]


@pytest.fixture
def training(example, tmp_path):
    small = ["epochs=9", "hidden_width=16", "encoder=char-cnn"]
    options = [part for setting in small for part in ("--set", setting)]
    return lambda name: ["train", example, "-o", tmp_path / name, "--vectors", "none", *options]


def test_ctrl_c_and_then_sigkill_change_nothing(cli, training, tmp_path):
    def stop_at(cue, number):
        command = [*LETTERTAG, *training("m"), "--resume"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            next(line for line in process.stderr if line.startswith(cue))
            process.send_signal(number)
            return process.stderr.read()

    assert "--resume" in stop_at("Training on", signal.SIGINT)
    assert (tmp_path / "m.checkpoint").exists()
    stop_at("Epoch 2/", signal.SIGKILL)
    (tmp_path / ".draft-0123abcd-m.checkpoint").write_text("as if killed while saving")
    assert "Going on after epoch" in cli(*training("m"), "--resume")[2]
    cli(*training("whole"))
    assert {path.name for path in tmp_path.iterdir()} == {"m", "whole"}
    for name in MODEL_FILES:
        assert (tmp_path / "m" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


@pytest.mark.parametrize("output", ["out.jsonl", "out.parquet"])
def test_a_full_disk_leaves_the_earlier_output(file, tmp_path, output):
    source, earlier = file("in.jsonl", '{"text": "We left Paris."}\n' * 5000), file(output, "mine")
    command = [*LETTERTAG, "tag", source, "-o", earlier, "--overwrite", "--threads", "1"]
    limit = capped(resource.RLIMIT_FSIZE, 100_000)
    result = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (result.returncode, earlier.read_text()) == (2, "mine")
    assert f"Cannot write {earlier}" in result.stderr
    assert set(tmp_path.iterdir()) == {source, earlier}


def test_a_folder_that_cannot_be_written_is_found_before_training(cli, example):
    status, _, said = cli("train", example, "-o", "/sys/model")  # Not even root can write here.
    assert status == 2
    assert said.startswith("Error: Cannot write /sys/model")


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_closed_pipe_or_a_kill_ends_all_workers_quietly(file, is_killed):
    source = file("in.jsonl", '{"text": "We left Paris."}\n' * 50_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*LETTERTAG, "tag", source, "--threads", "2"], **pipes) as process:
        assert json.loads(process.stdout.readline())["spans"][0]["text"] == "Paris"
        process.kill() if is_killed else process.stdout.close()
        assert process.stderr.read() == b""  # It ends only when every worker has.
