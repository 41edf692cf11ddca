import pytest

from lettertag import Document
from lettertag.text.annotation import TextSpans
from lettertag.text.convention_learning import learn_conventions
from lettertag.text.spans import Mark
from lettertag.text.tokenizer import Tokenizer


def words_after(corpus, text):
    sentences = Tokenizer(learn_conventions(corpus)).split(text)
    return " ".join(word for sentence in sentences for word in sentence.words)


@pytest.mark.parametrize(
    ("sample", "text", "expected"),
    [
        ("a well-known name", "an Oslo-based firm", "an Oslo-based firm"),
        ("a well - known name", "an Oslo-based firm", "an Oslo - based firm"),
        ("it's Bo's and I don't mind", "Ann's isn't", "Ann's isn't"),
        ("it 's Bo 's and I do n't mind", "Ann’s isn't", "Ann ’s is n't"),
        ("dose 6 . 9 in Crohn ' s disease", "Bell's 1.5", "Bell ' s 1 . 5"),
        ("l' eau de la ville", "l'Europe", "l' Europe"),
        ("ask @ ada about #boats", "@bob #ferries", "@ bob #ferries"),
        ("see Abb. two . Then stop .", "Abb. three. Go", "Abb. three . Go"),
        ("他 在 2 0 0 8 年 来", "她1999年", "她 1 9 9 9 年"),
        ("他 住在 青砚镇 。", "她住在青砚镇边", "她 住在 青砚镇 边"),
    ],
)
def test_raw_text_is_split_as_the_corpus_was(sample, text, expected):
    assert words_after([Document.from_words([sample.split()] * 5)], text) == expected


def test_marks_are_shown_to_the_network_as_the_corpus_spells_them():
    corpus = Document.from_words([["``", "Bo", "'s", "-LRB-", "''"]])
    respellings = learn_conventions([corpus]).respellings
    assert [respellings[mark] for mark in "“”’("] == ["``", "''", "'", "-LRB-"]


@pytest.mark.parametrize(
    ("sample", "name", "text", "expected"),
    [
        ("près d'Orléans", "Orléans", "loin d'Arles", "loin d' Arles"),
        ("Ankara'da kaldı", "Ankara", "Bursa'ya", "Bursa ' ya"),
        ("take 20mcg now", "20", "5mcg", "5 mcg"),
        ("ask @ada now", "ada", "@bob", "@ bob"),
        ("pages 10-12", "10", "3-4", "3 - 4"),
    ],
)
def test_annotations_teach_where_to_cut(sample, name, text, expected):
    at = sample.index(name)
    spans = [Mark(((at, at + len(name)),), "X")]
    assert words_after([], text) != expected
    assert (
        words_after([Document(sample, annotation=TextSpans.of(sample, spans))] * 2, text)
        == expected
    )
