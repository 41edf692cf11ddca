"""The check of the reference, which run-tests runs, finds each kind of fault."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture
def check(tmp_path):
    """Makes replacements in a copy of the checkout, and gives the check's complaints."""
    for folder in "src", "tools", "docs/reference":
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("models"))

    def run(*edits):
        for name, pattern, new in edits:
            text, n = re.subn(pattern, new, (tmp_path / name).read_text("utf-8"))
            assert n, pattern
            (tmp_path / name).write_text(text, "utf-8")
        command = [sys.executable, tmp_path / "tools/reference", "--check"]
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode == 1
        return result.stderr

    return run


def test_what_the_source_leaves_unsaid(check):
    said = check(
        ("src/lettertag/formats/output.py", "        scheme: How", "        spelling: How"),
        ("src/lettertag/formats/span_table.py", r"Document\) -> Any", "Document, **more) -> Any"),
        ("src/lettertag/text/spans.py", r' *"""The offset just after.*\n', ""),
        ("src/lettertag/formats/corpus.py", r"self.name, ", "self.colour = self.name, "),
        ("src/lettertag/training/distillation/api.py", "seed: int = 0", "seed: int = 1"),
        ("src/lettertag/cli/tag.py", 'help="Tag this text."', ""),
        ("src/lettertag/__init__.py", r"__all__ = \[", '__all__ = ["novelty",'),
    )
    for expected in [
        "write has no argument spelling",
        "write does not describe its argument scheme",
        "to_frame hides its arguments in **more",
        "Span.end has no description",
        "Corpus.colour has no description",
        "distill does not describe its argument seed",
        "lettertag tag has no help for text",
        "lettertag.novelty is on no page",
    ]:
        assert expected in said


def test_a_page_must_be_current_but_may_be_laid_out_otherwise(check):
    said = check(
        ("docs/reference/files.md", r"\| `encoding` .*\n", ""),
        ("docs/reference/documents.md", r"Document\.from_words", "Document.from_tokens"),
        ("docs/reference/commands.md", r"\| `--strict` .*\n", ""),
        ("docs/reference/training.md", r",\n +", ", "),
        ("docs/reference/tagging.md", "'", '"'),
    )
    assert re.findall(r"(\w+)\.md is out of date", said) == ["commands", "documents", "files"]
