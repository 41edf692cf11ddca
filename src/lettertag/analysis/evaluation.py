"""`lettertag.evaluate`."""

from lettertag import scoring
from lettertag.formats.in_memory import Data, as_documents


def evaluate(
    gold: Data,
    predicted: Data,
    *,
    strict: bool = False,
    metric: str = "auto",
    alternatives: Data | None = None,
    quiet: bool = False,
) -> scoring.Scores:
    """Score predictions for the same text. Each side is anything that `lettertag.train` takes.

    Args:
        strict: An illegal sequence of tags is no span.
        metric: What `Scores.score` is: `f1`, `f0.5`, or one label's, as in `f0.5:i`.
        alternatives: Other spans that count as right, as in BC2GM.
        quiet: Log no warnings. They are in `Scores.warnings` either way.
    """
    return scoring.evaluate(
        as_documents(gold, "the gold data"),
        as_documents(predicted, "the predictions"),
        strict=strict,
        metric=metric,
        alternatives=None if alternatives is None else as_documents(alternatives, "alternatives"),
        quiet=quiet,
    )
