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
    """Score predictions against gold labels for the same text.

    Spans are right if their label and both offsets are, and plain tags are scored word by word. See
    docs/tagging.md.

    Args:
        gold: The right labels, in any form that `train` takes.
        predicted: The labels to score, in any such form, such as the result of `Tagger.tag_many`.
        strict: True takes an illegal sequence of tags, such as an `I-` with no `B-`, for no span.
            By default it counts, as in conlleval.
        metric: What `Scores.score` measures: `f1`, `f0.5`, or one label's score, as in `f0.5:i`.
            `auto` is F1 for spans and accuracy for plain tags.
        alternatives: The gold texts again, with other spans that also count as right, as in BC2GM.
        quiet: True logs no warnings. They are in `Scores.warnings` either way.
    """
    return scoring.evaluate(
        as_documents(gold, "the gold data"),
        as_documents(predicted, "the predictions"),
        strict=strict,
        metric=metric,
        alternatives=None if alternatives is None else as_documents(alternatives, "alternatives"),
        quiet=quiet,
    )
