import csv
import io
import json
import subprocess
import sys

import pytest

import lettertag

TEXT = "We sailed from London at dawn."
CONLLU = "# text = from Oslo\n1\tfrom\tfrom\tADP\t_\t_\t2\tcase\t_\t_\n"
CONLLU += "2\tOslo\t_\tPROPN\t_\t_\t0\troot\t_\tA=b\n"


@pytest.fixture
def tag(cli, model):
    def run(*arguments):
        status, out, err = cli("tag", "--model", model, *arguments)
        assert status == 0, err
        return out

    return run


def test_piped_output_is_json_lines(model):
    command = [sys.executable, "-m", "lettertag", "tag", "--model", model, "--documents", "line"]
    done = subprocess.run(command, input=f"{TEXT}\n\nOslo\n", capture_output=True, text=True)
    first, empty, _ = map(json.loads, done.stdout.splitlines())
    assert first["spans"][0].pop("score") > 0.5
    assert first == {
        "text": TEXT,
        "spans": [{"start": 15, "end": 21, "text": "London", "label": "LOC"}],
    }
    assert empty == {"text": "", "spans": []}
    assert "one document a line" in done.stderr


def test_a_terminal_gets_highlights_and_no_escape_codes_of_the_users(tag, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = tag("--text", f"\x1b]0;title\x07 {TEXT}")
    assert "LOC" in shown
    assert "\x1b]" not in shown


def test_a_lone_surrogate_stays_valid_json(tag):
    assert json.loads(tag("--text", "a \udc80 b"))["text"] == "a \udc80 b"


@pytest.mark.parametrize(
    ("name", "content", "form"),
    [
        ("a.conll", "# a comment\nfrom IN B-GOLD\nOslo NNP O\n", "conll"),
        ("a.conll", "word tag\nfrom B-GOLD\nOslo O\n\n-DOCSTART- O\n\n# the end of it\n", "conll"),
        ("a.iob2", "# sent_id = 1\n1\tfrom\tB-GOLD\t-\n2\tOslo\tO\t-\n", "conll"),
        ("a.conllu", CONLLU, "conllu"),
        ("a.conllu", "1\tOslo" + "\t_" * 7 + "\tNER=B-GOLD\n", "conllu"),
        ("a.csv", "sentence,word,tag\r\n7,from,B-GOLD\r\n7,Oslo,O\r\n", "csv"),
    ],
)
def test_a_tagged_file_keeps_all_it_had_and_reads_as_the_predictions(
    tag, file, model, name, content, form
):
    path = file(name, content)
    tagged = tag(path, "--to", form)
    new_lines = [line for line in tagged.splitlines() if not line.startswith("# tag_column")]
    assert len(new_lines) >= len(content.splitlines())
    for old, new in zip(content.splitlines(), new_lines, strict=False):
        assert new.startswith(old.removesuffix("_"))
    (expected,), (found,) = (
        lettertag.load(model).tag_many(lettertag.read(path)),
        lettertag.read(file("out", tagged)),
    )
    assert found.sentences == expected.sentences


def test_records_keep_their_fields_and_their_gold_spans(tag, file):
    gold = [{"start": 15, "end": 18, "label": "GOLD"}]
    record = json.loads(tag(file("a.jsonl", json.dumps({"id": 7, "text": TEXT, "spans": gold}))))
    assert (record["id"], record["original_spans"]) == (7, gold)
    assert [span["text"] for span in record["spans"]] == ["London"]
    table = tag(file("a.csv", f"id,text\n-7,{TEXT}\n"), "--to", "csv")
    (row,) = csv.DictReader(io.StringIO(table))
    assert (row["id"], row["text"], json.loads(row["spans"])) == ("-7", TEXT, record["spans"])


@pytest.mark.parametrize("form", ["jsonl", "label-studio", "doccano", "prodigy"])
def test_scoring_a_tagged_export_scores_the_predictions(tag, cli, file, form):
    result = [{"type": "labels", "value": {"start": 0, "end": 2, "labels": ["LOC"]}}]
    tasks = [{"data": {"text": TEXT}, "annotations": a} for a in ([], [{"result": result}])]
    gold = file("gold.json", json.dumps(tasks))
    _, out, _ = cli("evaluate", gold, "--predicted", file("out", tag(gold, "--to", form)), "--json")
    assert [json.loads(out)[key] for key in ("correct", "predicted", "support")] == [0, 1, 1]


@pytest.mark.parametrize(
    ("name", "content", "gold_column"),
    [
        ("a.conll", "from O\nLondon B-ORG\n", "2"),
        ("a.csv", "word,tag\nfrom,O\nLondon,B-ORG\n", "tag"),
        ("a.jsonl", json.dumps({"text": TEXT, "spans": [[15, 21, "ORG"]]}), "original_spans"),
    ],
)
def test_predictions_never_pass_as_gold(tag, cli, file, model, name, content, gold_column):
    gold = file(name, content)
    tag(gold, "-o", by_command := gold.with_stem("command"))
    by_python = gold.with_stem("python")
    lettertag.write(lettertag.load(model).tag_many(lettertag.read(gold)), by_python)
    assert by_python.read_bytes() == by_command.read_bytes()
    assert [d.annotation.author for path in (gold, by_python) for d in lettertag.read(path)] == [
        "person",
        "model",
    ]
    status, _, said = cli("evaluate", by_python, "--model", model)
    assert (status, "--tag-column" in said) == (2, True)
    report = cli("evaluate", by_python, "--model", model, "--tag-column", gold_column, "--json")[1]
    assert json.loads(report)["per_label"]["ORG"]["recall"] == 0


@pytest.mark.parametrize(
    ("form", "sign"), [("prodigy", '"answer"'), ("label-studio", '"annotations"')]
)
def test_a_taggers_labels_are_written_as_accepted_only_when_asked(model, tmp_path, form, sign):
    tagged = [lettertag.load(model).tag(TEXT)]
    lettertag.write(tagged, tmp_path / "usual", form)
    lettertag.write(tagged, tmp_path / "asked", form, predicted=False)
    assert [sign in (tmp_path / name).read_text() for name in ("usual", "asked")] == [False, True]


def test_no_file_is_replaced_or_left_half_written(cli, model, file, tmp_path):
    source, other = file("a.jsonl", '{"text": "Oslo"}\n'), file("b.jsonl", "mine")
    assert cli("tag", source, "-m", model, "-o", source, "--overwrite")[0] == 2
    assert cli("tag", source, "-m", model, "-o", other)[0] == 2
    assert cli("tag", other, "-m", model, "-o", tmp_path / "new.jsonl")[0] == 2
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {
        "a.jsonl": '{"text": "Oslo"}\n',
        "b.jsonl": "mine",
    }
