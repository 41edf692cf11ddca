"""The docs' examples run."""

import re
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


@pytest.mark.parametrize("page", ["README.md", "docs/tagging.md"])
def test_python_examples(page, model, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    for language, code in blocks(page):
        if language == "python":
            exec(code.replace('"my-model"', repr(str(model))), {})
    assert "London LOC" in capsys.readouterr().out
