import gzip

import numpy as np
import pytest
import safetensors.numpy
import spacy
import transformers

import lettertag
from lettertag import LettertagError
from lettertag.runtime.words.vectors import WordIndex
from lettertag.training.vectors.compression import narrowed, quantise
from lettertag.training.vectors.files import read_vectors
from lettertag.training.vectors.sources import (
    MULTILINGUAL,
    language_code,
    language_sources,
    vector_sources,
)

WORDS = ["the", ". . .", "Köln", "route 66", "number"]
MATRIX = np.arange(15, dtype=np.float32).reshape(5, 3) / 8 - 1
GLOVE = "".join(f"{w} {' '.join(map(str, row))}\n" for w, row in zip(WORDS, MATRIX, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        "5 3\n" + GLOVE.replace("\n", " \n"),
        "\ufeff" + GLOVE.replace("\n", "\r\n") + "\r\n",
        gzip.compress(GLOVE.encode(), mtime=0),
    ],
)
def test_text_files(file, content):
    words, rows, matrix, *_ = read_vectors(file("v", content), 100, ())
    assert words == WORDS
    np.testing.assert_array_equal(matrix[rows], MATRIX)


@pytest.mark.parametrize("ending", [b"\n", b""])
def test_word2vec_binary(file, ending):
    keys = [word.replace(" ", "_") for word in WORDS]
    body = b"".join(
        k.encode() + b" " + v.tobytes() + ending for k, v in zip(keys, MATRIX, strict=True)
    )
    words, _, matrix, *_ = read_vectors(file("v", b"5 3\n" + body), 100, ())
    assert words == keys
    np.testing.assert_array_equal(matrix, MATRIX)
    with pytest.raises(LettertagError, match="promises 5"):
        read_vectors(file("v", b"5 3\n" + body[:-5]), 100, ())


@pytest.mark.parametrize("row", ["x 1 2", "x 1 oops 3", "x 1 nan 3", "x 0.5 1 2 3", "x"])
def test_a_bad_row_is_named_by_line(file, row):
    with pytest.raises(LettertagError, match="line 7"):
        read_vectors(file("v", f"6 3\n{GLOVE}{row}\n"), 100, ())


def test_past_the_limit_only_training_words_are_kept(file):
    assert read_vectors(file("v", GLOVE), 1, {"köln"}).words == ["the", "Köln"]


def test_a_spacy_folder_with_a_word_that_is_one_of_its_symbols(tmp_path):
    nlp = spacy.blank("en")
    for word, vector in zip(WORDS, MATRIX, strict=True):
        nlp.vocab.set_vector(word, vector)
    nlp.to_disk(tmp_path)
    words, rows, matrix, *_ = read_vectors(tmp_path, 100, ())
    np.testing.assert_array_equal(matrix[rows[[words.index(word) for word in WORDS]]], MATRIX)


def test_the_limit_keeps_a_spacy_models_first_words_whatever_their_rows(tmp_path):
    nlp = spacy.blank("en")
    nlp.vocab.vectors = spacy.vectors.Vectors(strings=nlp.vocab.strings, data=MATRIX.copy())
    for number, word in enumerate(WORDS):
        nlp.vocab.vectors.add(nlp.vocab.strings.add(word), row=len(WORDS) - 1 - number)
    nlp.to_disk(tmp_path)
    words, rows, matrix, *_ = read_vectors(tmp_path, 2, ())
    assert words == WORDS[:2]
    np.testing.assert_array_equal(matrix[rows], MATRIX[::-1][:2])


@pytest.mark.parametrize(("bits", "width", "error"), [(4, 51, 0.12), (4, 50, 0.12), (8, 50, 0.01)])
def test_quantised_vectors_stay_close(bits, width, error):
    matrix = np.random.default_rng(0).normal(3, 2, (200, width)).astype(np.float32)
    restored = quantise(matrix, bits).take(np.arange(-1, 201))
    assert not restored[:2].any()
    assert (restored[2:] - matrix).std() < error * 2


def test_case_fallback():
    index, words = WordIndex.build(["us", "Oslo", "oslo", "US"]), ["US", "OSLO", "Us", "\ud800"]
    assert index.find(words).tolist() == [3, -1, -1, -1]
    assert index.find(words, "lower").tolist() == [3, 2, 0, -1]
    assert index.find(words, "any").tolist() == [3, 1, 0, -1]


def test_narrowing_keeps_the_directions_that_vary():
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(300, 3)) @ rng.normal(size=(3, 20))).astype(np.float32)
    narrow = narrowed(matrix, 3)
    np.testing.assert_allclose(narrow @ narrow.T, matrix @ matrix.T, atol=1e-2)


def test_word_pieces_beside_a_file_of_words(train_small, tmp_path, file, encoder):
    exact = {"vector_bits": 8, "standardise_vectors": False, "epochs": 1}
    tagger = train_small(tmp_path / "m", vectors=[encoder, file("v", GLOVE)], settings=exact)
    whole, pieces = tagger.model.vectors.tables
    np.testing.assert_allclose(whole.look_up(["Köln"], "any"), MATRIX[2:3], atol=0.01)
    weights = safetensors.numpy.load_file(encoder / "model.safetensors")
    table = weights["embeddings.word_embeddings.weight"]
    split = transformers.AutoTokenizer.from_pretrained(encoder)
    words = ["Oslo", "Zebra", "日本", "a b"]
    means = [table[split.encode(word, add_special_tokens=False)].mean(axis=0) for word in words]
    found = pieces.look_up(["", *words, "\ud800"], "any")
    np.testing.assert_allclose(found[1:-1], means, atol=1e-3)
    texts = ["Zebra met Qux in Oslo.", "\ud800 \0 日本"]
    assert list(tagger.tag_many(texts)) == [lettertag.load(tmp_path / "m").tag(t) for t in texts]


def test_what_vectors_and_lang_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    assert vector_sources(None) is None
    assert vector_sources("NONE") == []
    assert vector_sources("owner/name") == ["owner/name"]
    assert language_sources(language_code("en-GB")) == []
    assert language_sources(language_code("pl_PL")) == [MULTILINGUAL]
    for mistyped in ("data/glove", "other/glove.txt", "glove", "../a/b"):
        with pytest.raises(LettertagError, match="There are no vectors"):
            vector_sources(mistyped)
    with pytest.raises(LettertagError, match="a code such as de"):
        language_code("German")
