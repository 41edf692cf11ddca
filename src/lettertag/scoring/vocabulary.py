"""Scores by whether the words were seen in training and have a pretrained vector."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Container, Sequence

from lettertag.scoring.metrics import Counts
from lettertag.scoring.scores import Scores, count_outcomes

# By (in the training data, in the vector file), with the names that Xin et al. (2018) use.
GROUPS = {(True, True): "IV", (False, True): "OOTV", (True, False): "OOEV", (False, False): "OOBV"}


def vocabulary_breakdown(
    scores: Scores, known: Callable[[Sequence[str]], tuple[Container[str], Container[str]]]
) -> dict[str, Counts]:
    """A span is out of a vocabulary if any of its words is. Gold and predicted spans are each
    sorted by their own words.

    Args:
        known: Gives those of some words that are training words, and those that have a vector.
    """
    sentences = [sentence for m in scores.matches for sentence in m.gold.sentences]
    trained, embedded = known(list({word for sentence in sentences for word in sentence.spellings}))
    tally: Counter[tuple[str, int]] = Counter()
    for document, *outcomes in scores.matches:
        words = [word for sentence in document.sentences for word in sentence.spellings]
        starts = [start for sentence in document.sentences for start in sentence.starts]
        for outcome, items in enumerate(outcomes):
            for start, end, label in items:
                own = words[max(bisect_right(starts, start) - 1, 0) : bisect_left(starts, end)]
                group = GROUPS[all(w in trained for w in own), all(w in embedded for w in own)]
                tally[group, outcome] += scores.metric.label in (None, label)
    return {name: count_outcomes(*(tally[name, n] for n in range(3))) for name in GROUPS.values()}
