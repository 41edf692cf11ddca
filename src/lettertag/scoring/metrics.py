"""Counts, and the single numbers that are made from them."""

import re
from dataclasses import dataclass

from lettertag.errors import LettertagError


@dataclass(frozen=True)
class Counts:
    """How many spans or plain tags were right, of one label or of all."""

    correct: int = 0
    """How many predictions are right."""
    predicted: int = 0
    """How many predictions there are."""
    gold: int = 0
    """How many the gold data has."""

    @property
    def precision(self) -> float:
        """`correct` divided by `predicted`, or 0 if nothing was predicted."""
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        """`correct` divided by `gold`, or 0 if the gold data has none."""
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        """The harmonic mean of `precision` and `recall`."""
        return self.fbeta(1)

    def fbeta(self, beta: float) -> float:
        """Give the F-score (1 + β²) P R / (β² P + R).

        Args:
            beta: How many times as much recall matters as precision.
        """
        total = beta**2 * self.gold + self.predicted
        return (1 + beta**2) * self.correct / total if total else 0.0

    def as_dict(self) -> dict[str, float]:
        """Give the scores and counts as a dictionary, in which `gold` is called `support`."""
        scores = {"precision": self.precision, "recall": self.recall, "f1": self.f1}
        return scores | {"correct": self.correct, "predicted": self.predicted, "support": self.gold}


@dataclass(frozen=True)
class Metric:
    """F-beta over all labels or over one. Over all plain tags, any F-beta is the accuracy."""

    beta: float = 1.0
    label: str | None = None

    @classmethod
    def parse(cls, name: str) -> Metric:
        """Reads `auto`, `f1`, `f0.5`, `f0.5:LABEL` and the like."""
        if name == "auto":
            return cls()
        match = re.fullmatch(r"[fF](\d{1,3}(?:\.\d+)?)(?::(.+))?", name)
        if not match:
            raise LettertagError(
                f"Unknown metric {name!r}. Use auto, f1, f0.5, or f0.5:LABEL for one label alone."
            )
        return cls(float(match[1]), match[2])

    def title(self, has_spans: bool) -> str:
        if self.label is not None:
            return f"F{self.beta:g} of {self.label}"
        return f"F{self.beta:g}" if has_spans else "accuracy"
