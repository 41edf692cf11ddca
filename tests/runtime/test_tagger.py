import itertools
import multiprocessing
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pytest
from msgspec.structs import replace

import lettertag
from lettertag import Document, LettertagError, Tagger
from lettertag.runtime import batching
from lettertag.runtime.decoding import decoder
from lettertag.runtime.decoding.decoder import Network
from lettertag.runtime.model import Model
from lettertag.runtime.options import Options
from lettertag.text import schemes

SENTENCE = "Ada Lovelace wrote to Charles Babbage from London."


@pytest.fixture(scope="module")
def texts(example):
    """Documents of known and new words."""
    rng, known = random.Random(0), [document.text for document in lettertag.read(example)]

    def sentence():
        words = rng.choice(known).split()
        words[rng.randrange(len(words))] = "".join(rng.choices("KZaeiou7é", k=rng.randint(1, 50)))
        return " ".join(words)

    return ["", *(" ".join(sentence() for _ in range(rng.randint(1, 9))) for _ in range(60))]


def test_the_model_has_learned(model):
    document = lettertag.load(model).tag("Maria Lindqvist wrote to Harbour Bank from Oslo.")
    found = [(s.start, s.end, s.text, s.label) for s in document.spans]
    expected = [
        (0, 15, "Maria Lindqvist", "PER"),
        (25, 37, "Harbour Bank", "ORG"),
        (43, 47, "Oslo", "LOC"),
    ]
    assert found == expected
    assert document.sentences[0].tags[:3] == ["B-PER", "I-PER", "O"]
    assert all(0.5 < span.score <= 1 for span in document.spans)


@pytest.mark.parametrize("int8", [True, False])
def test_the_same_answer_alone_batched_reordered_and_threaded(model, texts, int8, monkeypatch):
    alone = [lettertag.load(model, int8=int8).tag(text) for text in texts[:5]]
    tagger = lettertag.load(model, int8=int8)
    alone += [tagger.tag(text) for text in texts[5:]]
    assert list(lettertag.load(model, int8=int8).tag_many(texts[::-1])) == alone[::-1]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lettertag.load(model, int8=int8).tag, texts)) == alone
    monkeypatch.setattr(decoder, "BLOCK_WORDS", 25)  # So that documents span several blocks.
    assert list(lettertag.load(model, int8=int8, threads=3).tag_many(texts)) == alone


def test_plain_python_gives_the_compiled_answer(model, texts):
    slow, quick = lettertag.load(model, jit=False), lettertag.load(model)
    assert list(slow.tag_many(texts[:6])) == list(quick.tag_many(texts[:6]))


def test_tag_words_treats_each_sentence_as_a_document(model, texts):
    tagger = lettertag.load(model)
    sentences = [[], [""], *(text.split() for text in texts)]
    expected = [tagger.tag(Document.from_words([words])).sentences[0].tags for words in sentences]
    assert tagger.tag_words(sentences) == expected


def test_a_stored_word_has_the_vector_that_the_encoder_gives(model):
    opened, words = Model(model), ["Oslo", "wrote", "."]
    table = opened.tables.encoded
    alone = np.vstack([opened.word_features([word], "encoded") for word in words])
    np.testing.assert_array_equal(table.rounded(alone), table.rows[table.index.find(words)])


def scripted(model, scores_of, min_score=0.0, **changes):
    """A tagger for one label, X, whose scores for each word are given."""
    states = ["O", "B-X", "S-X", "I-X", "E-X"]
    config = replace(Model(model).config, states=states, **changes)
    network = Network(
        lambda words: np.array([scores_of(word) for word in words], np.float32),
        lambda vectors, word_ids, _: vectors[word_ids],
        np.zeros((6, 6)),
    )
    return Tagger(config, network, Options(min_score=min_score))


def test_context_settles_a_doubtful_mention(model):
    scores = {"Kiel": [0, -9, 9, -9, -9], "KIEL": [1, -9, 0, -9, -9], "kiel": [1, -9, 0, -9, -9]}
    document = Document.from_words([["KIEL"], ["kiel"], ["Kiel"]])
    with_vote = scripted(model, scores.get).tag(document)
    assert [span.text for span in with_vote.spans] == ["KIEL", "Kiel"]
    # One other mention, sure of X, adds half the weight.
    assert with_vote.spans[0].score == pytest.approx(1 / (1 + np.exp(1 - 3.5 / 2)), abs=1e-3)
    without = scripted(model, scores.get, context_weight=0).tag(document)
    assert [span.text for span in without.spans] == ["Kiel"]


def test_spans_are_those_of_conlleval_even_in_illegal_sequences(model):
    tagger = scripted(model, lambda word: np.eye(5)[int(word)] * 20, context_weight=0)
    sentences = [list(map(str, states)) for states in itertools.product(range(5), repeat=3)]
    document = tagger.tag(Document.from_words(sentences))
    tags = [[tagger.config.states[int(word)] for word in words] for words in sentences]
    expected = Document.from_words(sentences, tags)
    assert document.sentences == expected.sentences
    assert [replace(span, score=None) for span in document.spans] == expected.spans


def test_scores_are_calibrated_and_a_threshold_drops_the_tags_too(model):
    def scores_of(word):
        return [0, -30, float(word), -30, -30]

    sentence, changes = ["1", "4"], {"calibration": (0.5, -1.0)}
    spans = scripted(model, scores_of, **changes).tag(Document.from_words([sentence])).spans
    assert [s.score for s in spans] == pytest.approx(1 / (1 + np.exp([0.5, -1])), abs=1e-4)
    strict = scripted(model, scores_of, min_score=0.5, **changes)
    assert strict.tag(Document.from_words([sentence])).spans == spans[1:]
    assert strict.tag_words([sentence]) == [["O", "B-X"]]


def test_windows_keep_every_word_of_a_huge_sentence_once(model):
    tagger = scripted(model, lambda word: np.eye(5)[int(word)] * 20)
    words = ["0", "1", "3", "4", "2", "0", "0"] * 1000
    expected = schemes.as_bio([tagger.config.states[int(word)] for word in words])
    assert len(words) > 3 * batching.WINDOW_WORDS
    assert tagger.tag_words([["2"], words, []]) == [["B-X"], expected, []]
    assert len(tagger.tag(Document.from_words([words, ["2"]])).spans) == 2001


def test_awkward_text_keeps_its_offsets(model):
    text = f"\ud800 \0 😀 {'x' * 200_000} \x1b[31m שלום {SENTENCE}"
    document = lettertag.load(model).tag(text)
    assert document.text == text
    assert all(text[span.start : span.end] == span.text for span in document.spans)
    assert document.spans[-1].text == "London"


def test_labels_of_a_document_are_ignored_and_untouched(model):
    words = [["We", "sailed", "from", "London"]]
    gold = Document.from_words(words, [["B-X", "O", "O", "O"]])
    tagger = lettertag.load(model)
    assert tagger.tag(gold) == tagger.tag(Document.from_words(words))
    assert [span.label for span in gold.spans] == ["X"]


def test_text_that_has_no_words_yet_is_split(model, file):
    tagger, path = lettertag.load(model), file("a.txt", SENTENCE)
    given = [
        Document(SENTENCE, []),
        *lettertag.read(path),
        *lettertag.read(path, ignore_labels=True),
    ]
    assert tagger.tag(SENTENCE).spans
    assert list(tagger.tag_many(given)) == [tagger.tag(SENTENCE)] * 3


@pytest.mark.parametrize("dtype", [object, "str", "string"])
def test_a_column_with_empty_cells_is_tagged_and_a_table_refused(model, dtype):
    tagger = lettertag.load(model)
    table = pandas.DataFrame({"text": pandas.Series([None, SENTENCE, float("nan")], dtype=dtype)})
    assert list(tagger.tag_many(table["text"])) == list(map(tagger.tag, ["", SENTENCE, ""]))
    for whole in table, table.to_dict():
        with pytest.raises(LettertagError, match="one column"):
            tagger.tag_many(whole)


@pytest.mark.parametrize("bad", [12, "a" * 10_000_001], ids=["number", "too long"])
def test_a_bad_item_is_named_by_its_place(model, bad):
    with pytest.raises(LettertagError, match="Item 2, counting from 0"):
        list(lettertag.load(model).tag_many(["a", None, bad]))


def test_tag_many_is_lazy(model):
    endless = lettertag.load(model, threads=2).tag_many(itertools.repeat(SENTENCE))
    assert next(endless).text == SENTENCE


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_tagger_works_in_a_pool_of_processes(texts, method):
    tagger = lettertag.load(min_score=0.3)
    expected = list(tagger.tag_many(texts))
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(tagger.tag, texts, chunksize=31).get(120) == expected


def test_a_notebook_shows_markup_as_text():
    shown = Document.from_words([["<b>", "$x$"]], [["B-<i>", "O"]])._repr_html_()
    assert re.sub(r"</?(div|span|mark|small)[^>]*>", "", shown) == "&lt;b&gt; &lt;i&gt; $x$"


@pytest.mark.parametrize(
    "misuse",
    [
        lambda tagger: tagger.tag(None),
        lambda tagger: tagger.tag_many("one text"),
        lambda tagger: tagger.tag_words(["not", "nested"]),
        lambda tagger: tagger.tag_words([["a", 1]]),
    ],
)
def test_misuse_is_explained(model, misuse):
    with pytest.raises(LettertagError):
        misuse(lettertag.load(model))


def test_tagging_and_scoring_never_import_torch(model, example):
    program = f"""
import sys, lettertag, lettertag.cli
tagger, gold = lettertag.load({str(model)!r}), lettertag.read({str(example)!r})
assert lettertag.evaluate(gold, tagger.tag_many(gold)).f1 > 0.5
try:
    lettertag.cli.main(["--help"])
except SystemExit:
    heavy = {{"torch", "spacy", "onnx", "onnxruntime", "safetensors", "matplotlib"}}
    assert not heavy & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
