"""Nested spans in the formats that have a tag for each word."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lettertag import Document, LettertagError, Span, evaluate, read, write

WORDS = ["Bank", "of", "Oslo", "fell"]
OUTER, INNER = ["B-ORG", "I-ORG", "I-ORG", "O"], ["O", "O", "B-LOC", "O"]
BOTH = [("Bank of Oslo", "ORG"), ("Oslo", "LOC")]


def rows(*columns, separator="\t", end="\n"):
    return "".join(separator.join(cells) + end for cells in zip(*columns, strict=True))


def labelled(documents):
    return [(span.text, span.label) for document in documents for span in document.all_spans]


def as_misc(outer, inner):
    misc = [f"{outer}={a}|{inner}={b}" for a, b in zip(OUTER, INNER, strict=True)]
    return rows("1234", WORDS, *["____"] * 7, misc)


SPARSE = ["", "", "B-LOC", ""]
TOKENS = [{"text": w, "tag": a, "b": b} for w, a, b in zip(WORDS, OUTER, INNER, strict=True)]


@pytest.mark.parametrize(
    ("name", "content", "choice"),
    [
        *(("a.conll", rows(WORDS, OUTER, INNER), c) for c in ("2,3", "3,2", "2, 3", "2-", (2, 3))),
        ("a.conll", rows(WORDS, INNER, OUTER, separator=" ", end="\r\n"), "2,3"),
        ("a.conll", rows(WORDS, INNER, "OOOO", OUTER, end="\t\n"), "2-"),
        ("a.conll", rows(WORDS, ["B-ORG", "I-ORG", "L-ORG", "O"], ["_", "-", "U-LOC", "_"]), "2,3"),
        ("a.tsv", "# a comment\n" + rows("1234", WORDS, OUTER, INNER), [3, 4]),
        ("a.conllu", as_misc("NE", "Inner"), "NE,Inner"),
        ("a.csv", "\ufeffWord;Out;In\n" + rows(WORDS, OUTER, SPARSE, separator=";"), "out,in"),
        ("a.csv", "word,a,b\n" + rows(WORDS, OUTER, INNER, separator=","), "2-"),
        ("a.csv", f"text,a,b\n{' '.join(WORDS)},{' '.join(OUTER)},{' '.join(INNER)}\n", "a,b"),
        ("a.csv", f'tokens,a,b\n"{WORDS}","{OUTER}","{INNER}"\n', "a,b"),
        ("a.jsonl", json.dumps({"tokens": WORDS, "a": OUTER, "b": INNER}), "a,b"),
        ("a.jsonl", json.dumps({"tokens": TOKENS}), "tag,b"),
        (
            "a.jsonl",
            '{"text": "Bank of Oslo", "a": [[0, 12, "ORG"]], "b": [[8, 12, "LOC"]]}',
            "a,b",
        ),
        ("a.jsonl", '{"text": "Bank of Oslo", "a": null, "b": [[0,12,"ORG"],[8,12,"LOC"]]}', "a,b"),
    ],
)
def test_several_columns_are_layers(file, name, content, choice):
    corpus = read(file(name, content), tag_column=choice)
    assert labelled(corpus) == BOTH
    assert not corpus.notes.counts


@pytest.mark.parametrize(
    ("content", "choice", "problem"),
    [
        (rows(WORDS, OUTER, INNER), "2,4", "no column '4'"),
        (rows(WORDS, OUTER, ["NN", "IN", "NNP", "VBD"]), "2,3", "one has plain tags"),
        (rows(WORDS, OUTER, INNER) * 3 + "x\tO\t0\n", "2,3", "line 13: '0' is not a span tag"),
    ],
)
def test_a_column_that_is_no_layer_is_refused(file, content, choice, problem):
    with pytest.raises(LettertagError, match=problem):
        list(read(file("a.conll", content), tag_column=choice))


def test_labels_are_chosen_in_every_layer(file):
    path = file("a.conll", rows(WORDS, OUTER, INNER))
    (document,) = read(path, tag_column="2,3", drop="ORG", rename={"LOC": "GPE"})
    assert document.sentences[0].tags == ["O", "O", "B-GPE", "O"]


def test_an_unread_layer_is_pointed_out(file):
    list(corpus := read(file("a.conll", rows(WORDS, OUTER, INNER))))
    assert "--tag-column 2,3 reads them as nested spans" in "".join(corpus.notes.lines(1))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conll", "# tag_column = 3,4\n" + rows(WORDS, "abcd", OUTER, INNER) + "\n"),
        ("a.conll", "# tag_column = 2,3\n" + rows(WORDS, [*OUTER[:3], "?"], "????") + "\n"),
        ("a.conll", "# tag_column = 2,3\n" + rows(WORDS, OUTER, ["O", "O", "B-X", "I-X"]) + "\n"),
        ("a.csv", "word,tag,tag_layer_2\n" + rows(WORDS, OUTER, INNER, separator=",")),
    ],
)
def test_a_file_comes_back_with_its_layers_unknown_and_crossing_ones_too(file, name, content):
    path = file(name, content)
    assert not write(read(path), copy := path.with_stem("b")).counts
    assert copy.read_text() == content


@pytest.mark.parametrize("to", ["conll", "conllu", "csv", "tokens", "parquet"])
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 3), st.sampled_from("XY")), max_size=4))
def test_with_room_no_span_is_lost_and_without_each_is_counted(tmp_path_factory, to, chunks):
    spans = [Span(2 * at, 2 * (at + n) - 1, "", label) for at, n, label in chunks]
    document, folder = Document("a b c d e f", spans=spans), tmp_path_factory.mktemp("layers")
    for layers in 1, 4:
        notes = write([document], path := folder / f"{layers}.{to}", to, layers=layers)
        (back,) = read(path, format=to)
        assert set(back.marks) <= set(document.marks)
        assert len(document.marks) - len(back.marks) == notes.counts.total()
    assert not notes.counts


def test_each_layer_has_a_score(file):
    gold = list(read(file("a.conll", rows(WORDS, OUTER, INNER)), tag_column="2,3"))
    guesses = {
        "flat": ([(0, 12, "ORG")], 2 / 3, 1, 0),
        "inner alone": ([(8, 12, "LOC")], 2 / 3, 0, 0),
        "too wide": ([(0, 17, "ORG"), (8, 12, "LOC")], 1 / 2, 0, 1),
    }
    for spans, *expected in guesses.values():
        guess = Document(gold[0].text, spans=[Span(a, b, "", label) for a, b, label in spans])
        scores = evaluate(gold, [guess], quiet=True)
        assert [scores.f1, *(c.f1 for c in scores.per_layer.values())] == pytest.approx(expected)
    twins = [Span(0, 1, "a", "X"), Span(0, 1, "a", "Y")]
    scores = evaluate([Document("a", spans=twins)], [Document("a", spans=twins[::-1])], quiet=True)
    assert [counts.f1 for counts in scores.per_layer.values()] == [1, 1]


def test_a_nested_prediction_is_not_judged_where_its_layer_is_unknown(file):
    guess = read(file("b.conll", rows(WORDS, OUTER, INNER)), tag_column="2,3")
    for inner, precision in ("????", 1), ("OOOO", 0.5):
        gold = read(file("a.conll", rows(WORDS, OUTER, inner)), tag_column="2,3")
        assert evaluate(gold, guess, quiet=True).precision == precision


def test_illegal_tags_are_found_in_every_layer(file, cli):
    good = file("a.conll", rows(WORDS, OUTER, INNER) * 2)
    bad = file("b.conll", rows(WORDS, OUTER, INNER) + rows(WORDS, OUTER, ["O", "O", "I-LOC", "O"]))
    sides = [list(read(path, tag_column="2,3")) for path in (good, bad)]
    assert [evaluate(*sides, strict=strict).recall for strict in (False, True)] == [1, 0.75]
    printed = cli("check", bad, "--tag-column", "2,3")[1]
    assert "line 7: 'Oslo' is I-LOC" in printed
    assert "not read" not in printed


@pytest.mark.parametrize(
    ("name", "content", "to"),
    [
        ("a.jsonl", '{"text": "a b", "spans": [[0,3,"X"]], "nested_spans": [[0,1,"Y"]]}', "jsonl"),
        ("a.jsonl", '{"text": "a b", "spans": [[0,3,"X"]], "set_aside": [[0,1,"Y"]]}', "parquet"),
        ("a.csv", 'text,spans,nested_spans\na b,"[[0,3,""X""]]","[[0,1,""Y""]]"\n', "csv"),
        ("a.csv", "word,predicted,predicted_layer_2\na,B-X,B-Y\nb,I-X,O\n", "csv"),
        (
            "a.jsonl",
            '{"tokens": ["a"], "predicted": ["O"], "predicted_layer_2": ["B-Y"]}',
            "tokens",
        ),
    ],
)
def test_a_files_inner_layer_does_not_pass_for_a_flat_models(file, name, content, to):
    (document,) = read(path := file(name, content), ignore_labels=True)
    document.spans = [Span(0, 1, "a", "Z", 0.5)]
    write([document], copy := path.with_name(f"b.{to}"), to, predicted=True)
    assert labelled(read(copy)) == [("a", "Z")]
    assert b"original_" in copy.read_bytes()


def test_plain_tags_have_no_layers(tmp_path):
    document = Document.from_words([WORDS], [["NN", "IN", "NNP", "VBD"]])
    with pytest.raises(LettertagError, match="no layers"):
        write([document], tmp_path / "a.conll", layers=2)


def test_a_docbin_has_all_spans_where_spancat_looks(tmp_path):
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    bank, oslo = Span(0, 12, "", "ORG"), Span(8, 12, "", "LOC")
    given = [Document("Bank of Oslo", spans=own) for own in ([oslo], [], [bank, oslo], None)]
    write(given, path := tmp_path / "a.spacy")
    docs = list(DocBin().from_disk(path).get_docs(Vocab()))
    groups = [[(span.text, span.label_) for span in doc.spans["sc"]] for doc in docs[:3]]
    assert (groups, "sc" in docs[3].spans) == ([BOTH[1:], [], BOTH], False)
    corpus = read(path)
    assert [d.marks for d in corpus] == [d.marks for d in given]
    assert not corpus.notes.counts

    del docs[2].spans["set_aside"]
    DocBin(docs=docs[2:3]).to_disk(path)
    assert labelled(corpus := read(path)) == BOTH[:1]
    assert "--tag-column ents,sc" in "".join(corpus.notes.lines(1))
    assert labelled(read(path, tag_column="ents,sc")) == BOTH
