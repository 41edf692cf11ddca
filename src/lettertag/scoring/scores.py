"""Scoring predicted documents against gold ones."""

import logging
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lettertag.errors import LettertagError
from lettertag.scoring import matching
from lettertag.scoring.advice import advice
from lettertag.scoring.alignment import align
from lettertag.scoring.matching import Matched
from lettertag.scoring.metrics import Counts, Metric
from lettertag.text.document import Document, kind_of
from lettertag.text.schemes import detect_scheme

log = logging.getLogger(__name__)
N_RESAMPLES = 2000
_FEWEST_DOCUMENTS = 30  # With fewer, sentences are resampled instead.


def count_outcomes(correct: int, missed: int, wrong: int) -> Counts:
    return Counts(correct, correct + wrong, correct + missed)


def fbeta_of_rows(counts: NDArray[Any], beta: float) -> NDArray[Any]:
    """F-beta for an array whose last axis is correct, missed, wrong."""
    correct, missed, wrong = np.moveaxis(counts, -1, 0)
    weighted = (1 + beta**2) * correct
    scores: NDArray[Any] = weighted / np.maximum(weighted + beta**2 * missed + wrong, 1e-9)
    return scores


@dataclass(frozen=True)
class Scores:
    """What `evaluate` gives. Scores are fractions from 0 to 1.

    With a metric for one label, the totals are that label's.
    """

    rule: str
    """The name of the rule by which answers were matched, such as `conlleval`."""
    has_spans: bool
    metric: Metric
    matches: list[Matched] = field(repr=False)
    pairs: list[tuple[Document, Document]] = field(repr=False)

    def __repr__(self) -> str:
        names = ("precision", "recall", "f1", "accuracy")
        return f"Scores({', '.join(f'{name}={getattr(self, name):.4f}' for name in names)})"

    @cached_property
    def per_label(self) -> dict[str, Counts]:
        """The counts and scores of each label."""
        correct, missed, wrong = (
            Counter(item[2] for matched in self.matches for item in getattr(matched, outcome))
            for outcome in ("correct", "missed", "wrong")
        )
        labels = sorted({*correct, *missed, *wrong})
        return {name: count_outcomes(correct[name], missed[name], wrong[name]) for name in labels}

    @cached_property
    def per_layer(self) -> dict[str, Counts]:
        """The `outermost` and the `nested` spans, each scored against their like alone.

        Empty if neither side has nested spans.
        """
        if all(len(side.all_spans) == len(side.spans) for pair in self.pairs for side in pair):
            return {}
        outermost, nested = np.zeros((2, 3), int)
        for pair in self.pairs:
            gold, predicted = ([(s.start, s.end, s.label) for s in side.all_spans] for side in pair)
            # Of two spans with the same ends, the outer is the one that the other side has first.
            places = {item: place for place, item in enumerate(predicted)}
            gold.sort(key=lambda item: places.get(item, len(places)))
            ours, theirs = map(matching.nested_among, (gold, predicted))
            given = set(matching.judged(pair[0], predicted))
            for counts, wanted, found in (
                (outermost, {*gold} - ours, given - theirs),
                (nested, ours, given & theirs),
            ):
                counts += len(wanted & found), len(found), len(wanted)
        return {"outermost": Counts(*outermost.tolist()), "nested": Counts(*nested.tolist())}

    @cached_property
    def total(self) -> Counts:
        """The counts of all labels together."""
        if self.metric.label is not None:
            return self.per_label.get(self.metric.label, Counts())
        rows = [(c.correct, c.predicted, c.gold) for c in self.per_label.values()]
        return Counts(*map(sum, zip(*rows, strict=True)))

    @property
    def precision(self) -> float:
        """The share of the predictions that are right."""
        return self.total.precision

    @property
    def recall(self) -> float:
        """The share of the gold spans, or plain tags, that were found."""
        return self.total.recall

    @property
    def f1(self) -> float:
        """The harmonic mean of `precision` and `recall`."""
        return self.total.f1

    @property
    def score(self) -> float:
        """The value of `evaluate`'s `metric`: by default F1 for spans, and accuracy for tags."""
        return self.total.fbeta(self.metric.beta)

    @property
    def summary(self) -> str:
        return f"{self.metric.title(self.has_spans)} {100 * self.score:.2f}"

    @cached_property
    def accuracy(self) -> float:
        """The share of gold words that were predicted with the right tag."""
        # Like conlleval, compare tags as written where that is meaningful.
        sides = zip(*self.pairs, strict=True)
        written = ((matching.written_tags(s) for d in side for s in d.sentences) for side in sides)
        as_written = len(set(map(detect_scheme, written))) == 1
        correct = n_words = 0
        for pair in self.pairs:
            gold, predicted = (matching.word_items(side, as_written) for side in pair)
            correct += len(set(gold).intersection(predicted))
            n_words += len(gold)
        return correct / n_words if n_words else 0.0

    @property
    def resampled_unit(self) -> str:
        return "documents" if len(self.matches) >= _FEWEST_DOCUMENTS else "sentences"

    @cached_property
    def unit_counts(self) -> NDArray[np.int64]:
        """Correct, missed and wrong items in each `resampled_unit`. Shape (n_units, 3)."""
        rows = []
        for document, *outcomes in self.matches:
            starts = [s.starts[0] for s in document.sentences[1:] if s.words]
            edges = starts if self.resampled_unit == "sentences" else []
            counts = [[0, 0, 0] for _ in range(len(edges) + 1)]
            for column, items in enumerate(outcomes):
                for start, _, label in items:
                    counts[bisect_right(edges, start)][column] += self.metric.label in (None, label)
            rows += counts
        return np.array(rows, np.int64)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """A 95% percentile bootstrap interval for `score`."""
        # Units with the same counts are interchangeable, so only their number is drawn.
        kinds, sizes = np.unique(self.unit_counts, axis=0, return_counts=True)
        draws = np.random.default_rng(0).multinomial(sizes.sum(), sizes / sizes.sum(), N_RESAMPLES)
        low, high = np.quantile(fbeta_of_rows(draws @ kinds, self.metric.beta), [0.025, 0.975])
        return float(low), float(high)

    @property
    def warnings(self) -> list[str]:
        """Signs that the scores may mislead, each as a message."""
        return advice(self.pairs, self.per_label, self.has_spans)

    def as_dict(self) -> dict[str, Any]:
        """Give the scores as plain data, with those of each label."""
        layers = {name: counts.as_dict() for name, counts in self.per_layer.items()}
        return (
            self.total.as_dict()
            | {
                "accuracy": self.accuracy,
                "rule": self.rule,
                "metric": self.metric.title(self.has_spans),
                "score": self.score,
                "interval": self.interval,
                "per_label": {name: counts.as_dict() for name, counts in self.per_label.items()},
                "warnings": self.warnings,
            }
            | ({"per_layer": layers} if layers else {})
        )


def evaluate(
    gold: Iterable[Document],
    predicted: Iterable[Document],
    *,
    strict: bool = False,
    metric: str = "auto",
    alternatives: Iterable[Document] | None = None,
    quiet: bool = False,
) -> Scores:
    """Score spans by their offsets and label, or plain tags word by word.

    Args:
        strict: Spans whose tags break their scheme, as an `I-` with no `B-`, do not count. By
            default they do, as in conlleval.
        metric: What `score` and `interval` measure: `auto`, `f0.5`, `f0.5:LABEL` and so on.
        alternatives: The gold texts again, with other spans that are also accepted.
        quiet: Do not log the result's `warnings`.
    """
    measure = Metric.parse(metric)
    pairs = [pair for pair in align(gold, predicted) if pair[0].is_labelled]
    golds = [pair[0] for pair in pairs]
    if not pairs:
        raise LettertagError("The gold data has no labels to score against. Give labelled data.")
    has_spans = kind_of(golds) == "spans"
    if not has_spans:
        rule = "word by word"
        matches = [
            matching.match(pair, matching.word_items(pair[0]), matching.word_items(pair[1]))
            for pair in pairs
        ]
    else:
        rule, gold_scheme, predicted_scheme = "conlleval", None, None
        if strict:
            gold_scheme, predicted_scheme = map(matching.scheme_of, zip(*pairs, strict=True))
            if predicted_scheme == "IOB1" and gold_scheme != "IOB1":
                predicted_scheme = "BIO"  # Its orphans are errors, not a scheme of its own.
            rule = f"strict {gold_scheme}"
        others: Iterable[list[matching.Item]] = repeat([])
        if alternatives is not None:
            rule += ", with alternative answers"
            others = _alternative_items(golds, alternatives)
        matches = [
            matching.match(
                (ours, theirs),
                matching.span_items(ours, gold_scheme),
                matching.span_items(theirs, predicted_scheme),
                other,
            )
            for (ours, theirs), other in zip(pairs, others, strict=False)
        ]
    scores = Scores(rule, has_spans, measure, matches, pairs)
    if measure.label is not None and measure.label not in scores.per_label:
        raise LettertagError(
            f"The metric's label {measure.label!r} does not occur. "
            f"The labels are: {', '.join(scores.per_label)}."
        )
    for warning in () if quiet else scores.warnings:
        log.warning(warning)
    return scores


def _alternative_items(
    gold: list[Document], alternatives: Iterable[Document]
) -> list[list[matching.Item]]:
    items = [matching.span_items(other) for _, other in align(gold, alternatives)]
    if len(items) != len(gold):
        raise LettertagError("The alternatives must be divided into the same documents as gold.")
    return items
