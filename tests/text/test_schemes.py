import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from lettertag.text import schemes

TAGS = st.lists(st.sampled_from(["O", *(f"{p}-{label}" for p in "BIES" for label in ("X", "Y-Z"))]))
CHUNKS = [(0, 1, "A"), (1, 4, "A"), (5, 7, "B")]


@given(TAGS)
def test_decoding_agrees_with_seqeval(tags):
    assert schemes.decode(tags) == [(a, b + 1, label) for label, a, b in get_entities(tags)]


@given(TAGS)
def test_as_bio_keeps_the_spans(tags):
    assert schemes.as_bio(tags) == schemes.encode(schemes.decode(tags), len(tags))


@pytest.mark.parametrize(
    ("scheme", "spelt"),
    [
        ("BIO", "B-A B-A I-A I-A O B-B I-B"),
        ("IOB1", "I-A B-A I-A I-A O I-B I-B"),
        ("BIOES", "S-A B-A I-A E-A O B-B E-B"),
        ("BILOU", "U-A B-A I-A L-A O B-B L-B"),
        ("BMES", "S-A B-A M-A E-A O B-B E-B"),
    ],
)
def test_each_scheme(scheme, spelt):
    tags = spelt.split()
    assert schemes.encode(CHUNKS, 7, scheme) == tags
    assert schemes.split_by_legality(tags, scheme) == (CHUNKS, [])
    assert schemes.detect_scheme([tags]) == scheme


def test_parts_of_speech_are_no_scheme():
    assert schemes.detect_scheme([["IN", "-LRB-", "S", "O"]]) is None
