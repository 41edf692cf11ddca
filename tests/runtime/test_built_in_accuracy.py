"""The built-in models score on real data about as their cards say."""

import pytest

import lettertag
from lettertag.text import schemes

COMMON = {"PERSON": "PER", "PER": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}


def narrowed(tags):
    chunks = [(a, b, COMMON[label]) for a, b, label in schemes.decode(tags) if label in COMMON]
    return schemes.encode(chunks, len(tags))


# Each floor is half a point under the card's figure.
@pytest.mark.parametrize(
    ("corpus", "case", "floor"),
    [("uner-en-pud", str, 75.3), ("uner-en-pud", str.lower, 71.5), ("uner-en-ewt", str, 76.0)],
)
def test_en_ner_finds_people_organisations_and_places(shared, corpus, case, floor):
    documents = lettertag.read(shared / "corpora" / corpus / "test.iob2.gz")
    sentences = [sentence for document in documents for sentence in document.sentences]
    words = [list(map(case, sentence.words)) for sentence in sentences]
    sides = [s.tags for s in sentences], lettertag.load(threads=1).tag_words(words)
    gold, predicted = (list(zip(words, map(narrowed, side), strict=True)) for side in sides)
    assert 100 * lettertag.evaluate(gold, predicted, quiet=True).f1 > floor


def test_en_ner_finds_them_in_raw_text_too(shared):
    """This takes in the tokenizer, and finding the sentences."""
    path = shared / "corpora/uner-en-pud/test.iob2.gz"
    texts = [" ".join(document.text.split("\n")) for document in lettertag.read(path)]
    tagged = lettertag.load(threads=1).tag_many(texts)
    gold = {
        (n, s.start, s.end, s.label) for n, d in enumerate(lettertag.read(path)) for s in d.spans
    }
    spans = ((n, s) for n, document in enumerate(tagged) for s in document.spans)
    found = {(n, s.start, s.end, COMMON[s.label]) for n, s in spans if s.label in COMMON}
    assert 200 * len(gold & found) / (len(gold) + len(found)) > 74.4  # It was measured at 75.0.


def test_en_pos_tags_the_web_treebank(shared):
    gold = list(lettertag.read(shared / "corpora/ud-en-ewt/test.conllu.gz"))
    predicted = lettertag.load("en-pos", threads=1).tag_many(gold)
    assert 100 * lettertag.evaluate(gold, predicted).accuracy > 96.2  # The card has 96.45.


@pytest.mark.parametrize(
    ("file", "floor"),
    [
        ("uner-de-pud/test.iob2.gz", 78.1),
        ("uner-sv-pud/test.iob2.gz", 83.9),
        ("conll2002-es/test.txt.gz", 76.8),
    ],
)
def test_multi_ner_finds_names_in_corpora_that_it_did_not_learn_from(shared, file, floor):
    gold = list(lettertag.read(shared / "corpora" / file, keep=["PER", "ORG", "LOC"]))
    predicted = lettertag.load("multi-ner", threads=1).tag_many(gold)
    assert 100 * lettertag.evaluate(gold, predicted, quiet=True).f1 > floor


def test_en_bio_finds_chemicals_and_diseases(shared):
    names = {"Chemical": "CHEMICAL", "Disease": "DISEASE"}
    path = shared / "corpora/bc5cdr/test.tsv.gz"
    gold = list(lettertag.read(path, rename=names))
    scores = lettertag.evaluate(
        gold, lettertag.load("en-bio", threads=1).tag_many(gold), quiet=True
    )
    own = [scores.per_label[name] for name in names.values()]
    assert 200 * sum(c.correct for c in own) / sum(c.gold + c.predicted for c in own) > 87.1
