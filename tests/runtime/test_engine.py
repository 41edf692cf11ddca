"""The compiled parts of a network against the float32 graphs and the libraries."""

import random
import string
import subprocess
import sys

import numpy as np
import pytest
from tokenizers import Tokenizer

import lettertag
from lettertag.compiled import interpreted
from lettertag.runtime.decoding.decoder import Sentences
from lettertag.runtime.model import Model
from lettertag.runtime.network import lstm
from lettertag.runtime.words.pieces import for_tokenizer
from lettertag.runtime.words.vectors import WordIndex

ODD_WORDS = [
    "",
    " ",
    "x",
    "Zoë",
    "青砚",
    "a\0b",
    "\ud800",
    "[CLS]",
    "q" * 90,
    "İs",
    "A.-b_c",
    "a b",
]


def made_up(n, letters=string.ascii_letters + "aeiou" * 9 + "0123-'.#@[ "):
    rng = random.Random(0)
    return ["".join(rng.choices(letters, k=rng.randint(1, 14))) for _ in range(n)]


@pytest.fixture(scope="module", params=["en-ner", "format-1"])
def opened(request):
    saved = request.path.parent / "saved/format-1/model"  # Its widths fill no register.
    return Model(saved if request.param == "format-1" else request.param)


def test_the_compiled_word_encoder_agrees_with_the_graph(opened):
    words = ODD_WORDS + made_up(200)
    encode = opened.parts.word_encoder()
    found = encode(words)
    np.testing.assert_allclose(found, opened.word_features(words, "encoded"), atol=1e-4)
    np.testing.assert_array_equal(found[:30], np.vstack([encode([word]) for word in words[:30]]))
    with interpreted():
        np.testing.assert_allclose(encode(words[:8]), found[:8], atol=1e-5)


def test_the_int8_lstm_agrees_with_the_graph_in_any_stretches(opened, example, monkeypatch):
    word_lists = [s.words for document in lettertag.read(example) for s in document.sentences]
    distinct, ids, bounds = Sentences.of([[], *word_lists[:70], [], ["."], []])

    def scores(int8, n_bounds=None):
        network, some = opened.network(int8=int8), bounds[:n_bounds]
        found = network.score(network.encode_words(distinct), ids[: some[-1]], some)
        return found[:, : len(opened.config.states)]

    found, exact = scores(True), scores(False)
    assert (found - exact).std() < 0.01 * exact.std()
    assert np.abs(found - exact).max() < 0.25
    monkeypatch.setattr(lstm, "_STRETCH_WORDS", 20)
    np.testing.assert_array_equal(scores(True), found)
    with interpreted():
        distinct = distinct[: ids[: bounds[4]].max() + 1]
        np.testing.assert_array_equal(scores(True, 5), found[: bounds[4]])


@pytest.mark.parametrize(("name", "number"), [("en-ner", 1), ("multi-ner", 0), ("multi-ner", 1)])
def test_a_words_vector_is_the_mean_of_the_librarys_pieces(name, number):
    every_letter = [f"a{chr(code)}b" for code in (*range(0x540), *range(0x2000, 0x20B0))]
    accented = made_up(700, "aeinrstäéßčøÉ" * 3 + "аеинострЖЁ" * 2 + "«’–€²\u0301")
    table = Model(name).vectors.tables[number]
    words = ODD_WORDS + made_up(1000) + every_letter + accented
    library = Tokenizer.from_buffer(table.tokenizer.tobytes())
    rows = table.rows
    values = np.hstack([rows.codes >> 4, rows.codes & 15]) - 7.5
    for word, found in zip(for_tokenizer(words), table.look_up(words, "none"), strict=True):
        ids = library.encode(word, add_special_tokens=False).ids
        expected = (values[ids] * rows.row_scales[ids, None]).sum(axis=0) / max(len(ids), 1)
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("size", [1, 2, 3000])
def test_an_index_finds_what_a_dictionary_would(size):
    words = made_up(4000, "abAB")
    rows = {word: row for row, word in reversed(list(enumerate(words[:size])))}
    found = WordIndex.build(words[:size]).find(words, "any")
    expected = [rows.get(w, rows.get(w.title(), rows.get(w.lower(), -1))) for w in words]
    assert found.tolist() == expected


def test_a_second_process_compiles_nothing_and_loading_opens_every_kernel(model):
    lettertag.load(model), lettertag.load()
    program = f"""
import lettertag
from lettertag.compiled.llvm import cache, pipeline
pipeline.optimise = None
taggers = [lettertag.load(name, min_score=0.1) for name in ({str(model)!r}, "en-ner", "en-pos")]
cache.KernelCache.load_overload = None
texts = ["", "Oslo", "Dr. Ærø's café.\\n\\nIt is 青砚 in Oslo. Oslo!", "new " * 40_000]
for tagger in taggers:
    list(tagger.tag_many([*texts, lettertag.Document.from_words([["Oslo"], [], ["Oslo", "q7"]])]))
    tagger.tag_words([{ODD_WORDS!a}, []])
"""
    subprocess.run([sys.executable, "-X", "utf8", "-c", program], check=True)
