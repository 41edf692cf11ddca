import datasets
import numpy as np
import pytest

import lettertag
from lettertag import Document, LettertagError
from lettertag.formats.in_memory import as_documents

WORDS, TAGS, TEXT = ["😀", "Ada", "Byron", "ran"], ["O", "B-PER", "I-PER", "O"], "😀 Ada Byron ran"
GOLD = Document.from_words([WORDS], [TAGS])


def dataset():
    names = datasets.Sequence(datasets.ClassLabel(names=["O", "I-PER", "B-PER"]))
    rows = datasets.Dataset.from_dict({"tokens": [WORDS], "ner_tags": [[0, 2, 1, 0]]})
    return rows.cast_column("ner_tags", names)


@pytest.mark.parametrize(
    "data",
    [
        [(WORDS, TAGS)],
        [[tuple(WORDS), np.array(["O", "B-PER", "E-PER", "O"])]],
        [(TEXT, [(2, 11, "PER")])],
        [(TEXT, {"entities": [(np.int64(2), 11, "PER")]})],
        [(TEXT, [{"start": 2, "end": 11, "label": "PER"}])],
        [(TEXT, GOLD.spans)],
        [{"text": TEXT, "label": [[2, 11, "PER"]]}],
        dataset(),
    ],
)
def test_each_shape_gives_the_same_document(data):
    assert list(as_documents(iter(data) if isinstance(data, list) else data, "it")) == [GOLD]
    assert lettertag.evaluate(data, [GOLD]).f1 == lettertag.evaluate([GOLD], data).f1 == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([(WORDS, TAGS), (WORDS, TAGS[1:])], "line 2: there are 4 words but 3 tags"),
        ([(WORDS, [0, 1, 2, 0])], "has no name"),
        ([(TEXT, TAGS)], "cannot read this tuple"),
        ([(TEXT, [(2, 99, "PER")])], "line 1"),
        ([TEXT], "cannot read this str"),
        ([GOLD, TEXT], "mixed"),
        (datasets.DatasetDict(train=dataset()), "one split"),
        (None, "NoneType"),
    ],
)
def test_other_things_are_refused(data, cause):
    with pytest.raises(LettertagError, match=cause):
        list(as_documents(data, "it"))
