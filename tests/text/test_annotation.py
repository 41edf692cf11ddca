import copy
import json
import pickle
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lettertag
from lettertag import Document, LettertagError, Span
from lettertag.text.annotation import TextSpans
from lettertag.text.sentence import spans_in
from lettertag.text.spans import Mark, without

TEXT = "Big  antiKelvra talks. Then 20mg, in St Ives."
STRETCHES = st.lists(st.tuples(*[st.integers(0, len(TEXT))] * 2).map(sorted), max_size=6)


def annotated(*spans):
    marks = [Mark(((start, end),), label) for start, end, label in spans]
    return Document(TEXT, annotation=TextSpans.of(TEXT, marks))


@given(STRETCHES)
def test_every_mark_is_in_a_layer_or_set_aside(pairs):
    document = annotated(*((start, end, f"L{n}") for n, (start, end) in enumerate(pairs)))
    labels = [span.label for span in (*document.all_spans, *document.set_aside)]
    assert sorted(labels) == [f"L{n}" for n in range(len(pairs))]
    for first, second in combinations(document.all_spans, 2):
        assert first.end <= second.start or first.start <= second.start < second.end <= first.end
        assert first.end <= second.start or second not in document.spans
    sentences = document.sentences
    assert list(spans_in(TEXT, sentences, [s.tags for s in sentences])) == document.spans
    assert "".join(w for s in sentences for w in s.words) == "".join(TEXT.split())


@given(STRETCHES, STRETCHES)
def test_what_spans_leave_of_stretches(some, others):
    def places(stretches):
        return [at for start, end in stretches for at in range(start, end)]

    unknown, spans = (annotated(*((*pair, "X") for pair in p)).spans for p in (some, others))
    stretches, taken = ([(s.start, s.end) for s in side] for side in (unknown, spans))
    assert places(without(stretches, spans)) == sorted({*places(stretches)} - {*places(taken)})


def test_a_span_splits_a_word_and_joins_sentences():
    document = annotated((9, 27, "X"))
    (sentence,) = document.sentences
    assert sentence.words[:6] == ["Big", "anti", "Kelvra", "talks", ".", "Then"]
    assert sentence.tags[:7] == ["O", "O", "B-X", "I-X", "I-X", "I-X", "O"]
    assert document.words[0].words[1] == "antiKelvra"


def test_spaces_are_trimmed_and_duplicates_count_once():
    document = annotated((0, 5, "X"), (0, 3, "X"))
    assert ([span.text for span in document.all_spans], document.set_aside) == (["Big"], [])


@pytest.mark.parametrize("form", ["conll", "jsonl", "tokens", "csv", "spacy"])
@pytest.mark.parametrize(
    ("change", "tags"),
    [
        (lambda doc: doc.spans.clear(), ["O", "O", "O"]),
        (lambda doc: doc.spans.pop(0), ["O", "O", "B-LOC"]),
        (lambda doc: setattr(doc, "spans", doc.spans[:1]), ["B-PER", "O", "O"]),
        (lambda doc: doc.spans.append(Span(4, 6, "in", "X")), ["B-PER", "B-X", "B-LOC"]),
        (lambda doc: doc.spans.sort(key=lambda span: span.label), ["B-PER", "O", "B-LOC"]),
    ],
)
def test_changed_spans_are_what_is_written(file, tmp_path, form, change, tags):
    (document,) = lettertag.read(file("a.conll", "Ada S-PER\nin O\nOslo S-LOC\n"))
    assert document.sentences[0].tags == ["B-PER", "O", "B-LOC"]
    change(document)
    lettertag.write([document], tmp_path / "out", form)
    (found,) = lettertag.read(tmp_path / "out")
    assert found.sentences[0].tags == document.sentences[0].tags == tags


def test_plain_data_is_what_json_lines_holds(tmp_path):
    marks = [Mark(((0, 15),), "A"), Mark(((0, 3),), "B"), Mark(((0, 3), (16, 21)), "C")]
    words = Document.from_words([["a", "b"]], [["B-X", "?"]])
    for n, document in enumerate([Document(TEXT, annotation=TextSpans.of(TEXT, marks)), words]):
        lettertag.write([document], path := tmp_path / f"{n}.jsonl")
        assert document.to_dict() == json.loads(document.to_json()) == json.loads(path.read_text())
    assert json.loads(words.spans[0].to_json()) == {"start": 0, "end": 1, "text": "a", "label": "X"}


def test_a_removed_span_takes_those_inside_it_along():
    document = annotated((0, 15, "A"), (0, 3, "B"), (37, 44, "C"), (40, 44, "D"))
    del document.spans[0]
    assert [span.label for span in document.all_spans] == ["C", "D"]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda doc: pickle.loads(pickle.dumps(doc))])
def test_a_copy_has_the_same_labels_and_its_own_list(clone):
    document = annotated((0, 15, "A"), (0, 3, "B"))
    twin = clone(document)
    assert twin == document
    twin.spans.clear()
    assert (len(twin.all_spans), len(document.all_spans)) == (0, 2)


@pytest.mark.parametrize(
    ("tags", "kind", "shown"),
    [
        ("E S E", "plain", "E S E"),
        ("B M E S", "plain", "B M E S"),
        ("B I O I", "spans", "B I O B"),
        ("O O O PER PER", "spans", "O O O B-PER I-PER"),
        ("O O O DRUG DRUG", "plain", "O O O DRUG DRUG"),
        ("N N O ORG", "plain", "N N O ORG"),
        ("B-X ? O", "spans", "B-X ? O"),
        ("NN ? DT", "plain", "NN ? DT"),
    ],
)
def test_the_kind_of_tags(file, tags, kind, shown):
    words = [f"w{n}" for n in range(len(tags.split()))]
    rows = "".join(f"{word}\t{tag}\n" for word, tag in zip(words, tags.split(), strict=True))
    (read,) = lettertag.read(file("a.conll", rows))
    for document in read, Document.from_words([words], [tags.split()]):
        assert (document.kind, document.sentences[0].tags) == (kind, shown.split())


def test_a_stated_kind_is_obeyed(file):
    path = file("a.conll", "a DRUG\nb DRUG\nc O\nd B-X\n")
    (spans,), (plain,) = (lettertag.read(path, tag_kind=kind) for kind in ("spans", "plain"))
    assert [(span.text, span.label) for span in spans.spans] == [("a b", "DRUG"), ("d", "X")]
    assert (plain.spans, plain.sentences[0].tags) == ([], ["DRUG", "DRUG", "O", "B-X"])


@pytest.mark.parametrize(("stray", "remedy"), [("0", "write O"), ("ORG", "I-ORG"), ("I_", "Mend")])
def test_a_stray_tag_is_refused(stray, remedy):
    with pytest.raises(LettertagError, match=f"'{stray}' is not a span tag.*{remedy}"):
        Document.from_words([["a", "b", "c"]], [["B-PER", stray, "O"]])
