"""What a saved model holds of its training text, found by searching its bytes."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xxhash

import lettertag
from lettertag.runtime.folder import seal
from lettertag.runtime.model import Model

FORMAT_1 = Path(__file__).parents[1] / "runtime/saved/format-1/model"
ONCE = ["Quillfeather", "Zq4471093", "xanthomatosis", "砚青"]
TWICE = ["Vorbleck", "霁岚"]
PUBLIC = ["the", "wrote", "leukaemia", "gout", "eczema"]


def private_data(diagnosis="leukaemia"):
    rows = [["the", "clerk", "wrote", "to", "Oslo", "on", f"day{n}", "."] for n in range(12)]
    rows += [[*ONCE, "has", diagnosis], *([*TWICE, "Oslo", "wrote", end] for end in "!?")]
    return [(words, ["B-SITE" if word == "Oslo" else "O" for word in words]) for words in rows]


def as_text(word, folder):
    forms = [word.encode(), json.dumps(word)[1:-1].encode(), word.encode("utf-32-le")]
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return any(form in path.read_bytes() for path in paths for form in forms)


def as_hash(word, folder):
    number = xxhash.xxh3_64_intdigest(word.encode())
    forms = [number.to_bytes(8, "little"), str(number).encode()]
    return any(form in path.read_bytes() for path in folder.iterdir() for form in forms)


@pytest.fixture
def vectors(file):
    rows = np.random.default_rng(0).normal(size=(len(PUBLIC), 6))
    lines = (f"{word} {' '.join(map(str, row))}\n" for word, row in zip(PUBLIC, rows, strict=True))
    return file("vectors.txt", "".join(lines))


@pytest.fixture
def train(tmp_path, file):
    def run(name="m", diagnosis="leukaemia", settings=None, **options):
        data = private_data(diagnosis)
        lines = ("".join(map("{} {}\n".format, *sentence)) for sentence in data)
        path = file("Quillfeather.conll", "\n".join(lines))
        settings = {"epochs": 1, "table_words": 300} | (settings or {})
        options = {"settings": settings, "quiet": True, "threads": 1} | options
        return lettertag.train(path, path, output=tmp_path / name, **options).model

    return run


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"vectors": "none", "settings": {"min_word_count": 1, "case_noise": 0.5}},
        {"vectors": "file", "recipe": "xin-char-cnn", "settings": {"max_vectors": 2}},
        {"vectors": "file", "recipe": "rei-word"},
        {"from_model": FORMAT_1},
    ],
    ids=["built-in", "no vectors", "xin", "rei", "from"],
)
def test_no_word_is_saved_as_text_and_no_rare_one_as_a_hash(train, vectors, options):
    if options.get("vectors") == "file":
        options = options | {"vectors": vectors}
    folder = train(**options).folder
    assert [word for word in ONCE + TWICE if as_text(word, folder)] == []
    assert [word for word in ONCE if as_hash(word, folder)] == []


def test_nor_by_a_student_which_sees_its_text_several_times(tmp_path, encoder, file):
    data, raw = private_data(), file("raw.txt", "Hemmingsworth wrote to Oslo.")
    options = {"teacher": encoder, "teacher_epochs": 1, "vectors": "none", "quiet": True}
    lettertag.distill(
        data, data, texts=raw, output=tmp_path / "m", settings={"epochs": 1}, **options
    )
    for word in [*ONCE, "Hemmingsworth"]:
        assert not as_hash(word, tmp_path / "m")
        assert not as_text(word, tmp_path / "m") and not as_text(word, tmp_path / "m.teacher")
    assert as_hash("Vorbleck", tmp_path / "m")


@pytest.mark.parametrize("settings", [{"fine_tune": True}, {"max_vectors": 2, "min_word_count": 1}])
def test_the_rows_do_not_tell_which_public_word_was_seen_once(train, vectors, settings):
    one, other = (train(word, word, settings, vectors=vectors) for word in ("gout", "eczema"))

    def indexes(model):
        found = model.tables.encoded.index, model.vectors.tables[0].index
        return [(index.hashes.tolist(), index.rows.tolist()) for index in found]

    assert indexes(one) == indexes(other)
    assert one.vectors.words == other.vectors.words
    for word in PUBLIC[2:]:
        np.testing.assert_array_equal(
            *(model.vectors.tables[0].look_up([word], "none") for model in (one, other))
        )


def test_rows_are_in_the_order_of_their_hashes(model):
    opened = Model(model)
    for index in opened.tables.encoded.index, opened.vectors.tables[0].index:
        assert len(index.rows) > 50 and (np.diff(index.rows) == 1).all()


@pytest.mark.parametrize("min_word_count", [1, 2])
def test_a_format_1_models_rare_words_are_not_inherited(
    train, vectors, tmp_path, caplog, min_word_count
):
    """With a `min_word_count` of 1, nothing tells which of its words were seen twice."""
    as_format_1 = {"min_saved_count": 1, "save_vocabulary": True, "min_word_count": min_word_count}
    old = train("old", settings=as_format_1 | {"fine_tune": True}, vectors=vectors).folder
    config = json.loads((old / "config.json").read_bytes())
    config["conventions"] |= {"lexicon": [ONCE[-1], TWICE[-1]], "hashed_lexicon": []}
    (old / "config.json").write_text(json.dumps(config))
    (old / "manifest.json").write_text('{"format_version": 1, "xxh3_128": {}}')
    seal(old)
    data = [(["to", "Bergen"], ["O", "B-TOWN"])] * 2
    options = {"from_model": old, "settings": {"epochs": 0}, "quiet": True}
    new = lettertag.train(data, output=tmp_path / "new", **options).model
    assert [word for word in ONCE + TWICE if as_text(word, new.folder)] == []
    assert [word for word in ONCE if as_hash(word, new.folder)] == []
    assert as_hash("clerk", new.folder) == as_hash("Vorbleck", new.folder) == (min_word_count == 2)
    assert "out of the tokenizer's lexicon" in caplog.text
    table = new.vectors.tables[0]
    assert table.index.find(["leukaemia"]) == len(table.rows.learned) + PUBLIC.index("leukaemia")


def test_what_must_be_held_is_named_and_works(train_small, tmp_path, capfd):
    data = private_data() + [(["Blvrd.", "5", ".", "."], ["B-SITE", "O", "O", "O"])] * 2
    tagger = train_small(tmp_path / "m", data, dev=data, quiet=False)
    for said in capfd.readouterr().err, (tmp_path / "m/README.md").read_text():
        assert "abbreviations Blvrd." in said
        assert "hashes of words seen at least 2 times, in the tokenizer's lexicon (1)" in said
    assert tagger.tag("霁岚砚青").sentences[0].words == ["霁岚", "砚", "青"]

    stricter = {"min_saved_count": 3, "epochs": 1}
    train_small(tmp_path / "strict", data, stricter, dev=data)
    assert not as_text("Blvrd", tmp_path / "strict")
    assert not any(as_hash(word, tmp_path / "strict") for word in TWICE)
    options = {"from_model": tmp_path / "m", "settings": stricter, "quiet": True}
    lettertag.train(data, output=tmp_path / "child", **options)
    assert "seen at least 2 times" in (tmp_path / "child/README.md").read_text()


def test_the_words_come_from_the_training_file_or_are_saved_on_request(cli, train, tmp_path):
    plain = train("plain", vectors="none").folder
    saved = train("saved", vectors="none", settings={"save_vocabulary": True}).folder
    assert "training words, in vocabulary.json" in (saved / "README.md").read_text()
    data = shutil.copy(tmp_path / "Quillfeather.conll", tmp_path / "data.conll")
    for command, key in (
        (("evaluate", data, "-m"), "vocabulary"),
        (("inspect", "--count", 1), "Oslo"),
    ):
        words = ["Oslo"] * (key == "Oslo")
        given = json.loads(cli(*command, plain, *words, "--training", data, "--json")[1])[key]
        assert given and given == json.loads(cli(*command, saved, *words, "--json")[1])[key]
    assert "--training" in cli("evaluate", data, "-m", plain)[2]
    assert json.loads(cli("evaluate", data, "-m", FORMAT_1, "--json")[1])["vocabulary"]
