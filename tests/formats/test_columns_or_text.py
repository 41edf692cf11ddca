"""Telling columns from text, and reading them for tagging."""

import os
import threading

import pytest

from lettertag import Document, read, write
from lettertag.formats import Corpus, ReadOptions

TEXTS = [
    "ADA KING\nBO LUND\nCY MOSS\nDI PARK\n",
    "ADA KING\nBO KING\nCY KING\nDI KING\n\nED MOSS\nFLO MOSS\nGUS MOSS\nHAL MOSS\n",
    "Ada\nBo\nCy\n\nDi\nEd\nFlo\n",
    "1\tAda King wrote to Bo.\n2\tCy lives in Oslo.\n3\tDi left.\n",
    "1\tAda King\n2\tBo Lund\n3\tCy Moss\n",
    "1\tOslo\tNorway\n2\tLima\tPeru\n3\tRome\tItaly\n",
    "Ada King\tOslo\nBo Lund\tOslo\nCy Moss\tLima\n",
    "The ferry was late again\tNEG\nWe loved the view from Oslo\tPOS\n",
    "1 cup flour\n2 cups milk\n3 large eggs\n\n1 pinch salt\n2 tbsp oil\n",
    "Austin TX\nDallas TX\nGary IN\n\nSalem OR\nBend OR\nLaurel MD\n",
    "12 Elm Street\nDover DE 19901\n\n4 Oak Road\nSalem OR 97301\n",
    "10:01 ada login OK\n10:02 bo login FAILED\n\n10:03 cy logout OK\n10:04 di login OK\n" * 12,
    "Take I-95\nThen I-80\nGate B-12\n",
    "I sent an E-MAIL\n",
    "Take B-COMPLEX each day\n",
    "Rios O rio nasce aqui\nClima O tempo muda\nFauna O lobo vive na serra alta\n",
    "Send e-mail\nRead e-book\n",
    "Ada O\nBo AB\nCy A\nDi B\n",
    "Elizabeth I\nCharles I\n",
    "Ada M\nBo S\nCy L\n",
]
COLUMNS = [
    "Oslo B-LOC\n",
    "I ?\ntook ?\nthe ?\naspirin B-DRUG\nand ?\nslept ?\n",
    "ada B-name\nleft O\n",
    "Ada NNP\nleft VBD\n",
    "Der\tART\nHund\tNN\nbellt\tVVFIN\n.\t$.\n",
    "He\tc\ngo\ti\nhome\tc\n.\tc\n",
    "Ada PERSON\nleft O\nus O\n",
    "Ada\nleft\nus\n.\n\nBo\ncame\n.\n",
    "青 B\n砚 E\n来 S\n",
    "1\tAda\tB-PER\tO\n2\tleft\tO\tO\n",
]


@pytest.mark.parametrize("name", ["a.txt", "a"])
@pytest.mark.parametrize("text", TEXTS)
def test_text_is_not_taken_for_columns(file, name, text):
    assert read(file(name, text), ignore_labels=True).format != "conll"


@pytest.mark.parametrize("text", COLUMNS)
def test_columns_are_found_on_evidence(file, text):
    assert read(file("a.txt", text)).format == "conll"


def test_a_ragged_row_is_tagged_and_named(file):
    path = file("a.conll", "in O\nNew York B-LOC\nlost\nus O\n\nSee Ada King\nnow O\nor O\n")
    corpus = read(path, ignore_labels=True)
    words = [sentence.words for document in corpus for sentence in document.sentences]
    assert words == [["in", "New York", "lost", "us"], ["See Ada King", "now", "or"]]
    assert "line 6" in "".join(corpus.notes.lines(5))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_sentence_from_a_pipe_does_not_wait_for_the_next(tmp_path):
    os.mkfifo(path := tmp_path / "a.conll")
    is_answered, outcomes = threading.Event(), []

    def feed():
        with path.open("wb", buffering=0) as pipe:
            pipe.write(b"Ada O\nleft O\n\nBo O\n")
            outcomes.append(is_answered.wait(20))

    (feeder := threading.Thread(target=feed)).start()
    documents = iter(Corpus(path, ReadOptions(ignore_labels=True, mark_bad=True)))
    assert next(documents).text == "Ada left"
    is_answered.set()
    assert [document.text for document in documents] == ["Bo"]
    feeder.join()
    assert outcomes == [True]


def conllu(upos, key):
    rows = [("Ada", f"{key}=B-PER|SpaceAfter=No"), ("!", f"{key}=O")]
    lines = (f"{n}\t{w}\t_\t{upos}" + "\t_" * 5 + f"\t{m}\n" for n, (w, m) in enumerate(rows, 1))
    return "".join(lines)


@pytest.mark.parametrize("key", ["NE", "NER", "ner", "name"])
def test_entities_in_conllu_are_found_under_any_usual_key(file, key):
    def labels(corpus):
        return [span.label for document in corpus for span in document.spans]

    assert labels(read(file("a.conllu", conllu("_", key)))) == ["PER"]
    both = file("b.conllu", conllu("X", key))
    assert labels(read(both, tag_column="NER")) == ["PER"]
    assert labels(corpus := read(both)) == []
    assert f"--tag-column {key}" in "".join(corpus.notes.lines(1))


def test_spacy_finds_the_entities_in_our_conllu(tmp_path):
    converters = pytest.importorskip("spacy.training.converters")
    document = Document.from_words([["Ada", "King", "left"]], [["B-PER", "I-PER", "O"]])
    write([document], path := tmp_path / "a.conllu")
    (converted,) = converters.conllu_to_docs(path.read_text(), no_print=True)
    assert [(entity.text, entity.label_) for entity in converted.ents] == [("Ada King", "PER")]


def test_predicted_entities_stand_where_spacy_looks_and_stay_a_models(cli, file, model, tmp_path):
    path = file("a.conllu", conllu("X", "Other"))
    assert cli("tag", path, "--model", model, "--output", out := tmp_path / "b.conllu")[0] == 0
    assert out.read_text().count("|NE=") == out.read_text().count("|Predicted=") == 2
    for options in ({}, {"tag_column": "NE"}):
        assert [document.annotation.author for document in read(out, **options)] == ["model"]
