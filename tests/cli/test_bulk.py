import csv
import datetime
import decimal
import json

import pyarrow
import pyarrow.parquet
import pytest

import lettertag
from lettertag.formats.parquet import writer
from lettertag.runtime import bulk

TEXTS = [f"Barack Obama paid {n} dollars in Paris." for n in range(40)]


@pytest.fixture(scope="module")
def expected():
    return [document.to_dict()["spans"] for document in lettertag.load().tag_many(TEXTS)]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(bulk, "_GROUP_CHARS", 200)
    monkeypatch.setattr(writer, "_BATCH_ROWS", 7)


pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def test_parquet_keeps_its_order_columns_types_and_nulls(cli, tmp_path, expected):
    table = pyarrow.table(
        {
            "id": pyarrow.array(range(41), "int16"),
            "body": [None, *TEXTS],
            "price": [decimal.Decimal("1.50")] * 41,
            "when": pyarrow.array([datetime.date(2020, 1, 2)] * 40 + [None]),
            "spans": ["mine"] * 41,
        }
    )
    pyarrow.parquet.write_table(table, source := tmp_path / "in.parquet")
    cli("tag", source, "--text-column", "body", "-o", tmp_path / "out.parquet", "--threads", 2)
    tagged = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    assert tagged["spans"].to_pylist() == [[], *expected]
    assert tagged.drop("spans") == table.rename_columns({"spans": "original_spans"})


def test_a_late_record_may_add_a_column(cli, file, tmp_path, expected):
    records = [{"text": text, "n": 1} for text in TEXTS]
    records[-1] |= {"n": 0.5, "late": "x"}
    cli("tag", file("in.jsonl", "\n".join(map(json.dumps, records))), "-o", tmp_path / "o.parquet")
    rows = pyarrow.parquet.read_table(tmp_path / "o.parquet").to_pylist()
    assert rows == [{"late": None, "spans": s} | r for r, s in zip(records, expected, strict=True)]


@pytest.mark.parametrize("n_plain", [1, 14])  # Within a batch of rows, and across batches.
def test_a_field_of_several_types_becomes_text(cli, file, tmp_path, n_plain):
    records = [{"text": "a", "id": 1}] * n_plain + [{"text": "b", "id": ["x"]}]
    source = file("in.jsonl", "\n".join(map(json.dumps, records)))
    status, _, said = cli("tag", source, "-o", tmp_path / "o.parquet")
    ids = pyarrow.parquet.read_table(tmp_path / "o.parquet")["id"].to_pylist()
    assert (status, ids, "several types: id" in said) == (0, ["1"] * n_plain + ['["x"]'], True)


def test_a_record_with_no_words_is_left_out_of_conllu(cli, file):
    status, out, _ = cli(
        "tag", file("a.jsonl", '{"tokens": ["a"]}\n{"tokens": []}'), "--to", "conllu"
    )
    assert (status, out.count("# sent_id")) == (0, 1)


def test_a_named_column_holds_texts_even_if_they_are_single_words(cli, file):
    table = file("in.csv", "label,word\nx,Paris\ny,\n")
    rows = list(
        csv.DictReader(cli("tag", table, "--text-column", "word", "--to", "csv")[1].splitlines())
    )
    assert [(row["label"], row["word"], len(row)) for row in rows] == [
        ("x", "Paris", 3),
        ("y", "", 3),
    ]
    assert json.loads(rows[0]["spans"])[0]["label"] == "GPE"


def test_a_folder_is_read_in_order_and_each_file_is_named(cli, tmp_path, expected):
    (tmp_path / "b").mkdir()
    names = ["a.txt", "b/a.md", "c.txt", ".hidden.txt", "photo.png"]
    for name, text in zip(names, TEXTS, strict=False):
        (tmp_path / name).write_text(text)
    _, lines, notes = cli("tag", tmp_path)
    found = [(record["file"], record["spans"]) for record in map(json.loads, lines.splitlines())]
    assert found == [(str(tmp_path / names[n]), expected[n]) for n in range(3)]
    assert "photo.png" in notes
    assert cli("tag", tmp_path, "-o", tmp_path / "c.txt", "--overwrite")[0] == 2
