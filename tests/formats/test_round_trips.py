"""Writing then reading gives the same documents, and no file gives anything but our error."""

import contextlib
import itertools

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lettertag import Document, LettertagError, read, write
from lettertag.text.annotation import TextSpans
from lettertag.text.spans import Mark
from lettertag.text.tokenizer import Tokenizer

WORD_FORMATS = ["conll", "conllu", "csv", "tsv", "jsonl", "tokens", "parquet", "spacy"]
OFFSET_FORMATS = ["jsonl", "doccano", "label-studio", "prodigy", "brat"]
AWKWARD = [
    "Ada",
    "#",
    "#a",
    '"',
    '"a"',
    ",",
    "=1",
    "'",
    "1",
    "_",
    "New York",
    "😀",
    "é",
    "O",
    "word",
]
WORDS = st.sampled_from(AWKWARD)
TOKENIZER = Tokenizer()
reusing_folder = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30
)


def split_documents(tags):
    sentence = st.lists(st.tuples(WORDS, st.sampled_from(tags)), min_size=1, max_size=4)
    return st.lists(sentence, min_size=1, max_size=3).map(
        lambda rows: Document.from_words(*([[p[n] for p in s] for s in rows] for n in (0, 1)))
    )


@st.composite
def raw_documents(draw):
    gaps = st.sampled_from(["", " ", "  ", "\r\n", ". "])
    text = "".join(draw(st.lists(st.tuples(WORDS, gaps).map("".join), min_size=1, max_size=6)))
    offsets = [pair for sentence in TOKENIZER.split(text) for pair in sentence.offsets]
    runs = draw(st.lists(st.lists(st.sampled_from(offsets), min_size=1, max_size=2), max_size=3))
    spans = [Mark(((min(run)[0], max(run)[1]),), f"L{n}") for n, run in enumerate(runs)]
    return Document(text, annotation=TextSpans.of(text, spans))


@pytest.fixture
def new_path(tmp_path):
    return (tmp_path / str(number) for number in itertools.count()).__next__


@pytest.mark.parametrize("form", WORD_FORMATS)
@reusing_folder
@given(
    documents=st.lists(split_documents(["O", "B-X", "I-X", "B-Y-Z"]), min_size=1, max_size=3)
    | st.lists(split_documents(["NOUN", "-LRB-", "#", "a|b"]), min_size=1, max_size=3),
    scheme=st.sampled_from(["BIO", "IOB1", "BIOES", "BILOU"]),
)
def test_split_words(new_path, form, documents, scheme):
    write(documents, path := new_path(), form, scheme=scheme)
    assert list(read(path)) == documents


@pytest.mark.parametrize("form", OFFSET_FORMATS)
@reusing_folder
@given(documents=st.lists(raw_documents(), min_size=1, max_size=3))
def test_raw_text_with_overlapping_spans(new_path, form, documents):
    write(documents, path := new_path(), form)
    found = list(read(path))
    assert found == documents
    assert [[aside.fragments for aside in document.set_aside] for document in found] == [
        [aside.fragments for aside in document.set_aside] for document in documents
    ]


@pytest.mark.parametrize("form", sorted({*WORD_FORMATS, *OFFSET_FORMATS} - {"brat"}))
@reusing_folder
@given(
    edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=3)), max_size=4)
)
def test_a_damaged_file_gives_documents_or_our_error(new_path, form, edits):
    write([Document.from_words([["Ada", "ran"]] * 2, [["B-X", "O"]] * 2)], path := new_path(), form)
    content = bytearray(path.read_bytes())
    for where, n_deleted, inserted in edits:
        at = int(where * len(content))
        content[at : at + n_deleted] = inserted
    path.write_bytes(content)
    with contextlib.suppress(LettertagError):
        for document in read(path):
            for sentence in document.sentences:
                assert [document.text[a:b] for a, b in sentence.offsets] == sentence.words


def test_what_a_format_cannot_hold_is_noted(new_path):
    spans = [Mark(((0, 3),), "X"), Mark(((0, 1), (4, 5)), "Split")]
    documents = [Document("a b c", annotation=TextSpans.of("a b c", spans))]
    for form in ("conll", "doccano", "spacy"):
        assert "left out" in "".join(write(documents, new_path(), form).counts)
    for form in ("brat", "jsonl"):
        assert not write(documents, path := new_path(), form).counts
        assert next(iter(read(path))).set_aside[0].fragments == ((0, 1), (4, 5))
