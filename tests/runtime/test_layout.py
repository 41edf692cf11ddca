"""Layout changes no answer, by any road into the tagger."""

import json
import pickle
import textwrap
import unicodedata
from collections import Counter

import numpy as np
import pytest
import spacy

import lettertag
from lettertag import Document, Span
from lettertag.training.data.examples import Examples
from lettertag.training.recipe import Recipe, resolve

CLEAN = "Ada Lovelace of AT&T met José Muñoz at Deutsche Bank in New York on Monday."
PAGE = (
    "<style>p{}</style><p>Ada <b>Love</b>lace of AT&amp;T met Jos&eacute;\n Mu&#241;oz at "
    '<a href="/Oslo">Deutsche</a> Bank in New&nbsp;York on Monday.</p><!-- Paris -->'
)
LAID_OUT = [
    textwrap.fill(CLEAN, 28),
    textwrap.indent(textwrap.fill(CLEAN, 28), ">> "),
    "Ada Lovelace of AT&amp;T met José Mu-\r\nñoz at Deutsche Bank in New\r\nYork on Monday.",
    unicodedata.normalize("NFD", CLEAN),
]


@pytest.fixture(scope="module")
def tagger():
    return lettertag.load()


def answer(document):
    assert all(document.text[span.start : span.end] == span.text for span in document.spans)
    sentences = [(sentence.spellings, sentence.tags) for sentence in document.sentences]
    return sentences, [(span.label, span.score) for span in document.spans]


def test_the_answer_is_that_of_the_clean_text_alone_and_in_a_batch(tagger):
    expected = answer(tagger.tag(CLEAN))
    assert len(expected[1]) > 4
    texts = [*LAID_OUT, CLEAN, Document(PAGE, file="a.html")]
    for text, document in zip(texts, tagger.tag_many(texts), strict=True):
        assert answer(document) == answer(tagger.tag(text)) == expected
        assert answer(tagger.tag(document)) == expected
        assert answer(tagger.tag(pickle.loads(pickle.dumps(document)))) == expected


def test_html_offsets_count_the_page(tagger):
    document = pickle.loads(pickle.dumps(lettertag.load(markup="html"))).tag(PAGE)
    assert answer(document) == answer(tagger.tag(CLEAN))
    assert [span.text for span in document.spans[:2]] == ["Ada <b>Love</b>lace", "AT&amp;T"]


def test_plain_tags_skip_mark_up():
    tagger = lettertag.load("en-pos", markup="html")
    assert answer(tagger.tag(PAGE)) == answer(tagger.tag(CLEAN))


def test_split_words_may_have_decomposed_accents(tagger):
    words = CLEAN.split()
    decomposed = [unicodedata.normalize("NFD", word) for word in words]
    assert tagger.tag_words([decomposed]) == tagger.tag_words([words])
    found, expected = tagger.tag_many(Document.from_words([own]) for own in (decomposed, words))
    assert answer(found) == answer(expected)
    assert found.sentences[0].words == decomposed


def test_training_sees_labelled_text_as_it_is_shown():
    def examples(text, name):
        start = text.index(name)
        return Examples(
            [Document(text, spans=[Span(start, start + len(name), name, "P")])], Recipe()
        )

    found, expected = examples(LAID_OUT[2], "José Mu-\r\nñoz"), examples(CLEAN, "José Muñoz")
    assert found.words == expected.words
    assert [s.tolist() for s in found.sentences] == [s.tolist() for s in expected.sentences]


def labels_in(out):
    return [[span["label"] for span in json.loads(line)["spans"]] for line in out.splitlines()]


def test_the_command_takes_the_options(cli, file, tagger):
    expected = [span.label for span in tagger.tag(CLEAN).spans]
    assert labels_in(cli("tag", "--text", PAGE, "--markup", "html")[1]) == [expected]
    out = cli("tag", "--text", "Ada\nLovelace", "--wrapped")[1]
    assert json.loads(out)["spans"][0]["text"] == "Ada\nLovelace"
    assert "Muñoz\t" in cli("tag", file("a.txt", LAID_OUT[2]), "--to", "conll")[1]
    words = file("a.conll", "Ada B-PER\nwrote O\n\nOslo B-LOC\n")
    for command in ("tag", "evaluate"):
        status, _, err = cli(command, words, "--model", "en-ner", "--no-wrapped")
        assert (status, "--no-wrapped would do nothing" in err) == (2, True)


def test_html_files_are_read_as_pages_in_folders_too(cli, file, tagger, tmp_path):
    expected = [span.label for span in tagger.tag(CLEAN).spans]
    page = file("a.html", PAGE)
    file("b.HTM", "<p>one,two</p>\n<p>three,four</p>\n" + PAGE)
    status, out, err = cli("tag", tmp_path)
    assert (status, "as HTML" in err) == (0, True)
    first, second = labels_in(out)
    assert first == expected == second[-len(expected) :]
    assert json.loads(out.splitlines()[0])["text"] == PAGE
    assert json.loads(cli("tag", page, "--to", "tokens")[1])["tokens"][:2] == ["Ada", "Lovelace"]
    assert "<" in cli("tag", page, "--to", "tokens", "--markup", "none")[1]


def test_the_spacy_component_reads_layout(tagger):
    nlp, expected = spacy.blank("en"), [span.label for span in tagger.tag(CLEAN).spans]
    nlp.add_pipe("lettertag")
    assert [[e.label_ for e in doc.ents] for doc in nlp.pipe(LAID_OUT)] == [expected] * 4
    nlp = spacy.blank("en")
    nlp.add_pipe("lettertag", config={"markup": "html"})
    nlp.add_pipe("lettertag", "tags", config={"model": "en-pos", "markup": "html"})
    doc = nlp("<i> Ada </i>\n<b> Lovelace </b> lived in London.")
    assert [e.text for e in doc.ents] == ["Ada </i>\n<b> Lovelace", "London"]
    assert doc.ents[0]._.lettertag_score > 0.5
    assert [t.text for t in doc if t.pos_] == ["Ada", "Lovelace", "lived", "in", "London", "."]


def test_training_runs_together_only_sentences_with_no_stop_in_one_document():
    words = [["Thanks", "Ada"], ["Bram", "left", "."], ["Bye"]]
    tags = [["O", "B-P"], ["B-P", "O", "O"], ["O"]]

    def lengths(rate):
        recipe = resolve("fast", {"run_on_rate": rate, "batch_size": 100})
        examples = Examples([Document.from_words(words, tags)] * 20, recipe)
        batches = examples.batches(np.random.default_rng(0))
        return Counter(len(sentence) for batch in batches for sentence in batch)

    assert lengths(0) == {1: 20, 2: 20, 3: 20}
    found = lengths(0.5)
    assert 0 < (n_joined := found[5]) < 20
    assert found == {1: 20, 2: 20 - n_joined, 3: 20 - n_joined, 5: n_joined}


@pytest.mark.parametrize("command", ["tag", "suggest"])
@pytest.mark.parametrize(
    ("name", "markup", "said"),
    [("a.html", "none", "plain text"), ("a.txt", "html", "HTML"), ("a.txt", "auto", "plain text")],
)
def test_the_log_says_how_a_file_is_really_read(cli, file, command, name, markup, said):
    status, _, err = cli(command, path := file(name, PAGE), "--markup", markup)
    assert status == 0
    assert f"Reading {path} as {said}:" in err
