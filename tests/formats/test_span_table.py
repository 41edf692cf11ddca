import json

import pandas
import pytest

import lettertag
from lettertag import Document, LettertagError, Span

NESTED = Document("Bank of Oslo", spans=[Span(0, 12, "", "ORG", 0.5), Span(8, 12, "", "LOC")])
COLUMNS = ["document", "start", "end", "text", "label", "score"]


def test_a_row_for_each_span_or_plain_tag():
    frame = lettertag.to_frame(
        iter([Document("none"), NESTED, Document.from_words([["Go"]], [["VB"]])])
    )
    assert list(frame) == COLUMNS
    assert frame.fillna(-1).to_numpy().tolist() == [
        [1, 0, 12, "Bank of Oslo", "ORG", 0.5],
        [1, 8, 12, "Oslo", "LOC", -1],
        [2, 0, 2, "Go", "VB", -1],
    ]


def test_a_series_keeps_its_index_and_nothing_keeps_the_columns():
    documents = pandas.Series([Document(""), NESTED], index=["a", "b"])
    assert lettertag.to_frame(documents)["document"].tolist() == ["b", "b"]
    assert lettertag.to_frame([]).dtypes.equals(lettertag.to_frame(NESTED).dtypes)
    with pytest.raises(LettertagError, match="Tag the texts first"):
        lettertag.to_frame(["Oslo"])


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_tag_writes_the_same_table(cli, model, file, tmp_path, suffix):
    texts = ["We sailed from London to Oslo.", "", "Maria left Kiel."]
    lines = [json.dumps({"id": f"t{n}", "text": text}) for n, text in enumerate([*texts, 7])]
    target = tmp_path / f"out{suffix}"
    assert (
        cli("tag", file("a.jsonl", "\n".join(lines)), "-m", model, "--long", "-o", target)[0] == 1
    )
    readers = {".csv": pandas.read_csv, ".parquet": pandas.read_parquet}
    found = readers.get(
        suffix, lambda path: pandas.read_json(path, lines=True, precise_float=True)
    )(target)
    expected = lettertag.to_frame(lettertag.load(model).tag_many(texts))
    assert len(expected) > 2
    assert found[COLUMNS][:-1].to_numpy().tolist() == expected.to_numpy().tolist()
    assert found["id"].tolist() == [*(f"t{n}" for n in expected["document"]), "t3"]
    assert "line 4" in found["error"].iloc[-1]
