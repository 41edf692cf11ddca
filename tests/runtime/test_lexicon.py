"""Lists as evidence, from the cues to each place where a model tags."""

import json
import pickle
import random
import shutil
import string
from urllib.request import Request, urlopen

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lettertag
from lettertag import Document, LettertagError
from lettertag.runtime import lexicon as cue
from lettertag.runtime.decoding.decoder import Sentences
from lettertag.runtime.lexicon import Lexicon
from lettertag.runtime.rules.definition import Rules

phrases = st.lists(st.sampled_from(["a", "A", "b", "c"]), min_size=1, max_size=3)
some_lists = st.fixed_dictionaries({name: st.lists(phrases, max_size=5) for name in "XY"})


def cues_of(lists, sentences, keeps=None):
    return Lexicon(Rules.of(lexicon=lists).for_training().lexicon).cues(
        Sentences.of(sentences), keeps
    )


def by_definition(lists, words):
    small, cues = [word.lower() for word in words], np.zeros((len(words), len(lists)), int)
    found = {
        (first, stop, number): same
        for number, (_, own) in enumerate(sorted(lists.items()))
        for first in range(len(words))
        for stop in range(first + 1, len(words) + 1)
        if (same := [e for e in own if [w.lower() for w in e] == small[first:stop]])
    }
    for (first, stop, number), entries in found.items():
        groups = [cue._WITHIN_LONGER]
        if not any(a <= first and stop <= b and b - a > stop - first for a, b, _ in found):
            groups = [cue._LONGEST] + [cue._OTHER_CASE] * (words[first:stop] not in entries)
            if words[first:stop] == small[first:stop] not in entries:
                groups.append(cue._LOST_CAPITALS)
        for at in range(first, stop):
            role = 3 if stop - first == 1 else 0 if at == first else 2 if at == stop - 1 else 1
            cues[at, number] |= sum(1 << group + role for group in groups)
    return cues


@given(some_lists, st.lists(st.lists(st.sampled_from("aAbc"), max_size=3), min_size=1, max_size=4))
def test_cues_are_as_defined_and_stay_in_their_sentence(lists, sentences):
    found = cues_of({name: list(map(" ".join, own)) for name, own in lists.items()}, sentences)
    expected = np.vstack([by_definition(lists, words) for words in sentences])
    np.testing.assert_array_equal(found & (1 << 20) - 1, expected)


def test_a_match_that_is_left_out_is_as_if_no_list_had_it():
    words = [["the", "New", "York", "Times"]]
    lists = {"LOC": ["New York"], "ORG": ["New York Times", "York Minster"]}
    without = lists | {"ORG": ["York Minster"]}
    left_out = cues_of(lists, words, lambda n: np.arange(n) > 0)
    np.testing.assert_array_equal(left_out, cues_of(without, words))


def test_later_entries_change_only_their_own_matches():
    learned = Rules.of(lexicon={"X": ["Ann Lee", "Bo Lee"]}).for_training().lexicon
    later = Rules.of(lexicon={"X": ["Cy Lee", "Di Lee", "Cy Ng"]}).lexicon
    words = Sentences.of([["Ed", "Lee", "Cy", "met"], ["Di", "Lee"]])
    before, after = Lexicon(learned).cues(words), Lexicon(learned + later).cues(words)
    assert before[1].item()
    assert (after ^ before).ravel().tolist() == [0, 0, 0, 0, 1 << cue._FIRST, 1 << cue._LAST]


def test_it_does_not_matter_how_words_were_split():
    lists = {"X": ["5-fluorouracil", "Zoe\u0308's"]}
    for words in (["5-fluorouracil"], ["5", "-", "fluorouracil"], ["Zoë", "’s"]):
        assert (cues_of(lists, [words]) >> cue._LONGEST & 15).all()
    assert cues_of(lists, [["5-fluorouracil-induced"]]).item() == 1 << cue._CUTS_WORD + cue._ONLY


def made_up(n, seed):
    rng = random.Random(seed)
    return ["".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(n)]


LISTED, UNLISTED, LATER = made_up(300, 0), made_up(200, 1), made_up(20, 2)

QUICK = {"epochs": 12, "learning_rate": 0.02, "encoder": "none", "output_dropout": 0.1}
"""With no characters, a made-up word cannot be learned by its looks."""


def sold(word, tag="B-DRUG"):
    return ["we", "sell", word, "now"], ["O", "O", tag, "O"]


def recall(tagger, words, sentence=sold):
    return np.mean([t[2] == "B-DRUG" for t in tagger.tag_words([sentence(w)[0] for w in words])])


@pytest.fixture(scope="module")
def listed(train_small, tmp_path_factory):
    """Only the list tells the drugs from other words, except after `dose of`."""
    data = [*map(sold, LISTED[:100]), *(sold(word, "O") for word in UNLISTED[:100])]
    data += map(dosed, LISTED[100:150])
    folder = tmp_path_factory.mktemp("lexicon") / "model"
    return train_small(folder, data, QUICK, lexicon={"DRUG": LISTED})


def dosed(word):
    return ["dose", "of", word, "given"], ["O", "O", "B-DRUG", "O"]


def test_the_list_decides_where_nothing_else_does(listed):
    assert recall(listed, LISTED[200:]) > 0.9
    assert recall(listed, UNLISTED[100:] + LATER) < 0.1
    assert all(span.rule is None for span in listed.tag(f"we sell {LISTED[0]} now").spans)


def test_a_list_of_all_training_spans_does_not_blind_the_model(listed):
    assert recall(listed, UNLISTED[100:], dosed) > 0.9


def test_a_wrong_list_is_not_trusted(train_small, tmp_path, capsys):
    data = [*map(dosed, UNLISTED[:60]), *(sold(word, "O") for word in LISTED[:60])]
    tagger = train_small(tmp_path / "m", data, QUICK, lexicon={"DRUG": LISTED}, quiet=False)
    assert " 0 are mostly labelled DRUG. It covers 0%" in capsys.readouterr().err
    assert recall(tagger, LISTED[200:]) < 0.1 < 0.9 < recall(tagger, UNLISTED[100:], dosed)


@pytest.fixture
def later(file):
    return file("later.txt", "\ufeff" + "\r\n".join(LATER))


@pytest.mark.parametrize("options", [{}, {"int8": False}, {"jit": False}])
def test_loading_extends_it(listed, later, options):
    extended = lettertag.load(listed.model.folder, lexicon={"DRUG": later}, **options)
    later.unlink()
    for tagger in (extended, pickle.loads(pickle.dumps(extended))):
        assert recall(tagger, LATER + LISTED[290:]) > 0.9
    assert extended.checksum != listed.checksum


def test_the_batch_does_not_change_an_answer(listed):
    texts = [f"we sell {word} now" for word in LISTED[:20] + UNLISTED[:20]] + ["", " "]
    assert [d.spans for d in listed.tag_many(texts)] == [listed.tag(text).spans for text in texts]


def test_the_card_says_that_the_list_is_saved(listed):
    card = (listed.model.folder / "README.md").read_text()
    assert "all 300 entries of the list DRUG, as text in rules.json" in card


def test_only_a_list_that_was_learned_can_be_extended(listed, model):
    with pytest.raises(LettertagError, match=r"no list DURG.*\(DRUG\)"):
        lettertag.load(listed.model.folder, lexicon={"DURG": ["x"]})
    with pytest.raises(LettertagError, match="this one has none"):
        lettertag.load(model, lexicon={"LOC": ["x"]})


def test_the_command_line(cli, listed, later, file):
    texts = file("texts.txt", f"we sell {LATER[0]} now")
    arguments = ["tag", texts, "-m", listed.model.folder, "--lexicon", f"DRUG={later}"]
    (span,) = json.loads(cli(*arguments, "--to", "jsonl")[1])["spans"]
    assert span["text"] == LATER[0] and "rule" not in span
    assert cli(*arguments, "-o", later, "--overwrite")[0] == 2


def test_the_server_extends_the_models_that_have_lists(serving, cli, listed, model, later):
    assert "this one has none" in cli("serve", "-m", model, "--lexicon", f"DRUG={later}")[2]
    models = ["-m", listed.model.folder, "-m", model]
    with serving(*models, "--lexicon", f"DRUG={later}") as (address, _):
        body = json.dumps({"inputs": f"we sell {LATER[0]} now"}).encode()
        with urlopen(Request(address, body, {"Content-Type": "application/json"})) as answer:
            assert [span["word"] for span in json.load(answer)] == LATER[:1]


def test_spacy_saves_the_extension(listed, later, tmp_path):
    import spacy

    nlp, config = spacy.blank("en"), {"lexicon": {"DRUG": str(later)}}
    nlp.add_pipe("lettertag", config=config | {"model": str(listed.model.folder)})
    nlp.to_disk(tmp_path / "pipeline")
    later.unlink()
    doc = spacy.load(tmp_path / "pipeline")(f"we sell {LATER[0]} now")
    assert [span.text for span in doc.ents] == LATER[:1]


def test_going_on_from_a_model_keeps_its_list_and_its_trust(listed, tmp_path):
    data = [(["to", word], ["O", "B-CITY"]) for word in ("Oslo", "Bergen", "Riga")]
    options = {"settings": {"epochs": 0}, "threads": 1, "quiet": True}
    lists = {"CITY": ["Oslo"], "DRUG": LATER}
    child = lettertag.train(
        data, output=tmp_path / "m", from_model=listed.model.folder, lexicon=lists, **options
    )
    assert recall(child, LISTED[200:] + LATER) > 0.9 > 0.1 > recall(child, UNLISTED[100:])


def test_plain_tags_and_a_list_that_is_named_after_no_label(train_small, tmp_path, caplog):
    tags = dict.fromkeys(LISTED, "NOUN") | dict.fromkeys(UNLISTED, "VERB")
    data = [(["a", word], ["DET", tags[word]]) for word in LISTED[:80] + UNLISTED[:80]]
    settings, lists = QUICK, {"things": LISTED, "none": ["zz"]}
    tagger = train_small(tmp_path / "m", data, settings, lexicon=lists)
    words = LISTED[200:] + UNLISTED[100:]
    found = tagger.tag_words([["a", word] for word in words])
    assert np.mean([own[1] == tags[word] for own, word in zip(found, words, strict=True)]) > 0.9
    assert "No entry of the list none" in caplog.text


def test_nested_spans(train_small, tmp_path):
    def firm(word):
        spans = [lettertag.Span(3, 13, f"{word} Inc", "ORG"), lettertag.Span(3, 9, word, "DRUG")]
        return Document(f"at {word} Inc today", spans=spans[: 1 + (word in LISTED)])

    data, settings = map(firm, LISTED[:80] + UNLISTED[:80]), QUICK
    tagger = train_small(tmp_path / "m", data, settings, lexicon={"DRUG": LISTED})
    test = list(map(firm, LISTED[250:] + UNLISTED[150:]))
    assert lettertag.evaluate(test, tagger.tag_afresh(test)).f1 > 0.95


def test_lists_that_do_not_fit_the_weights_are_damage(listed, tmp_path):
    from lettertag.runtime.folder import seal

    folder = shutil.copytree(listed.model.folder, tmp_path / "m")
    (folder / "rules.json").write_bytes(Rules.of(lexicon={"A": ["a"], "B": ["b"]}).to_json())
    seal(folder)
    with pytest.raises(LettertagError, match="damaged"):
        lettertag.load(folder)
