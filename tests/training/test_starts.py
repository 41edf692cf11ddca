import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import lettertag
from lettertag import Document, LettertagError
from lettertag.runtime.folder import seal

QUICK = {"epochs": 1, "table_words": 100}
DISHES = "ramen paella goulash risotto borscht laksa gumbo moussaka".split()
FRAMES = ["We had {} in Paris .", "Maria ordered {} on Monday .", "The {} was cold ."]


def dish_sentences(dishes):
    rows = [frame.format(dish).split() for dish in dishes for frame in FRAMES]
    return [(words, ["B-DISH" if w in dishes else "O" for w in words]) for words in rows]


def train(data, output, **options):
    return lettertag.train(data, output=output, threads=1, **{"settings": QUICK} | options)


def test_english_starts_from_the_built_in_model_and_gives_only_its_own_labels(
    example, tmp_path, capfd
):
    tagger = train(example, tmp_path / "m")
    assert "Starting from en-ner's vectors and network" in capfd.readouterr().err
    assert "en-ner's vectors and network" in (tmp_path / "m/README.md").read_text()
    assert tagger.labels == ["LOC", "ORG", "PER"]
    spans = tagger.tag("Barack Obama flew from Nairobi on Monday.").spans
    assert [(s.text, s.label) for s in spans] == [("Barack Obama", "PER"), ("Nairobi", "LOC")]
    assert (tmp_path / "m/vectors.safetensors").exists()


@pytest.mark.parametrize(
    ("options", "started_from"),
    [
        ({"vectors": "none"}, None),
        ({"recipe": "rei-word"}, None),
        ({"settings": QUICK | {"hidden_width": 8}}, "en-ner's vectors"),
    ],
)
def test_other_choices_start_from_less(tmp_path, options, started_from):
    tagger = train(dish_sentences(DISHES), tmp_path / "m", **options)
    assert tagger.model.training["started_from"] == started_from


def test_plain_tags_can_hang_on_which_word_it_is(tmp_path):
    """The vectors make no difference between the two spellings, and no characters are read."""
    frames = [frame.format(word).split() for frame in FRAMES for word in ("ramen", "Ramen")]
    data = [
        (words, ["wrong" if word == "Ramen" else "right" for word in words]) for words in frames
    ]
    (vectors := tmp_path / "v.txt").write_text("ramen 1 0 2\nhad 0 1 1\nthe 2 2 0\n")
    settings = QUICK | {"encoder": "none", "epochs": 8}
    tagger = train(data * 20, tmp_path / "m", vectors=vectors, settings=settings)
    assert tagger.tag_words(frames) == [tags for _, tags in data]


def test_another_language_is_noticed(tmp_path, capfd):
    data = [([f"Άνν{'α' * n}", "μένει", "εδώ"], ["B-X", "O", "O"]) for n in range(20)]
    train(data, tmp_path / "m")
    assert "--lang" in capfd.readouterr().err


@pytest.mark.parametrize("lang", ["nl", "NL-be", "nld", None])
def test_a_language_of_the_multilingual_model_starts_from_it_offline(tmp_path, monkeypatch, lang):
    monkeypatch.setattr("lettertag.training.vectors.sources.read_pieces", None)
    frame = "Het is niet zeker dat ze met de anderen in {} was .".split()
    data = [
        ([word.format(town) for word in frame], ["B-STAD" if w == "{}" else "O" for w in frame])
        for town in ("Gent", "Utrecht", "Leuven", "Breda") * 5
    ]
    tagger = train(data, tmp_path / "m", lang=lang)
    assert tagger.model.training["started_from"] == "multi-ner's vectors and network"
    spans = lettertag.load(tmp_path / "m").tag("Wij verhuizen morgen naar Groningen.").spans
    assert [(span.text, span.label) for span in spans] == [("Groningen", "STAD")]


def test_a_language_adds_its_vectors_without_upsetting_the_network(
    example, tmp_path, encoder, monkeypatch
):
    monkeypatch.setattr("lettertag.training.vectors.sources.MULTILINGUAL", str(encoder))
    settings, text = QUICK | {"learning_rate": 0}, "Barack Obama flew from Nairobi."
    plain = train(example, tmp_path / "plain", settings=settings)
    wider = train(example, tmp_path / "wider", settings=settings, lang="pl")
    assert wider.model.vectors.width == plain.model.vectors.width + 128
    assert wider.tag(text).sentences == plain.tag(text).sentences
    assert len(wider.tag(text).spans) == 2


@pytest.mark.parametrize("changes", [{}, {"own_vectors": True}, {"hidden_width": 120}])
def test_a_wider_network_starts_with_the_built_in_ones_answers(example, tmp_path, changes):
    still = QUICK | {"learning_rate": 0, "int8": False, "context": False}
    plain = train(example, tmp_path / "plain", settings=still)
    wider = train(example, tmp_path / "wider", settings=still | changes, recipe="accurate")
    assert wider.model.training["started_from"] == "en-ner's vectors and network"
    assert wider.model.architecture.projection_width > plain.model.architecture.projection_width
    assert wider.model.training["history"][0]["dev"] == plain.model.training["history"][0]["dev"]
    text = "Barack Obama flew from Nairobi to see Zorblax of the Harbour Bank."
    ours, theirs = (tagger.tag(text).spans for tagger in (wider, plain))
    assert [s.text for s in ours] == [s.text for s in theirs] != []
    assert [s.score for s in ours] == pytest.approx([s.score for s in theirs], abs=0.02)


@pytest.mark.parametrize(
    ("text", "lang", "expected"),
    [
        ("It is not clear that she was in Oslo with the others .", None, "english"),
        ("Het is niet zeker dat ze met de anderen in Oslo was .", None, "many"),
        ("It is not clear that she was in Oslo with the others .", "nl", "many"),
    ],
)
def test_the_best_vectors_suit_the_language_and_are_named(
    tmp_path, encoder, monkeypatch, capfd, text, lang, expected
):
    english, many = (str(shutil.copytree(encoder, tmp_path / n)) for n in ("english", "many"))
    for name, value in {
        "_BEST_FOR_ENGLISH": [english],
        "MULTILINGUAL": many,
        "_XLM_R": many,
    }.items():
        monkeypatch.setattr(f"lettertag.training.vectors.sources.{name}", value)
    data = [(text.split(), ["B-LOC" if word == "Oslo" else "O" for word in text.split()])] * 20
    record = train(data, tmp_path / "m", vectors="best", lang=lang).model.training
    assert f"word pieces of {tmp_path / expected}." in capfd.readouterr().err
    assert record["vectors"].endswith(f", {expected}")
    base = "en-ner" if expected == "english" else "multi-ner"
    assert record["started_from"] == f"{base}'s vectors and network"


def test_a_new_label_joins_those_of_the_built_in_model(tmp_path, capfd, device):
    options = {"settings": {"epochs": 4, "table_words": 100}, "device": device}
    tagger = train(dish_sentences(DISHES), tmp_path / "m", from_model="en-ner", **options)
    said = capfd.readouterr().err
    assert "Fully labelled in the new data: DISH." in said
    assert "Kept from en-ner: CARDINAL, DATE," in said
    text = "Barack Obama ordered ramen on Monday. Microsoft paid him $5 million in Paris."
    old = [(s.text, s.label) for s in lettertag.load().tag(text).spans]
    assert len(old) == 5
    assert tagger.config.calibration == lettertag.load().config.calibration
    assert list(tagger.model.training["dev"]["per_label"]) == ["DISH"]
    assert [(s.text, s.label) for s in tagger.tag(text).spans] == [
        old[0],
        ("ramen", "DISH"),
        *old[1:],
    ]


def test_going_on_without_learning_changes_no_answer(model, tmp_path):
    data = [(["Žižek", "met", "Ωmega"], ["B-PER", "O", "O"])] * 3
    still = {"epochs": 0}
    tagger = train(data, tmp_path / "m", from_model=model, settings=still)
    sentence = [["Maria", "Lindqvist", "wrote", "to", "Harbour", "Bank", "from", "Oslo", "."]]
    assert tagger.tag_words(sentence) == lettertag.load(model).tag_words(sentence)
    assert ord("Ž") in tagger.config.alphabet
    assert tagger.model.vectors.tables[0].index.find(["Žižek"])[0] > 0


@pytest.mark.parametrize("name", ["en-ner", "en-pos"])
def test_a_built_in_model_can_be_exported_again_from_its_weights(name, example, tmp_path):
    built_in = lettertag.load(name, int8=False)
    tagged = list(built_in.tag_many(lettertag.read(example)))
    settings = {"epochs": 0, "table_words": 5000, "int8": False}  # Rounding tips close calls.
    train(tagged, tmp_path / "m", from_model=name, settings=settings)
    again = lettertag.load(tmp_path / "m", int8=False, context=False)
    assert again.labels == built_in.labels
    assert lettertag.evaluate(tagged, again.tag_many(tagged)).accuracy > 0.998


def test_what_cannot_go_with_a_model_to_start_from(model, example, tmp_path):
    with pytest.raises(LettertagError, match="hidden_width=112, which cannot change"):
        train(example, tmp_path / "m", from_model=model, settings={"hidden_width": 8})
    with pytest.raises(LettertagError, match="the vectors are the model's"):
        train(example, tmp_path / "m", from_model=model, lang="de")


def test_a_setting_counts_even_where_it_equals_a_default(model, tmp_path, file, caplog):
    data, still = [(["Oslo", "froze"], ["B-LOC", "O"])] * 3, {"epochs": 0}

    def recipe_of(name, **options):
        return train(data, tmp_path / name, quiet=True, **options).model.training["recipe"]

    gentle = recipe_of("a", from_model="en-ner", settings=still | {"table_words": 9})
    assert (gentle["weight_decay"], gentle["most_epochs"], gentle["char_dropout"]) == (0, 12, 0.1)
    path = file("r.toml", "char_dropout = 0.3\ntable_words = 9")
    own = still | {"weight_decay": 0.2, "most_epochs": 30}
    chosen = recipe_of("b", from_model=tmp_path / "a", recipe=path, settings=own)
    assert (chosen["weight_decay"], chosen["most_epochs"], chosen["char_dropout"]) == (0.2, 30, 0.3)
    old = Path(__file__).parents[1] / "runtime/saved/format-1/model"
    for base, key, value in (old, "hidden_width", 110), (model, "vector_bits", 8):
        with pytest.raises(LettertagError, match=f"{key}=.*cannot change"):
            recipe_of("c", from_model=base, settings={key: value})
    data = [(["Ктоя", "живёт"], ["B-X", "O"])] * 3
    assert not recipe_of("d", settings=QUICK | {"fine_tune": False, "vector_bits": 8})["fine_tune"]
    assert "no effect: vector_bits" in caplog.text


def test_going_on_does_not_depend_on_the_names_of_the_recipes_keys(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    record = json.loads((copy / "training.json").read_text())
    record["recipe"] = {f"old_{key}": value for key, value in record["recipe"].items()}
    (copy / "training.json").write_text(json.dumps(record))
    seal(copy)
    data = [(["Ada", "left", "Oslo", "Bank"], ["B-PER", "O", "B-LOC", "B-ORG"])] * 3
    tagger = train(data, tmp_path / "m", from_model=copy, settings={"epochs": 0})
    assert tagger.model.architecture == lettertag.load(model).model.architecture


def test_learned_words_join_word_pieces_without_upsetting_the_network(
    train_small, example, encoder, tmp_path
):
    base = train_small(tmp_path / "base", vectors=encoder, settings={"epochs": 4})
    settings = {"epochs": 0, "fine_tune": True}
    wider = train(example, tmp_path / "m", from_model=tmp_path / "base", settings=settings)
    assert len(wider.model.vectors.tables) == 2
    words = ["Oslo", "Maria", "wrote"]
    np.testing.assert_allclose(
        *(tagger.model.word_features(words, "encoded") for tagger in (base, wider)), atol=1e-4
    )


def test_a_model_cannot_name_code_to_run(model, example, tmp_path, file, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file("code.py", "open('ran', 'w')")
    copy = shutil.copytree(model, tmp_path / "copy")
    architecture = json.loads((copy / "architecture.json").read_text())
    (copy / "architecture.json").write_text(json.dumps(architecture | {"encoder": "code.py:E"}))
    seal(copy)
    with pytest.raises(LettertagError, match="Say where it is"):
        train(example, tmp_path / "m", from_model=copy)
    assert not (tmp_path / "ran").exists()


def test_one_huge_sentence_among_short_ones(train_small, tmp_path):
    huge = Document.from_words([["in", "Oslo"] * 10_000], [["O", "B-X"] * 10_000])
    short = [Document.from_words([[f"w{n}", "Oslo"]], [["O", "B-X"]]) for n in range(50)]
    tagger = train_small(tmp_path / "m", [*short, huge], dev=short, settings={"epochs": 3})
    assert tagger.tag_words([["in", "Oslo"]]) == [["O", "B-X"]]
