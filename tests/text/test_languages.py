import gzip
import json

import pytest

import lettertag
from lettertag import Document
from lettertag.runtime import bulk
from lettertag.text.languages import is_foreign, languages_of

GERMAN = "Die Lieferung von Herrn Weber ist nicht mit der Post gekommen, und er hat sich beschwert."


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (GERMAN, True),
        ("Le colis de la cliente est arrivé dans une ville du nord.", True),
        ("他昨天在上海见到了老朋友。", True),
        ("Посылка пришла вчера вечером.", True),
        ("Ludwig van der Rohe, Juan de la Cruz, Otto von Habsburg", False),
        ("She sang La vie en rose and Non, je ne regrette rien at the end of it.", False),
        ("x = a + b; y = e * o; i = u", False),
        ("北京 is the capital, and 上海 is the largest of the cities.", False),
        ("", False),
    ],
)
def test_what_is_plainly_not_english(text, verdict):
    assert is_foreign(text, ["English"]) is verdict


def test_real_news(shared):
    def lines(code):
        with gzip.open(shared / f"corpora/raw-ntrex/{code}.txt.gz", "rt", encoding="utf-8") as file:
            return file.read().splitlines()[:300]

    for code, language in {"en": "English", "de": "German", "pt": "Portuguese"}.items():
        assert languages_of(map(Document, lines(code))) == [language]
        assert not any(is_foreign(line, [language]) for line in lines(code))
        assert any(is_foreign(line, [language]) for line in lines("fi")[:32])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_is_said_once_whatever_the_number_of_workers(cli, model, file, monkeypatch):
    monkeypatch.setattr(bulk, "_GROUP_CHARS", 200)
    path = file("a.jsonl", f"{json.dumps({'text': GERMAN})}\n" * 30)
    status, _, said = cli("tag", path, "--model", model, "--threads", 2)
    assert (status, said.count("a.jsonl, line 1 is not in the model's language (English)")) == (
        0,
        1,
    )
    assert said.count("language") == 1


@pytest.mark.parametrize(
    ("model", "text", "said"),
    [
        ("en-ner", GERMAN, ["language", "multi-ner"]),
        ("en-ner", "Посылка не пришла вчера, и он был в ярости.", ["language", "multi-ner"]),
        (
            "en-ner",
            "Paczka nie dotarła do domu, ale jest to dla niego żart.",
            ["language"],
        ),
        ("en-ner", "他昨天在上海见到了老朋友。", ["language"]),
        ("en-pos", GERMAN, ["language"]),
        ("multi-ner", GERMAN, []),
    ],
)
def test_the_default_model_points_to_one_that_knows_the_language(caplog, model, text, said):
    lettertag.load(model).tag(text)
    assert [word for word in ("language", "multi-ner") if word in caplog.text] == said


def test_a_model_knows_the_language_it_was_trained_on(train_small, tmp_path, caplog):
    words = GERMAN.split()
    data = [([*words, str(n)], ["B-X", *["O"] * len(words)]) for n in range(20)]
    train_small(tmp_path / "m", data, {"epochs": 1})
    tagger = lettertag.load(tmp_path / "m")
    tagger.tag(GERMAN)
    assert "language" not in caplog.text
    tagger.tag("The parcel that was sent to her has not come, and she is cross.")
    assert "(German)" in caplog.text
