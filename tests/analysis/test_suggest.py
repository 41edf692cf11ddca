import json
import random
import tracemalloc

import numpy as np
import pandas
import pytest

import lettertag
from lettertag import Document, LettertagError
from lettertag.analysis.suggestion.doubt import PoolDoubt
from lettertag.analysis.suggestion.shortlist import Candidate, Shortlist

SURE = ["the boat was late .", "it was the end of the day .", "we are not there yet ."]
UNSURE = ["Zorblat Quix met Vantor in Hylia", "Brennick of Ostrava Maru sued Tolv"]


@pytest.fixture(scope="module")
def tagger():
    return lettertag.load(threads=1)


def texts_of(documents):
    return [document.text for document in documents]


def test_doubtful_texts_come_first_with_their_predictions(tagger):
    chosen = lettertag.suggest([*SURE, None, " ", *UNSURE], tagger, 4)
    assert set(texts_of(chosen[:2])) == set(UNSURE)
    assert [d.spans for d in chosen] == [tagger.tag(d.text).spans for d in chosen]


def test_a_doubtful_word_that_the_pool_repeats_goes_first(tagger):
    pair = ["we asked zorblat about it", "we asked quixley about it"]
    for text in pair:
        others = [
            f"{sure} and so {text.split()[2]} was there too {more}"
            for sure in SURE
            for more in SURE
        ]
        chosen = texts_of(lettertag.suggest(pair + others, tagger, 1))
        assert text.split()[2] in chosen[0]


def test_the_first_has_the_most_doubt_for_its_length(tagger, example, monkeypatch):
    monkeypatch.setattr(PoolDoubt, "worth", lambda *_: 1)
    sentences = [s.words for document in lettertag.read(example) for s in document.sentences]

    def worth(words):
        marginals, tags = tagger.decoder.marginals([words]), tagger.tag_words([words])[0]
        states = lettertag.text.schemes.respell(tags, "BIOES")
        chances = marginals[range(len(words)), list(map(tagger.config.states.index, states))]
        return (1 - chances).sum() / (len(words) + 20)

    (chosen,) = lettertag.suggest([Document.from_words([words]) for words in sentences], tagger, 1)
    assert chosen.sentences[0].words == max(sentences, key=worth)


def test_a_text_with_no_span_can_be_the_most_doubtful(tagger):
    pool = ["Paris is in France.", "we asked zorblat quixley about it", "I was born in 1990."]
    (chosen,) = lettertag.suggest(pool, lettertag.load(threads=1, min_score=0.9), 1)
    assert (chosen.text, chosen.spans) == (pool[1], [])


def test_duplicates_and_labelled_texts_are_left_out(tagger, caplog):
    pool = [UNSURE[0], f" {UNSURE[0].upper()}!", UNSURE[1], UNSURE[0], "Zoë ran.", "Zoe\u0308 ran."]
    done = [
        Document.from_words([["Hello", "."], [*UNSURE[1].split(), "."]], [["O"] * 2, ["O"] * 7])
    ]
    chosen = lettertag.suggest(pool, tagger, 5, exclude=done)
    assert sorted(texts_of(chosen)) == [UNSURE[0], "Zoë ran."]
    assert "only 2 different texts" in caplog.text


def test_near_copies_do_not_push_other_texts_out(tagger):
    copies = [f"{UNSURE[0]} on day {number}" for number in range(1200)]
    for pool in ([UNSURE[1], *copies], [*copies, UNSURE[1]]):
        assert UNSURE[1] in texts_of(lettertag.suggest(pool, tagger, 3))


def test_the_choice_is_the_greedy_one():
    rng, shortlist, left = random.Random(0), Shortlist(20), {}
    for number in range(200):
        left[str(number)] = gains = {word: rng.random() for word in rng.sample(range(40), 4)}
        shortlist.add(bytes([number]), lambda: Candidate(Document(str(number)), gains))  # noqa: B023
    uses, expected = np.zeros(40), []
    for _ in range(20):
        worths = np.where(uses, 0.3**uses, np.arange(40) + 1)
        expected.append(max(left, key=lambda x: sum(g * worths[w] for w, g in left[x].items())))
        uses[list(left.pop(expected[-1]))] += 1
    assert texts_of(shortlist.best(20, lambda word: word + 1)) == expected


def test_memory_does_not_grow_with_the_pool():
    def peak(n_texts):
        rng, shortlist = random.Random(0), Shortlist(5)
        tracemalloc.start()
        for number in range(n_texts):
            shortlist.add(b"%d" % number, lambda: Candidate(Document(""), {"a": rng.random()}))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(4000) < 1.5 * peak(1200)


def test_plain_tags_and_threads(tagger):
    pool = [f"{text} {number}" for number in range(1100) for text in SURE + UNSURE]
    one, two = (lettertag.suggest(pool, lettertag.load("en-pos", threads=n), 5) for n in (1, 2))
    assert one == two
    assert one[0].kind == "plain"


@pytest.mark.parametrize(
    ("pool", "n", "message"),
    [(SURE, 0, "at least one"), (pandas.DataFrame({"text": SURE}), 1, "one column")],
)
def test_refusals(tagger, pool, n, message):
    with pytest.raises(LettertagError, match=message):
        lettertag.suggest(pool, tagger, n)


def test_each_line_of_a_lone_text_file_is_a_text(cli, file):
    pool = file("pool.txt", "\ufeff" + "\r\n\r\n".join(SURE + UNSURE))
    status, printed, _ = cli("suggest", pool, "-n", 2)
    assert status == 0
    assert {json.loads(line)["text"] for line in printed.splitlines()} == set(UNSURE)


def test_sentences_of_a_wrapped_text(cli, file):
    wrapped = UNSURE[0].replace(" in", "\n in")
    pool = file("pool.html", f"<p>The boat was late. {wrapped}. It is.</p>")
    _, printed, _ = cli("suggest", pool, "-n", 1, "--sentences")
    assert json.loads(printed)["text"].split() == f"{UNSURE[0]}.".split()


def test_a_file_of_words_gives_sentences(cli, example):
    _, printed, _ = cli("suggest", example, "-n", 3)
    assert [len(json.loads(line)["sentences"]) for line in printed.splitlines()] == [1, 1, 1]


def test_tasks_keep_their_fields_and_pass_as_predictions(cli, file, tmp_path):
    rows = [json.dumps({"id": n, "text": text}) for n, text in enumerate(SURE + UNSURE)]
    pool, output = file("pool.jsonl", "\n".join([*rows, "{broken"])), tmp_path / "tasks.json"
    done = file("done.jsonl", json.dumps({"text": UNSURE[0], "spans": []}))
    arguments = ["suggest", pool, "-n", 1, "--exclude", done, "--to", "label-studio", "-o"]
    status, _, told = cli(*arguments, output)
    (task,) = json.loads(output.read_bytes())
    assert (status, task["data"]) == (1, {"id": 4, "text": UNSURE[1]})
    assert task["predictions"][0]["result"] and "annotations" not in task
    assert "passed over: 1" in told
    assert cli(*arguments, done, "--overwrite")[0] == 2
