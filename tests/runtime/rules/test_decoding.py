"""A rule's span wins, and the model decodes around it."""

import itertools
import pickle
import re

import numpy as np
import pytest
import regex
from msgspec.structs import replace

import lettertag
from lettertag import Document, LettertagError, Sentence, Span, Tagger
from lettertag.crf.moves import bioes_legality
from lettertag.runtime.decoding import decoder
from lettertag.runtime.decoding.decoder import Network
from lettertag.runtime.model import Model
from lettertag.runtime.options import Options
from lettertag.runtime.rules.definition import Rules
from lettertag.text import schemes

STATES = ["O", "B-X", "S-X", "I-X", "E-X"]
LEGAL = np.where(bioes_legality(1), 0, -np.inf)


def scripted(scores_of, transitions=LEGAL, context_weight=0.0, **rules):
    changes = {"context_weight": context_weight, "calibration": (1.0, 0.0)}
    config = replace(Model("en-ner").config, states=STATES, **changes)
    network = Network(
        lambda words: np.array([scores_of(word) for word in words], np.float32),
        lambda vectors, word_ids, _: vectors[word_ids],
        transitions,
    )
    return Tagger(config, network, Options(rules=Rules.of(**rules)))


def labelled(document):
    return [(span.text, span.label) for span in document.spans]


@pytest.mark.parametrize("seed", range(8))
def test_spans_and_scores_are_those_of_enumerating_the_paths_around_a_match(seed):
    rng, words = np.random.default_rng(seed), list("abcde")
    scores, moves = rng.normal(0, 2, (5, 5)) - [3, 0, 0, 0, 0], LEGAL + rng.normal(size=(6, 6))
    taken = range(seed % 4, seed % 4 + 1 + seed // 4)
    weights = {
        path: np.exp(scores[range(5), path].sum() + moves[(5, *path), (*path, 5)].sum())
        for path in itertools.product(range(5), repeat=5)
        if not any(path[word] for word in taken)
    }
    chunks = {path: schemes.decode([STATES[state] for state in path]) for path in weights}
    expected = {(taken.start, taken.stop, "R"): 1.0}
    for chunk in chunks[max(weights, key=weights.get)]:
        holding = sum(weight for path, weight in weights.items() if chunk in chunks[path])
        expected[chunk] = holding / sum(weights.values())

    term = " ".join(words[word] for word in taken)
    tagger = scripted(lambda word: scores[words.index(word)], moves, terms={"R": [term]})
    for given in " ".join(words), Document.from_words([words]):
        spans = tagger.tag(given).spans
        found = {(s.start // 2, (s.end + 1) // 2, s.label): s.score for s in spans}
        assert found == pytest.approx(expected, abs=1e-4)
    assert tagger.tag_words([words]) == [schemes.encode(sorted(expected), 5)]


@pytest.mark.parametrize("block_words", [2, 1000])
def test_a_match_votes_only_for_a_label_that_the_model_has(monkeypatch, block_words):
    monkeypatch.setattr(decoder, "BLOCK_WORDS", block_words)
    scores = {"Ada": [9, 0, 0, 0, 0], "Kiel": [1, -9, 0, -9, -9]}
    document = Document.from_words([["Ada", "Kiel"], ["Kiel"]])
    own = scripted(scores.get, context_weight=4, terms={"X": ["Ada Kiel"]}).tag(document)
    assert labelled(own) == [("Ada Kiel", "X"), ("Kiel", "X")]
    assert own.spans[1].score == pytest.approx(1 / (1 + np.exp(1 - 4 / 2)), abs=1e-3)
    other = scripted(scores.get, context_weight=4, terms={"R": ["Ada Kiel"]}).tag(document)
    assert labelled(other) == [("Ada Kiel", "R")]


def test_matches_hold_in_the_windows_of_a_huge_sentence():
    tagger = scripted(lambda _: [0, -9, 9, -9, -9], terms={"R": ["b c"]})
    assert tagger.tag_words([list("abc") * 900]) == [["B-X", "B-R", "I-R"] * 900]


def test_the_longest_match_wins_then_the_first_and_then_the_first_rule():
    tagger = scripted(
        lambda _: [9, 0, 0, 0, 0],
        patterns={"P": [r"\d+", " e "], "Q": "e|f"},
        terms={"T": ["a b", "b c d", "e", "f", "g h", "h i"]},
        detect=["ip"],
    )
    assert labelled(tagger.tag("a b c d e f g h i 10.0.0.1 7")) == [
        *[("b c d", "T"), ("e", "P"), ("f", "Q")],
        *[("g h", "T"), ("10.0.0.1", "IP"), ("7", "P")],
    ]


def test_a_match_inside_a_word_leaves_the_model_no_part_of_it():
    tagger = scripted(lambda _: [0, -9, 9, -9, -9], patterns={"N": r"\d+"})
    document = tagger.tag("go ab12cd34")
    assert labelled(document) == [("go", "X"), ("12", "N"), ("34", "N")]
    assert document.sentences[0].words == ["go", "ab", "12", "cd", "34"]
    split = tagger.tag(Document.from_words([["go", "ab12cd34"]]))
    assert labelled(split) == [("go", "X"), ("ab12cd34", "N")]


def test_a_match_joins_the_tokenizers_sentences_but_not_those_of_the_data():
    tagger = lettertag.load(terms={"BAND": ["Panic! At the Disco", "Ada's"]}, min_score=1)
    document = tagger.tag("We saw Panic! At the Disco in Oslo.")
    assert document.spans == [Span(7, 26, "Panic! At the Disco", "BAND", 1.0, "term")]
    assert len(document.sentences) == 1
    words = [["Panic", "!"], [], ["At", "the", "Disco", "Ada", "'s"]]
    assert tagger.tag_words(words) == [["O", "O"], [], ["O", "O", "O", "B-BAND", "I-BAND"]]


def test_rules_read_the_text_as_it_is_shown():
    tagger = lettertag.load(terms={"T": ["AT&T"]}, patterns={"ORDER": r"#A-\d+"}, min_score=1)
    text = '<p title="#A-1">AT&amp;T has #A-<i>2</i>3.</p><script>#A-4</script>'
    page = Document(text, file="a.html")
    for given in page, lettertag.load("en-pos").tag(page):
        assert labelled(tagger.tag(given)) == [("AT&amp;T", "T"), ("#A-<i>2</i>3", "ORDER")]


def test_a_wrap_within_a_given_sentence_is_a_space():
    sentence = Sentence(["On", "+44", "20", "7946", "0958", "."], [], [0, 3, 7, 10, 16, 20])
    document = Document("On +44 20 7946\r\n0958.", [sentence])
    found = lettertag.load(detect="phone").tag(document)
    assert labelled(found) == [("+44 20 7946\r\n0958", "PHONE")]


def test_case_and_the_flags_of_compiled_patterns():
    patterns = {"P": [re.compile("x y", re.I | re.X), regex.compile("^z$", regex.M)]}
    tagger = lettertag.load(terms={"T": ["US"]}, match_case=True, patterns=patterns, min_score=1)
    assert labelled(tagger.tag("us US XY\n\nz")) == [("US", "T"), ("XY", "P"), ("z", "P")]


def test_a_pickle_and_plain_python_give_the_same_answers(file):
    path, text = file("drugs.txt", "aspirin"), "Ada Lovelace took Aspirin: ada@example.com, #1"
    rules = {"terms": {"DRUG": path}, "detect": ["email"], "patterns": {"N": r"#\d"}}
    tagger, slow = lettertag.load(**rules), lettertag.load(jit=False, **rules)
    path.unlink()
    assert [span.rule for span in tagger.tag(text).spans] == [None, "term", "detector", "pattern"]
    assert pickle.loads(pickle.dumps(tagger)).tag(text) == slow.tag(text) == tagger.tag(text)
    assert tagger.labels == sorted([*lettertag.load().labels, "DRUG", "EMAIL", "N"])
    assert tagger.checksum == slow.checksum != lettertag.load().checksum


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patterns": {"ORDER": "(a"}}, "for ORDER, .a, is not valid"),
        ({"patterns": {"ORDER": ["a", r"\d*"]}}, "for ORDER.*the empty string"),
        ({"patterns": {"ORDER": r"\b"}}, "for ORDER.*the empty string"),
        ({"patterns": {"ORDER": 7}}, "for ORDER is 7"),
        ({"patterns": ["a"]}, "a label for each"),
        ({"patterns": {"O": "a"}}, "'O' cannot be a label"),
        ({"terms": {"DRUG": "aspirin"}}, "no file aspirin"),
        ({"terms": {"DRUG": ["aspirin", float("nan")]}}, "for DRUG include nan"),
        ({"match_case": True}, "is for terms"),
        ({"detect": ["mail"]}, "no detector 'mail'"),
        ({"detect": "phone", "phone_regions": ["UK"]}, "no phone region 'UK'"),
        ({"phone_regions": ["GB"]}, "not among the detectors"),
        ({"model": "en-pos", "detect": "url"}, "plain tag"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(LettertagError, match=message):
        lettertag.load(**options)
