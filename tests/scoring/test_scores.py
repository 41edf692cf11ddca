import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import metrics, scheme

import lettertag
from lettertag import Document, LettertagError, evaluate
from lettertag.scoring import Counts
from lettertag.scoring.mistakes import confusion, find_mistakes
from lettertag.scoring.significance import p_value
from lettertag.scoring.vocabulary import vocabulary_breakdown
from lettertag.text.annotation import TextSpans
from lettertag.text.spans import Mark

pytestmark = pytest.mark.filterwarnings("ignore:.*ill-defined")


def documents(*sentences):
    """A document for each list or string of tags."""
    tags = [s.split() if isinstance(s, str) else list(s) for s in sentences]
    return [Document.from_words([[f"w{n}" for n in range(len(t))]], [t]) for t in tags]


def pairs_of(prefixes):
    tag = st.sampled_from(["O", *(f"{p}-{label}" for p in prefixes for label in "XY")])
    return st.lists(st.lists(st.tuples(tag, tag), min_size=1, max_size=8), min_size=1, max_size=4)


def sides(pairs):
    return ([[pair[side] for pair in sentence] for sentence in pairs] for side in (0, 1))


@given(pairs_of("BI") | pairs_of("BIES"))
def test_conlleval_rules_agree_with_seqeval(pairs):
    gold, predicted = sides(pairs)
    scores = evaluate(documents(*gold), documents(*predicted))
    reference = (metrics.precision_score, metrics.recall_score, metrics.f1_score)
    expected = [score(gold, predicted) for score in reference]
    assert [scores.precision, scores.recall, scores.f1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("prefixes", "anchor", "rules"), [("BI", "B-X", scheme.IOB2), ("BIES", "S-X", scheme.IOBES)]
)
@given(data=st.data())
def test_strict_rules_agree_with_seqeval(prefixes, anchor, rules, data):
    # Some legal tags, so that the scheme is not in doubt.
    gold, predicted = sides([[(anchor, anchor)]] * 40 + data.draw(pairs_of(prefixes)))
    scores = evaluate(documents(*gold), documents(*predicted), strict=True)
    assert scores.f1 == pytest.approx(
        metrics.f1_score(gold, predicted, mode="strict", scheme=rules)
    )


def test_shared_cases(shared, subtests):
    for case in json.loads((shared / "cases/score/cases.json").read_bytes()):
        gold, predicted = documents(*case["gold"]), documents(*case["predicted"])
        with subtests.test(case["name"]):
            if case["scheme"] is None:
                expected = case["accuracy"]["correct"] / case["accuracy"]["total"]
                assert evaluate(gold, predicted).accuracy == expected
                continue
            for rule in ("conlleval", "strict"):
                scores = evaluate(gold, predicted, strict=rule == "strict")
                assert scores.total == Counts(*(case[rule][k] for k in ("tp", "predicted", "gold")))


def test_the_conlleval_sample(shared):
    path = shared / "corpora/conlleval/output.txt.gz"
    scores = evaluate(lettertag.read(path, tag_column=3), lettertag.read(path))
    assert scores.total == Counts(371, 539, 459)
    assert (round(scores.accuracy, 4), round(scores.per_label["NP"].f1, 4)) == (0.8408, 0.7116)


def test_f_beta_of_one_tag():
    scores = evaluate(documents("i i i i c c"), documents("i c c c i c"), metric="f0.5:i")
    assert (scores.precision, scores.recall) == (0.5, 0.25)
    assert scores.score == pytest.approx(1.25 * 0.5 * 0.25 / (0.25 * 0.5 + 0.25))
    with pytest.raises(LettertagError, match="'x' does not occur"):
        evaluate(documents("i c"), documents("i c"), metric="f1:x")


def test_an_alternative_finds_the_gold_span_that_it_overlaps():
    gold, other = documents("B-G I-G O B-G O O"), documents("O B-G O O O B-G")
    scores = evaluate(gold, documents("O B-G O O B-G B-G"), alternatives=other)
    assert scores.total == Counts(correct=1, predicted=2, gold=2)


def test_the_interval_is_that_of_a_proportion():
    scores = evaluate(documents(*["a"] * 400), documents(*["a"] * 320, *["b"] * 80))
    margin = 1.96 * (0.8 * 0.2 / 400) ** 0.5
    assert scores.interval == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.005)


def test_documents_may_be_marked_on_one_side_only():
    joined = Document.from_words([["w0"], ["w0", "w1"]], [["B-X"], ["O", "B-X"]])
    assert evaluate([joined], documents("B-X", "B-X O")).total == Counts(1, 2, 2)


@pytest.mark.parametrize("predicted", [["O O"], ["O", "O", "O"], ["O"], []])
def test_other_text_is_refused(predicted):
    with pytest.raises(LettertagError, match="same text"):
        evaluate(documents("B-X", "O"), documents(*predicted))


def test_label_sets_that_do_not_meet_are_pointed_out(caplog):
    evaluate(documents("B-PER"), documents("B-PERSON"))
    assert "only gold has PER; only the predictions have PERSON" in caplog.text


def marked(text, *marks):
    marks = [Mark(tuple(fragments), label) for *fragments, label in marks]
    return Document(text, annotation=TextSpans.of(text, marks))


STRETCH = st.tuples(st.integers(0, 7), st.integers(1, 4)).map(lambda p: (p[0], p[0] + p[1]))
MARKS = st.sets(st.tuples(STRETCH, st.sampled_from("XY")), max_size=6)


@given(MARKS, MARKS)
def test_nested_and_crossing_spans_count_on_both_sides(gold, predicted):
    scores = evaluate([marked("abcdefghijkl", *gold)], [marked("abcdefghijkl", *predicted)])
    assert scores.total == Counts(len(gold & predicted), len(predicted), len(gold))


def test_a_discontinuous_span_needs_its_gap():
    gold = marked("a b c", ((0, 1), (4, 5), "Z"))
    assert evaluate([gold], [gold]).total == Counts(1, 1, 1)
    assert evaluate([gold], [marked("a b c", ((0, 5), "Z"))]).total == Counts(0, 1, 1)


def test_a_word_cut_by_a_gold_span_is_no_help(model):
    gold = marked("We sailed from LondonDocks at dawn.", ((15, 21), "LOC"))
    assert "London" in gold.sentences[0].words
    tagger = lettertag.load(model)
    for tagged in (tagger.tag(gold), *tagger.tag_afresh([gold])):
        assert "LondonDocks" in tagged.sentences[0].words
        assert evaluate([gold], [tagged]).recall == 0


def test_unlabelled_sentences_are_not_scored():
    gold = Document.from_words([["a"], ["b"]], [["x"], []])
    predicted = Document.from_words([["a"], ["b"]], [["x"], ["y"]])
    assert evaluate([gold], [predicted]).total == Counts(1, 1, 1)


def test_a_prediction_is_judged_unless_all_its_words_are_unknown():
    scores = evaluate(documents("B-X ? ? O ? O"), documents("B-X B-X I-X O B-X I-X"))
    assert scores.total == Counts(correct=1, predicted=2, gold=1)
    assert scores.accuracy == 2 / 3


def test_gold_that_was_read_for_some_labels_judges_only_those(file):
    gold = lettertag.read(file("a.conll", "w0 B-X\nw1 B-Y\nw2 O\n"), keep="X")
    assert evaluate(gold, documents("B-X B-Y B-X")).total == Counts(1, 2, 1)


@pytest.mark.parametrize(
    ("gold", "predicted", "advised"),
    [
        (["B-A B-B O"], ["B-A O B-C"], None),
        (["B-A B-B"], ["B-A B-C"], None),
        (["B-A B-PER"] * 3, ["B-A B-PERSON"] * 3, "--rename PERSON=PER"),
        (["B-GENE O"] * 5, ["B-GENE B-DATE"] * 5, "--keep GENE"),
        (["B-A"] * 20, ["B-A"] * 20, "Every answer agrees"),
    ],
)
def test_advice_needs_evidence(gold, predicted, advised):
    warnings = evaluate(documents(*gold), documents(*predicted)).warnings
    assert [advised in warning for warning in warnings] == [True] * bool(advised)


def test_kinds_of_error_and_confusion():
    gold = documents("B-A O B-A O B-A I-A O O B-B")
    scores = evaluate(gold, documents("O O B-B O B-A O O B-A B-B"))
    kinds = [mistake.kind for mistake in find_mistakes(scores)]
    assert kinds == ["missed", "wrong type", "wrong boundary", "spurious"]
    assert confusion(scores) == {"(none)": {"A": 2}, "A": {"(none)": 2, "B": 1}, "B": {"B": 1}}


def test_a_span_is_out_of_a_vocabulary_if_any_word_is():
    scores = evaluate(documents("B-X B-X I-X B-X O"), documents("B-X B-X I-X O B-X"))
    groups = vocabulary_breakdown(scores, lambda _: ({"w0", "w1", "w3"}, {"w0", "w2", "w4"}))
    assert groups == {
        "IV": Counts(1, 1, 1),
        "OOTV": Counts(0, 1, 0),
        "OOEV": Counts(0, 0, 1),
        "OOBV": Counts(1, 1, 1),
    }


def test_significance_allows_for_seeds():
    rng, gold = np.random.default_rng(0), documents(*[["a"] * 10] * 100)

    def runs(*accuracies):
        guesses = (np.where(rng.random((100, 10)) < p, "a", "b").tolist() for p in accuracies)
        return [evaluate(gold, documents(*guess)) for guess in guesses]

    baseline = runs(0.7, 0.7, 0.7)
    assert p_value(runs(0.8, 0.8, 0.8), baseline) < 0.01
    assert p_value(runs(0.99, 0.9, 0.51), baseline) > 0.2
    assert p_value(baseline, baseline) > 0.9


def test_spans_scored_against_plain_tags_are_pointed_out():
    spans, plain = ([(["Ada", "left"], tags)] for tags in (["B-PER", "O"], ["PROPN", "VERB"]))
    for gold, predicted in (spans, plain), (plain, spans):
        (warning,) = evaluate(gold, predicted, quiet=True).warnings
        assert "plain tags" in warning
    assert not evaluate(plain, plain).warnings
