"""The docs' examples run."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import lettertag

ROOT = Path(__file__).resolve().parents[1]


def blocks(page):
    return re.findall(r"(?ms)^```(\S+)\n(.*?)^```", (ROOT / page).read_text("utf-8"))


@pytest.mark.parametrize(("name", "sample"), [b for b in blocks("docs/formats.md") if b[0] != "sh"])
def test_each_sample_is_found_to_be_its_format(file, name, sample):
    file("sample.txt", "Ada wrote.")
    (document,) = corpus = lettertag.read(
        file("sample.ann" if name == "brat" else "sample", sample)
    )
    (sentence,) = document.sentences
    assert corpus.format == name
    assert sentence.tags[sentence.words.index("Ada")] in ("B-PER", "PROPN")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A working folder that has the examples."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", "London GPE"),
        ("docs/tagging.md", "London LOC"),
        ("docs/rules.md", "#A-123 ORDER pattern"),
        ("docs/nested.md", "['Bank of Oslo'] ['Bank of Oslo', 'Oslo']"),
        ("docs/redaction.md", "Ask Charles Babbage."),
        ("docs/lexicon.md", "text='Visby', label='LOC'"),
        ("docs/improving.md", "Zorblat Quix"),
        ("docs/training.md", "1.0"),
        ("docs/integrations.md", "'London', 'GPE'"),
        ("docs/server.md", "London GPE"),
    ],
)
def test_python_examples(page, printed, model, checkout, request, capsys):
    shutil.copytree(model, "my-model")
    for language, code in blocks(page):
        if "127.0.0.1" in code:
            code = code.replace("http://127.0.0.1:8000", request.getfixturevalue("server"))
        if language == "python":
            exec(code, {})
    assert printed in capsys.readouterr().out


def test_the_tutorial(cli, checkout):
    for _, line in blocks("docs/tutorial.md"):
        _, *arguments = shlex.split(line)
        shorter = ["--set", "epochs=4", "--set", "table_words=100"] * (arguments[0] == "train")
        status, printed, _ = cli(*arguments, *shorter)
        assert status == 0
    assert [span["label"] for span in json.loads(printed)["spans"]] == ["PER", "LOC"]
