import random

import pytest

import lettertag
from lettertag import Document, LettertagError
from lettertag.scoring.partial import PartialScores
from lettertag.training.data.split import load_split

NAMES = "Ada Maria Ivan Noor Kenji Lucia".split()
PLACES = "Oslo Lima Cairo Perth Quito Hanoi".split()
TRUTH = [f"{name} sailed to {place} today" for name in NAMES for place in PLACES]
TAGS = ["B-PER", "O", "O", "B-LOC", "O"]
SETTINGS = {"epochs": 20, "learning_rate": 0.02, "table_words": 10}


def conll(tags_of, texts=TRUTH):
    return "\n".join(
        "".join(f"{word} {tag}\n" for word, tag in zip(text.split(), tags_of(), strict=True))
        for text in texts
    )


def only(label):
    return lambda: [tag if tag == f"B-{label}" else "O" for tag in TAGS]


def recall(tagger):
    gold = [Document.from_words([text.split()], [TAGS]) for text in TRUTH]
    scores = lettertag.evaluate(gold, tagger.tag_many(gold), quiet=True)
    assert scores.precision > 0.95 or not scores.total.predicted
    return scores.recall


@pytest.fixture
def files(file):
    return [file(f"{label}.conll", conll(only(label))) for label in ("PER", "LOC")]


def test_each_file_teaches_its_own_labels_and_is_scored_on_them(train_small, files, tmp_path):
    tagger = train_small(tmp_path / "m", files, SETTINGS, separate_labels=True)
    assert recall(tagger) == 1
    assert tagger.model.training["dev"]["f1"] == 1


def test_each_set_of_labels_is_trained_as_long_as_it_would_be_alone(train_small, files, tmp_path):
    settings = {"epochs": "auto", "training_words": 1250, "batch_size": 500, "table_words": 10}
    tagger = train_small(tmp_path / "m", files, settings, dev=files, separate_labels=True)
    assert len(tagger.model.training["history"]) == round(1250 / (len(TRUTH) * len(TAGS))) == 7


def test_a_folder_is_one_set_of_labels(files, file, tmp_path):
    (tmp_path / "both").mkdir()
    for path in files:
        file(f"both/{path.name}", path.read_text())
    file("both/README.md", "Two files\nof labels\n")
    split = load_split([tmp_path / "both", files[0]], files[1], separate_labels=True)
    sought = [{d.annotation.complete_for for d in part} for part in (split.train, split.dev)]
    assert sought == [{frozenset({"PER", "LOC"}), frozenset({"PER"})}, {frozenset({"LOC"})}]


def test_a_folder_does_not_mix_its_test_data_into_training(file, tmp_path):
    for name in "eng.train.conll", "eng.testb.conll":
        file(name, conll(only("PER")))
    with pytest.raises(LettertagError, match="named for test and train"):
        load_split(tmp_path, None)


def test_files_whose_labels_differ_are_pointed_out(files, caplog):
    load_split(files, None, separate_labels=True)
    load_split([files[0], files[0]], None)
    assert "--separate-labels" not in caplog.text
    load_split(files, None)
    assert "PER.conll has no LOC" in caplog.text
    assert "--separate-labels" in caplog.text


def test_words_tagged_as_unknown_teach_nothing(train_small, file, tmp_path):
    rng = random.Random(0)
    text = conll(lambda: [tag if rng.random() < 0.3 else "?" for tag in TAGS], TRUTH * 3)
    assert recall(train_small(tmp_path / "m", file("a.conll", text), SETTINGS)) == 1


def test_missed_spans_are_found_and_no_f1_is_claimed(cli, file, tmp_path):
    rng = random.Random(0)
    data = file("a.conll", conll(lambda: [t if rng.random() < 0.4 else "O" for t in TAGS]))
    small = SETTINGS | {"hidden_width": 16, "projection_width": 16, "word_width": 8}
    settings = [f"--set={key}={value}" for key, value in small.items()]
    model = tmp_path / "m"
    status, _, said = cli("train", data, "--partial", "--vectors=none", "-o", model, *settings)
    assert status == 0
    assert "dev recall 100.00, precision at least" in said
    assert "F1" not in said
    tagger = lettertag.load(model)
    assert recall(tagger) == 1
    assert tagger.config.calibration == (1, 0)
    assert "f1" not in tagger.model.training["dev"]
    assert "| Precision, at least | Recall | Dev support |" in (model / "README.md").read_text()
    assert "only recall can be trusted" in cli("evaluate", data, "--model", model)[2]


def test_partial_gold_ranks_models_as_complete_gold_does():
    def spans(numbers):
        tags = ["B-X" if number in numbers else "O" for number in range(200)]
        return [Document.from_words([["w"] * 200], [tags], "spans")]

    whole, halved = spans(range(100)), spans(range(0, 100, 2))
    bold, timid = spans(range(140)), spans(range(60))
    on_whole, on_half = (
        [lettertag.evaluate(gold, guess, quiet=True) for guess in (bold, timid)]
        for gold in (whole, halved)
    )
    assert on_whole[0].f1 > on_whole[1].f1
    assert on_half[0].f1 < on_half[1].f1
    assert [PartialScores.of(s).score * 2**0.5 for s in on_half] == pytest.approx(
        [(s.precision * s.recall) ** 0.5 for s in on_whole]
    )


@pytest.mark.parametrize("option", ["partial", "separate_labels"])
def test_plain_tags_are_refused(train_small, tmp_path, option):
    with pytest.raises(LettertagError, match="plain tags"):
        train_small(tmp_path / "m", [(["a", "b"], ["DT", "NN"])] * 3, **{option: True})


def test_a_file_with_no_spans_has_no_labels_of_its_own(files, file):
    empty = file("empty.conll", conll(only("none")))
    with pytest.raises(LettertagError, match=r"empty\.conll has no spans"):
        load_split([*files, empty], None, separate_labels=True)


@pytest.mark.parametrize(
    ("gold", "guess", "is_right"),
    [
        ("O B-X ? O", "O B-X I-X O", True),
        ("? I-X ? ?", "B-X I-X I-X O", True),
        ("O B-X ? O", "O B-X O O", True),
        ("B-X ? I-X O", "B-X I-X I-X O", True),
        ("O S-X ? O", "O B-X I-X O", False),
        ("? B-X O O", "B-X I-X O O", False),
        ("O B-X ? O", "O B-X I-X I-X", False),
        ("O B-X ? O", "O B-Y I-Y O", False),
    ],
)
def test_an_answer_is_right_if_it_agrees_with_every_known_tag(gold, guess, is_right):
    sides = ([Document.from_words([list("abcd")], [t.split()], "spans")] for t in (gold, guess))
    assert lettertag.evaluate(*sides, quiet=True).f1 == is_right


def test_a_span_beside_an_unknown_word_stays_open_in_files(cli, file):
    path = file("a.conll", conll(lambda: ["B-PER", "?", "?", "I-LOC", "O"], TRUTH[:1]))
    assert "Illegal" not in cli("check", path)[1]
    converted = cli("convert", path, "--to", "conll", "--scheme", "BIOES")[1]
    assert converted.split()[1::2] == ["B-PER", "?", "?", "E-LOC", "O"]


def test_a_teacher_needs_some_complete_sentences(file, tmp_path):
    data = file("a.conll", conll(lambda: [*TAGS[:-1], "?"]))
    with pytest.raises(LettertagError, match="needs complete sentences"):
        lettertag.distill(
            data, teacher=tmp_path, output=tmp_path / "m", vectors="none", device="cpu"
        )
