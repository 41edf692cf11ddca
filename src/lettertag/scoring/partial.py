"""Scores against gold labels that miss some spans."""

from typing import Any

from lettertag.scoring.metrics import Counts
from lettertag.scoring.scores import Scores


def _known(counts: Counts) -> dict[str, float]:
    given = counts.as_dict()
    kept = {key: given[key] for key in ("recall", "correct", "predicted", "support")}
    return {"least_precision": counts.precision} | kept


class PartialScores(Scores):
    """If spans are missed at random, recall is right, and precision too low by an unknown factor.

    F1 would then favour a model that misses spans too.
    """

    @classmethod
    def of(cls, scores: Scores) -> PartialScores:
        return cls(scores.rule, scores.has_spans, scores.metric, scores.matches, scores.pairs)

    @property
    def score(self) -> float:
        """The geometric mean of precision and recall, weighted as in `metric`. The factor is the
        same for every model, so this ranks them as complete labels would."""
        share = 1 / (1 + self.metric.beta**2)
        return float(self.precision**share * self.recall ** (1 - share))

    @property
    def summary(self) -> str:
        return (
            f"{self._title} {100 * self.recall:.2f}, precision at least {100 * self.precision:.2f}"
        )

    @property
    def _title(self) -> str:
        return "recall" if self.metric.label is None else f"recall of {self.metric.label}"

    def as_dict(self) -> dict[str, Any]:
        return _known(self.total) | {
            "rule": self.rule,
            "metric": self._title,
            "score": self.recall,
            "per_label": {name: _known(counts) for name, counts in self.per_label.items()},
        }
