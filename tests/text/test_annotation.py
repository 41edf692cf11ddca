from hypothesis import given
from hypothesis import strategies as st

from lettertag.text import schemes
from lettertag.text.annotation import Annotation, annotate
from lettertag.text.document import spans_of
from lettertag.text.tokenizer import Tokenizer

TEXT = "Big  antiKelvra talks. Then 20mg, in St Ives."
OFFSET = st.integers(0, len(TEXT))


def annotated(*spans):
    annotations = [Annotation(((start, end),), label) for start, end, label in spans]
    return annotate(TEXT, Tokenizer().split(TEXT), annotations)


@given(st.lists(st.tuples(OFFSET, OFFSET).map(sorted), max_size=6))
def test_every_annotation_is_tagged_or_set_aside(pairs):
    document = annotated(*((start, end, f"L{n}") for n, (start, end) in enumerate(pairs)))
    labels = [span.label for span in (*document.spans, *document.set_aside)]
    assert sorted(labels) == [f"L{n}" for n in range(len(pairs))]
    from_tags = [spans_of(s, TEXT, schemes.decode(s.tags)) for s in document.sentences]
    assert [span for spans in from_tags for span in spans] == document.spans
    assert "".join(w for s in document.sentences for w in s.words) == "".join(TEXT.split())


def test_a_span_splits_a_word_and_joins_sentences():
    document = annotated((9, 27, "X"))
    (sentence,) = document.sentences
    assert sentence.words[:6] == ["Big", "anti", "Kelvra", "talks", ".", "Then"]
    assert sentence.tags[:7] == ["O", "O", "B-X", "I-X", "I-X", "I-X", "O"]
    assert document.forced_cuts == (9,)


def test_spaces_are_trimmed_and_duplicates_count_once():
    document = annotated((0, 5, "X"), (0, 3, "X"))
    assert ([span.text for span in document.spans], document.set_aside) == (["Big"], [])
