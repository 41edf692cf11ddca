"""What the dev data decides reaches the saved model."""

import random
from statistics import mean

import pytest

import lettertag
from lettertag import Document

SETTINGS = {"encoder": "none", "epochs": 5, "learning_rate": 0.02, "swap_rate": 0.0}
SETTINGS |= {f"{place}_dropout": 0.0 for place in ("feature", "input", "output")}
CUES = {"PER": ("Doctor", "smiled"), "LOC": ("Visit", "soon"), None: ("Then", "again")}


def documents(n, seed, mentions):
    """Each has a new name. `mentions` gives the cue and the label of each of its sentences."""
    rng, made = random.Random(seed), []
    for _ in range(n):
        name = "".join(rng.choices("aeikmnost", k=7)).title()
        own = mentions(rng, *rng.sample(["PER", "LOC"], 2))
        words = [[CUES[cue][0], name, CUES[cue][1], "."] for cue, _ in own]
        made.append(Document.from_words(words, [["O", f"B-{tag}", "O", "O"] for _, tag in own]))
    return made


def story(rng, label, other):
    """Only the earlier sentences tell the label of the last."""
    return [(label, label), (label, label), (None, label)]


def misleading_story(rng, label, other):
    return [(label, label), (label, label), (None, other)]


def noisy_sentence(rng, label, other):
    return [(label, label if rng.random() < 0.7 else other)]


@pytest.fixture
def saved(train_small, tmp_path):
    """Trains on stories, with dev data of some kind, and gives the model's folder."""

    def train(mentions):
        train_small(
            tmp_path / "m", documents(150, 0, story), SETTINGS, dev=documents(300, 1, mentions)
        )
        return tmp_path / "m"

    return train


def test_context_is_chosen_where_it_helps(saved):
    folder, test = saved(story), documents(200, 2, story)
    with_context, without = (
        lettertag.evaluate(test, lettertag.load(folder, context=context).tag_many(test)).f1
        for context in (True, False)
    )
    assert with_context > 0.95
    assert without < 0.9  # A third of the mentions are a toss-up.


def test_context_stays_off_where_it_harms(saved):
    assert not lettertag.load(saved(misleading_story)).uses_context


def test_scores_are_calibrated_on_the_dev_data(saved):
    """In training a cue is never wrong, and in the dev data it is right seven times in ten."""
    tagged = lettertag.load(saved(noisy_sentence)).tag_many(documents(200, 2, noisy_sentence))
    assert mean(span.score for d in tagged for span in d.spans) == pytest.approx(0.7, abs=0.07)
