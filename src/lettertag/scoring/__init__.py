"""Scores, breakdowns and lists of errors."""

from lettertag.scoring.metrics import Counts, Metric
from lettertag.scoring.scores import Scores, evaluate

__all__ = ["Counts", "Metric", "Scores", "evaluate"]
