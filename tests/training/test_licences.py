import json
import shutil

import numpy as np
import pytest
import spacy
from huggingface_hub import ModelCard

import lettertag

DATA = [(["Ada", "left", "Oslo"], ["B-PERSON", "O", "B-GPE"])] * 3


def card_of(folder, **options):
    options = {"settings": {"epochs": 1, "table_words": 50}, "quiet": True} | options
    lettertag.train(DATA, output=folder, **options)
    return ModelCard.load(folder / "README.md")


def test_the_built_in_models_licence_passes_down_the_line(tmp_path):
    for card in card_of(tmp_path / "a"), card_of(tmp_path / "b", from_model=tmp_path / "a"):
        assert card.data.license == "cc-by-sa-4.0"
        assert "- en-ner: cc-by-sa-4.0" in card.text
        assert "- google-bert/bert-base-uncased: apache-2.0" in card.text


def test_no_licence_is_made_up(model):
    assert ModelCard.load(model / "README.md").data.license is None


@pytest.mark.parametrize(("stated", "passed_on"), [("GNU GPL 3.0", "gpl-3.0"), ("MIT", None)])
def test_those_of_vectors_are_read_where_they_are_stated(tmp_path, encoder, stated, passed_on):
    nlp = spacy.blank("en")
    nlp.vocab.set_vector("left", np.ones(2))
    nlp.to_disk(words := tmp_path / "words")
    (words / "meta.json").write_text(json.dumps({"license": stated}))
    pieces = shutil.copytree(encoder, tmp_path / "pieces")
    (pieces / "README.md").write_bytes(b"---\r\nlanguage: en\r\nlicense: apache-2.0\r\n---\r\n")
    card = card_of(tmp_path / "m", vectors=[words, pieces])
    assert card.data.license == passed_on
    assert f"- words: {passed_on or 'mit'}\n- pieces: apache-2.0" in card.text
