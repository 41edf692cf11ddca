import json

import numpy as np
import pytest

import lettertag
from lettertag import Document, LettertagError
from lettertag.analysis.auditing.api import _deal
from lettertag.analysis.auditing.suspects import Opinion, suspects_in
from lettertag.text.schemes import respell

STATES = {tag: n for n, tag in enumerate(["O", *(f"{r}-{x}" for x in "XY" for r in "BIES")])}
QUICK = ["--folds", 2, "--epochs", 3, "--threads", 1]


def disputes(labelled, expected):
    """Where a model that is 99% sure of `expected` disagrees."""
    document = Document.from_words([list("abcd")], [labelled.split()], "spans")
    marginals = np.full((4, len(STATES)), 0.01 / 8)
    marginals[range(4), [STATES[tag] for tag in respell(expected.split(), "BIOES")]] = 0.99
    opinion = Opinion(expected.split(), marginals, STATES)
    return list(suspects_in(document, document.sentences[0], opinion))


@pytest.mark.parametrize(
    ("labelled", "expected", "found"),
    [
        ("B-X O O O", "B-X O O O", []),
        ("B-X O O O", "B-X O B-Y I-Y", [("missing", "has nothing, expected Y 'c d'")]),
        ("O B-Z O O", "O B-X O O", [("label", "has Z 'b', expected X 'b'")]),
        ("B-X B-X O O", "B-X I-X O O", [("edges", "has X 'a', X 'b', expected X 'a b'")]),
        (
            "B-X O O O",
            "O B-X O O",
            [("extra", "has X 'a', expected nothing"), ("missing", "has nothing, expected X 'b'")],
        ),
        ("? ? O B-X", "B-X I-X O B-X", []),
    ],
)
def test_each_kind_of_disagreement(labelled, expected, found):
    assert [(s.problem, s.summary) for s in disputes(labelled, expected)] == found


def test_a_span_that_the_model_overlooks_says_less_than_one_it_adds():
    extra, missing = disputes("B-X O O O", "O B-X O O")
    assert missing.score > 0.5 > extra.score


def test_copies_share_a_fold_and_a_rare_label_is_in_each():
    words = [[f"w{n}"] for n in range(30)] + [["W7"], ["x"], ["y"], ["z"]]
    sentences = Document.from_words(words, [["O"]] * 31 + [["B-X"]] * 3).sentences
    for seed in range(5):
        folds = _deal(sentences, 3, seed)
        assert folds[7] == folds[30]
        assert sorted(folds[31:]) == [0, 1, 2]


@pytest.fixture
def spoilt(example, file):
    """The example with a name's label lost, and another's changed. Also their sentences' lines."""
    lines = example.read_text().split("\n")
    assert (lines[0], lines[24]) == ("Maria\tB-PER", "Oslo\tB-LOC")
    lines[:2], lines[24] = ["Maria\tO", "Lindqvist\tO"], "Oslo\tB-PER"
    return file("spoilt.conll", "\r\n".join(lines)), {1, 21}


def test_it_finds_a_missing_and_a_wrong_label(cli, spoilt):
    path, lines = spoilt
    status, printed, _ = cli("audit", path, "--json", *QUICK)
    found = list(map(json.loads, printed.splitlines()))
    assert status == 0
    assert [one["score"] for one in found] == sorted((one["score"] for one in found), reverse=True)
    first = {one["line"]: one for one in found[:4]}
    assert [first[line]["problem"] for line in sorted(lines)] == ["missing", "label"]
    (span,) = first[1]["expected"]
    assert first[1]["text"][span["start"] : span["end"]] == "Maria Lindqvist"


@pytest.fixture
def one_suspect(monkeypatch):
    """Spares the training: the second document's second sentence lacks a name."""

    def audit(documents, **_):
        text = documents[1].text
        start = text.index("Ada")
        expected = [lettertag.Span(start, start + 3, "Ada", "PER")]
        where = documents[1].line, text.index("Then"), len(text)
        return [Suspect(documents[1], *where, "missing", [], expected, 0.9)]

    from lettertag.analysis.auditing import Suspect

    monkeypatch.setattr("lettertag.cli.audit.audit", audit)


@pytest.fixture
def export(file):
    def task(number, text, *regions):
        names = {"from_name": "ner", "to_name": "body", "type": "labels"}
        result = [names | {"value": {"start": a, "end": b, "labels": [x]}} for a, b, x in regions]
        return {"id": number, "data": {"body": text}, "annotations": [{"result": result}]}

    tasks = [
        task(7, "No one."),
        task(8, "Bo ran. Then Ada \x1b[2Jleft Oslo.", (0, 2, "PER"), (26, 30, "LOC")),
    ]
    return file("export.json", json.dumps(tasks))


def test_a_suspect_is_shown_in_its_sentence(cli, export, one_suspect):
    _, printed, _ = cli("audit", export)
    assert printed.splitlines()[1:3] == [
        "  has       Then Ada \ufffd[2Jleft [Oslo LOC].",
        "  expected  Then [Ada PER] \ufffd[2Jleft [Oslo LOC].",
    ]


def test_tasks_hold_the_labels_and_the_corrections_apart(cli, export, one_suspect, tmp_path):
    output = tmp_path / "tasks.json"
    assert cli("audit", export, "--to", "label-studio", "--whole", "-o", output)[0] == 0
    first, second = json.loads(output.read_bytes())
    assert (first["id"], second["id"]) == (8, 7)
    assert "expected PER 'Ada'" in first["data"]["audit"]
    assert {r["from_name"] for r in first["predictions"][0]["result"]} == {"ner"}
    assert list(lettertag.read(output))[::-1] == list(lettertag.read(export))
    corrected = next(iter(lettertag.read(output, tag_column="predictions")))
    assert [span.text for span in corrected.spans] == ["Bo", "Ada", "Oslo"]


def test_plain_tags_from_python():
    kinds = {"DET": "the a", "NOUN": "boat crew port sea deck", "VERB": "sinks waits sails left"}
    words = [
        [a, b, c]
        for a in kinds["DET"].split()
        for b in kinds["NOUN"].split()
        for c in kinds["VERB"].split()
    ]
    tags = [list(kinds) for _ in words]
    tags[11][1] = "VERB"
    pairs = list(zip(words, tags, strict=True))
    first, *_ = lettertag.audit(pairs, folds=2, epochs=5, threads=1, quiet=True)
    assert (first.line, first.summary) == (12, "has VERB 'port', expected NOUN 'port'")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "too few labelled sentences"),
        (["--to", "csv"], "either --json or --to label-studio"),
        (["--whole"], "goes with --to"),
        (["-o", "found.csv"], "Say what to write"),
    ],
)
def test_refusals(cli, export, arguments, message):
    status, _, told = cli("audit", export, *arguments)
    assert status == 2
    assert message in told


def test_one_fold_is_refused(example):
    with pytest.raises(LettertagError, match="at least 2 folds"):
        lettertag.audit(example, folds=1)
