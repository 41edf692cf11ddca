from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from lettertag import Document
from lettertag.scoring import Scores
from lettertag.scoring.matching import Matched
from lettertag.scoring.metrics import Metric
from lettertag.scoring.mistakes import confusion, confusion_table, find_mistakes, overlapping

ITEMS = st.lists(
    st.builds(
        lambda start, length, label: (start, start + length, label),
        st.integers(0, 8),
        st.integers(1, 4),
        st.sampled_from("ABC"),
    ),
    max_size=8,
    unique=True,
)


def scores_of(correct, missed, wrong):
    matched = Matched(Document.from_words([["word"] * 3]), correct, missed, wrong)
    return Scores("conlleval", True, Metric.parse("auto"), [matched], [])


def overlap(one, other):
    return one[0] < other[1] and other[0] < one[1]


@given(ITEMS, ITEMS)
def test_the_sweep_finds_what_trying_every_pair_does(stretches, items):
    expected = [[item for item in sorted(items) if overlap(item, s)] for s in stretches]
    assert overlapping([s[:2] for s in stretches], items) == expected


@given(ITEMS, ITEMS)
def test_every_count_agrees_however_the_spans_overlap(gold, predicted):
    correct = [item for item in gold if item in predicted]
    missed, wrong = ([item for item in side if item not in correct] for side in (gold, predicted))
    scores = scores_of(correct, missed, wrong)
    mistakes = find_mistakes(scores)
    assert sorted(m.gold for m in mistakes if m.gold) == sorted(missed)
    assert {item for m in mistakes for item in m.predicted} == set(wrong)
    kinds = Counter(m.kind for m in mistakes)
    same_ends = Counter(item[:2] for item in missed) & Counter(item[:2] for item in wrong)
    assert kinds["wrong type"] == same_ends.total()
    for lost in (m.gold for m in mistakes if m.kind == "missed"):
        assert not any(overlap(lost, m.item) for m in mistakes if m.kind == "spurious")

    rows, columns, counts = confusion_table(scores, mistakes)
    assert sum(counts[row, "(missed)"] for row in rows) == kinds["missed"]
    assert sum(counts[row, "(boundary)"] for row in rows) == kinds["wrong boundary"]
    assert sum(counts["(spurious)", column] for column in columns) == kinds["spurious"]
    matrix = confusion(scores)
    for label in "ABC":
        n_gold, n_predicted = (sum(item[2] == label for item in side) for side in (gold, predicted))
        assert sum(counts[label, column] for column in columns) == n_gold
        assert sum(matrix.get(label, {}).values()) == n_gold
        assert sum(row.get(label, 0) for row in matrix.values()) == n_predicted


def test_a_wrong_type_does_not_explain_the_span_inside_it():
    scores = scores_of([], [(0, 9, "A"), (0, 4, "B")], [(0, 9, "C")])
    assert [m.cell for m in find_mistakes(scores)] == [("B", "(missed)"), ("A", "C")]


def test_a_wrong_prediction_with_golds_ends_and_label_is_not_on_the_diagonal():
    scores = scores_of([], [(0, 9, "A")], [(0, 9, "A")])
    assert confusion(scores) == {"(none)": {"A": 1}, "A": {"(none)": 1}}
    assert [m.kind for m in find_mistakes(scores)] == ["wrong boundary"]


def test_the_terminals_table_agrees_with_its_count_of_errors(cli, file):
    gold = file("gold.conll", "a\tB-X\nb\tI-X\nc\tO\nd\tB-X\ne\tO\nf\tO\n")
    predicted = file("predicted.conll", "a\tB-X\nb\tO\nc\tO\nd\tO\ne\tO\nf\tB-X\n")
    said = " ".join(cli("evaluate", gold, "--predicted", predicted)[1].split())
    assert "X (boundary) (missed) X 0 1 1 (spurious) 1 0 0" in said
    assert "1 missed, 1 spurious, 0 wrong type, 1 wrong boundary" in said
