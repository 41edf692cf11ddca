"""Annotation tools' exports."""

import json

import pyarrow
import pyarrow.parquet
import pytest
import spacy
from spacy.tokens import DocBin

import lettertag
from lettertag import Document, LettertagError, read, write

TEXT = "😀 Ada met\r\nBo Lund"


@pytest.fixture
def records(file):
    return lambda *rows: file("a.jsonl", "\n".join(map(json.dumps, rows)))


def spans(documents):
    return [[(span.text, span.label) for span in document.spans] for document in documents]


def task(*annotations):
    return {"id": 1, "data": {"body": TEXT}, "annotations": list(annotations)}


def annotation(*values, **fields):
    return {"result": [{"type": "labels", "value": value} for value in values]} | fields


@pytest.mark.parametrize(("start", "end"), [(11, 18), (12, 19), (10, 17), (14, 21)])
def test_the_unit_of_offsets_is_found(records, start, end):
    quoted = task(annotation({"start": start, "end": end, "text": "Bo Lund", "labels": ["P"]}))
    unquoted = {"text": TEXT, "label": [[start, end, "P"]]}
    assert spans(read(records(quoted))) == spans(read(records(unquoted))) == [[("Bo Lund", "P")]]


def test_spans_in_unspaced_scripts_keep_the_usual_unit(records):
    rows = [{"text": text, "label": [[3, 6, "L"]]} for text in ("但，在北京市里", "그, 서울시에")]
    assert spans(read(records(*rows))) == [[("北京市", "L")], [("서울시", "L")]]


def test_label_studios_short_export(records):
    ada = {"start": 2, "end": 5, "text": "Ada", "labels": ["P"]}
    first, second = ({"id": number, "text": TEXT, "annotation_id": 9} for number in (1, 2))
    documents = list(read(records(first, first | {"label": [ada]}, second)))
    assert spans(documents) == [[("Ada", "P")], []]
    assert documents[1].is_labelled


def test_a_stated_unit_is_obeyed(records):
    path = records({"text": TEXT, "label": [[3, 6, "P"]]})
    assert spans(read(path)) == [[("Ada", "P")]]
    assert spans(read(path, offsets="code-points")) == [[("da", "P")]]


def test_unlabelled_empty_and_disputed_tasks(file):
    ada, bo = ({"start": a, "end": b, "labels": ["P"]} for a, b in [(2, 5), (11, 13)])
    tasks = [
        task(),
        task(annotation(ada, was_cancelled=True)),
        task(annotation()),
        task(annotation(bo, updated_at="2026-02"), annotation(ada, updated_at="2026-01")),
        task(annotation(ada, ground_truth=True), annotation(bo, updated_at="2026-02")),
    ]
    corpus = read(file("a.json", json.dumps(tasks, indent=1)))
    documents = list(corpus)
    assert corpus.format == "label-studio"
    assert spans(documents) == [[], [("Bo", "P")], [("Ada", "P")]]
    assert documents[0].is_labelled
    assert sorted(corpus.notes.counts.values()) == [2, 2]


def test_prodigy_gives_one_document_a_task(records):
    one = {"text": "Ada", "_input_hash": 1, "answer": "accept"}
    other = {"text": "Bo", "_input_hash": 2, "answer": "accept"}
    corpus = read(records(one, other, one | {"spans": [{"start": 0, "end": 3, "label": "P"}]}))
    assert spans(corpus) == [[("Ada", "P")], []]
    assert "line 3: differs from line 1" in "".join(corpus.notes.lines(5))


def test_labels_are_chosen_before_overlaps_are_resolved(records):
    path = records({"text": "Bank of Oslo", "label": [[0, 12, "ORG"], [8, 12, "LOC"]]})
    (document,) = read(path)
    assert [span.text for span in document.spans] == ["Bank of Oslo"]
    assert [span.text for span in document.all_spans] == ["Bank of Oslo", "Oslo"]
    assert spans(read(path, keep=["LOC"])) == [[("Oslo", "LOC")]]


@pytest.mark.parametrize(
    ("second_line", "message"),
    [
        ('{"text": "a", "label": [[0, 9, "X"]]}', "do not fit"),
        (
            '{"text": "a b", "spans": [{"start": 0, "end": 1, "label": "X", "text": "b"}]}',
            "point at",
        ),
        ('{"text": "ab", "label": [[1, 0, "X"]]}', "ends before"),
        ('{"text": "a", "label": [[0, "X"]]}', "Each span is"),
        ('{"text": "a", "label": [', "not valid JSON"),
        ('{"note": 3}', "no text"),
        ("[1]", "expected a JSON object"),
        ('{"text": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(8),
)
def test_bad_records_name_their_line(file, second_line, message):
    with pytest.raises(LettertagError, match=f"a.jsonl, line 2: .*{message}"):
        list(read(file("a.jsonl", '{"text": "a", "label": []}\n' + second_line)))


def test_integer_tags_need_names(records):
    path = records({"tokens": ["Ada"], "ner_tags": [1]})
    with pytest.raises(LettertagError, match="--labels"):
        list(read(path))
    assert spans(read(path, labels=["O", "B-P"])) == [[("Ada", "P")]]


def test_a_brat_folder(file, tmp_path):
    file("a.txt", "\ufeffleft and right\nlung")
    file("a.ann", "T1\tPart 1 5;16 20\tleft lung\nT2\tPart 10 15;16 20\tright lung\n")
    file("b.txt", "Nobody has seen this.")
    (document,) = corpus = read(tmp_path)
    assert spans([document]) == [[("right\nlung", "Part")]]
    assert [(a.text, a.reason) for a in document.set_aside] == [("left lung", "is discontinuous")]
    assert corpus.notes.counts["texts that nobody has labelled"] == 1


@pytest.mark.parametrize("kind", ["Sequence", "List"])
def test_parquet_names_come_from_its_metadata(tmp_path, kind):
    feature = {"feature": {"names": ["O", "B-P"], "_type": "ClassLabel"}, "_type": kind}
    metadata = {"huggingface": json.dumps({"info": {"features": {"ner_tags": feature}}})}
    table = pyarrow.table({"tokens": [["Ada", "ran"]], "ner_tags": [[1, 0]]}, metadata=metadata)
    pyarrow.parquet.write_table(table, tmp_path / "a")
    assert spans(read(tmp_path / "a")) == [[("Ada", "P")]]


def test_a_docbin_from_spacy(file):
    doc = spacy.blank("en")("Ada  ran.")
    doc.ents = [doc.char_span(0, 3, "P")]
    (document,) = read(file("a.spacy", DocBin(docs=[doc]).to_bytes()))
    assert (document.text, document.sentences[0].tags) == ("Ada  ran.", ["B-P", "O", "O"])


def test_a_docbins_missing_annotation_is_unknown(file, tmp_path):
    doc = spacy.blank("en")("Ada met Bo")
    doc.set_ents([doc.char_span(0, 3, "P")], outside=[doc[1:2]], default="missing")
    (document,) = read(file("a.spacy", DocBin(docs=[doc]).to_bytes()))
    assert document.sentences[0].tags == ["B-P", "O", "?"]
    for form in ("spacy", "jsonl", "conll"):
        write([document], tmp_path / form, form)
        assert list(read(tmp_path / form)) == [document]


def test_a_docbin_with_only_a_span_group(file):
    doc = spacy.blank("en")("Bank of Oslo")
    doc.ents, doc.spans["sc"] = [], [doc.char_span(0, 12, "ORG"), doc.char_span(8, 12, "LOC")]
    (document,) = read(file("a.spacy", DocBin(docs=[doc]).to_bytes()))
    assert [span.label for span in document.all_spans] == ["ORG", "LOC"]


def test_universal_tags_are_a_docbins_parts_of_speech(tmp_path):
    write([Document.from_words([["Ada", "ran"]], [["PROPN", "VERB"]])], tmp_path / "a.spacy")
    (doc,) = DocBin().from_disk(tmp_path / "a.spacy").get_docs(spacy.blank("en").vocab)
    assert [token.pos_ for token in doc] == ["PROPN", "VERB"]


def test_our_own_sentences_give_spans_without_a_list_of_them(records):
    sentence = {"words": ["Ada", "ran"], "tags": ["B-P", "O"], "offsets": [[0, 3], [4, 7]]}
    record = {"text": "Ada ran", "sentences": [sentence]}
    assert spans(read(records(record, record | {"spans": []}))) == [[("Ada", "P")], []]


def test_a_docbin_whose_spacing_is_damaged(file):
    docs = DocBin(attrs=["POS"], docs=[spacy.blank("en")("Ada ran.")])
    docs.attrs[1] = spacy.attrs.SPACY  # A column of zeros now says that no word has a space.
    with pytest.raises(LettertagError, match="not a sound DocBin"):
        list(read(file("a.spacy", docs.to_bytes())))


@pytest.mark.parametrize(
    "content",
    [
        '[["🎉 Ada left", {"entities": [[2, 5, "PER"]]}],\n ["So \\"it\\"", {"entities": []}]]',
        '["🎉 Ada left", {"entities": [[2, 5, "PER"]]}]\n["So \\"it\\"", {"entities": []}]\n',
        '{"text": "🎉 Ada left", "tags": ["O", "B-PER", "O"]}\n'
        '{"text": "So \\"it\\"", "tags": "O O"}',
    ],
)
def test_examples_as_scripts_dump_them(file, content):
    found = [(d.text, [(s.text, s.label) for s in d.spans]) for d in read(file("a", content))]
    assert found == [("🎉 Ada left", [("Ada", "PER")]), ('So "it"', [])]


@pytest.mark.parametrize("content", ['[, {"text": "a"}]', '[{"text": "a"}], {"text": "b"}'])
def test_a_comma_that_follows_no_record(file, content):
    with pytest.raises(LettertagError, match="expected a JSON object, found ',"):
        list(read(file("a.json", content)))


def test_label_studios_newest_annotation_stands_wherever_it_is(records):
    row = {"id": 1, "text": TEXT, "annotation_id": 10, "updated_at": "2026-02"}
    ada, bo = ([{"start": a, "end": b, "labels": ["P"]}] for a, b in [(2, 5), (11, 13)])
    rows = [
        row | {"annotation_id": 12, "updated_at": "2026-03", "was_cancelled": True},
        row | {"spans": ada},
        row | {"ner": bo, "annotation_id": 11, "updated_at": "2026-01"},
        row | {"id": 2, "annotation_id": None},
    ]
    assert spans(read(records(*rows))) == spans(read(records(*rows[::-1]))) == [[("Ada", "P")]]


def test_label_studios_regions_of_other_kinds(records):
    ada, bo, lund = ({"start": a, "end": b} for a, b in [(2, 5), (11, 13), (14, 18)])
    results = [
        {"type": "labels", "value": ada | {"labels": ["P"]}},
        {"type": "taxonomy", "value": ada | {"taxonomy": [["Poet"]]}},
        {"type": "labels", "value": bo | {"labels": []}},
        {"type": "taxonomy", "value": lund | {"taxonomy": [["Place", "City"]]}},
        {"type": "choices", "value": {"choices": ["Letter"]}},
    ]
    (document,) = corpus = read(records(task({"result": results})))
    assert [(s.text, s.label) for s in document.all_spans] == [("Ada", "P"), ("Lund", "City")]
    assert document.unknown == [(11, 13)]
    assert "choices" in str(corpus.notes.lines(5))


@pytest.mark.parametrize("path", ["s3://box/a", "https://example.org/texts/7"])
def test_a_task_that_has_only_the_path_of_its_text(records, path):
    labelled = annotation({"start": 40, "end": 43, "labels": ["P"]})
    with pytest.raises(LettertagError, match="path of its text"):
        list(read(records({"data": {"text": path}, "annotations": [labelled]})))


def test_prodigys_yes_or_no_says_nothing_of_the_rest(records):
    def answer(start, end, said):
        spans = [{"start": start, "end": end, "label": "P", "score": 0.5}]
        asked = {"text": "Ada met Bo and Cy", "_input_hash": 1, "_view_id": "ner"}
        return asked | {"spans": spans, "answer": said}

    rows = [answer(0, 3, "accept"), answer(8, 10, "reject"), answer(15, 17, "accept")]
    (document,) = read(records(*rows))
    assert document.sentences[0].tags == ["B-P", "?", "?", "?", "B-P"]
    assert (document.annotation.author, document.spans[0].score) == ("person", None)
    (document,) = read(records(rows[0] | {"_view_id": "ner_manual"}, *rows[1:]))
    assert document.sentences[0].tags == ["B-P", "O", "O", "O", "O"]


@pytest.mark.parametrize("form", ["jsonl", "prodigy"])
def test_prodigys_no_rules_out_one_span(records, tmp_path, form):
    def no(text, *places, view="ner"):
        spans = [{"start": start, "end": end, "label": "P"} for start, end in places]
        return {
            "text": text,
            "_input_hash": 1,
            "_view_id": view,
            "spans": spans,
            "answer": "reject",
        }

    unclear = no("Bo or Cy", (0, 2), (6, 8)), no("Bo ran", (0, 2), view="ner_manual")
    given = list(read(records(no("Ada met Bo", (4, 7)), no("Ada met Bo", (0, 7)), *unclear)))
    write(given, tmp_path / "out", form)
    for (document,) in given, read(tmp_path / "out"):
        assert [span.text for span in document.rejected] == ["Ada met", "met"]
        assert (document.spans, document.unknown) == ([], [(0, 10)])
    predicted = [("Ada met Bo", [(0, 3, "P"), (4, 7, "P"), (8, 10, "P")])]
    assert lettertag.evaluate(given, predicted, quiet=True).total.predicted == 1
    (renamed,) = read(tmp_path / "out", rename={"P": "Q"})
    assert {span.label for span in renamed.rejected} == {"Q"}


def test_an_answer_to_a_question_is_not_prodigys(records):
    (document,) = read(records({"text": "Who wrote it?", "answer": "Ada"}))
    assert not document.is_labelled


@pytest.mark.parametrize("form", ["jsonl", "prodigy"])
def test_a_models_spans_read_back_as_a_models(records, tmp_path, form):
    found = [{"start": 0, "end": 3, "label": "P", "score": 0.5}]
    write(read(records({"text": "Ada", "spans": found})), tmp_path / "out", form)
    (document,) = read(tmp_path / "out")
    assert (document.annotation.author, document.spans[0].score) == ("model", 0.5)


def test_doccanos_own_field_decides_until_we_tag_its_export(records):
    row = {"id": 1, "text": "Ada met Bo"}
    ours, theirs = {"spans": [[8, 10, "X"]]}, {"label": [[0, 3, "P"]], "Comments": []}
    rows = [row | ours | theirs, row | ours | theirs | {"label": []}, row | theirs | ours]
    assert spans(read(records(*rows))) == [[("Ada", "P")], [], [("Bo", "X")]]
    imported = {"tokens": ["Ada", "met", "Bo"], "tags": ["O"] * 3, "answer": "reject"}
    assert spans(read(records(row | imported | theirs))) == [[("Ada", "P")]]


@pytest.mark.parametrize("own", [{}, {"spans": [{"start": 0, "end": 3, "label": "P"}]}])
def test_prodigys_answer_is_not_taken_for_one_to_our_spans(records, cli, tmp_path, own):
    task = {"text": "Ada Lovelace left London.", "_input_hash": 1, "_view_id": "ner_manual"}
    cli("tag", records(task | own | {"answer": "accept"}), "-o", tmp_path / "out.jsonl")
    (document,) = read(tmp_path / "out.jsonl")
    assert document.annotation.author == "model"
