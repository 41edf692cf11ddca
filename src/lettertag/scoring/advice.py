"""What to know before trusting a score."""

from collections import Counter
from collections.abc import Iterator

from lettertag.scoring.matching import span_items, word_items
from lettertag.scoring.metrics import Counts
from lettertag.text.annotation import TextSpans
from lettertag.text.document import Document, kind_of

Pairs = list[tuple[Document, Document]]
_MANY = 20  # With fewer items, that a label is absent or that all are right may be chance.


def _other_names(pairs: Pairs, per_label: dict[str, Counts], has_spans: bool) -> dict[str, str]:
    """Predicted labels that gold lacks, and that stand where gold has one never predicted."""
    only_gold = {name for name, counts in per_label.items() if not counts.predicted}
    only_predicted = {name for name, counts in per_label.items() if not counts.gold}
    meetings: Counter[tuple[str, str]] = Counter()
    for gold, predicted in pairs if only_gold and only_predicted else ():
        items = span_items if has_spans else word_items
        ours = {(start, end): label for start, end, label in items(gold) if label in only_gold}
        meetings.update(
            (label, ours[start, end])
            for start, end, label in items(predicted)
            if label in only_predicted and (start, end) in ours
        )
    # Among labels that mostly agree, one confusion of two rare ones is an error like any other.
    fewest = 3 if len(per_label) > len(only_gold) + len(only_predicted) else 1
    return {
        theirs: ours
        for (theirs, ours), n in reversed(meetings.most_common())
        if n >= fewest and 3 * n >= min(per_label[theirs].predicted, per_label[ours].gold)
    }


def _on_labels(pairs: Pairs, per_label: dict[str, Counts], has_spans: bool) -> Iterator[str]:
    if names := _other_names(pairs, per_label, has_spans):
        renamings = ",".join(f"{theirs}={ours}" for theirs, ours in sorted(names.items()))
        yield (
            f"The label sets differ: only gold has {', '.join(sorted(set(names.values())))}; only "
            f"the predictions have {', '.join(sorted(names))}. "
            f"Match them with --rename {renamings}."
        )
    unused = {
        name: c.predicted for name, c in per_label.items() if not c.gold and name not in names
    }
    n_predicted = sum(counts.predicted for counts in per_label.values())
    if has_spans and sum(unused.values()) >= max(_MANY / 4, n_predicted / 10):
        used = ",".join(name for name, counts in per_label.items() if counts.gold)
        yield (
            f"{sum(unused.values()):,} predictions count as wrong because gold never uses their "
            f"labels ({', '.join(unused)}). If it was not labelled for those, score only its own "
            f"with --keep {used}."
        )


def advice(pairs: Pairs, per_label: dict[str, Counts], has_spans: bool) -> list[str]:
    gold, predicted = zip(*pairs, strict=True)
    if (kind_of(predicted) == "spans") != has_spans and any(d.is_labelled for d in predicted):
        return [
            "One side has spans and the other plain tags. Check the model, or choose the "
            "gold file's column with --tag-column."
        ]
    notes = list(_on_labels(pairs, per_label, has_spans))
    counts = per_label.values()
    if any(d.annotation and d.annotation.author == "model" for d in gold):
        notes.append("The gold labels are a model's, so the score only measures agreement with it.")
    elif sum(c.gold for c in counts) >= _MANY and all(c.f1 == 1 for c in counts):
        notes.append(
            "Every answer agrees. If this model tagged the gold data or was trained on it, the "
            "score says nothing about new text."
        )
    n_gold, n_predicted = (
        sum(
            len(annotation.nested) + len(annotation.set_aside)
            for document in side
            if isinstance(annotation := document.annotation, TextSpans)
        )
        for side in (gold, predicted)
    )
    if n_gold and not n_predicted:
        notes.append(
            f"{n_gold:,} gold spans overlap others or are discontinuous, and no prediction does. "
            "Each counts as missed unless predicted exactly."
        )
    if n_predicted >= _MANY / 4 and not n_gold:
        notes.append(
            f"{n_predicted:,} predictions overlap others, and no gold span does. If gold's nested "
            "spans are in another column, name both, as in --tag-column 2,3. If it marks only "
            "the outermost, see the score for those."
        )
    return notes
