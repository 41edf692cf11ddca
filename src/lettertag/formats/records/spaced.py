"""Sentences whose words stand in one string, and their tags in another: `Ada left`, `B-PER O`."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

from lettertag.text.tag_kinds import has_prefixes

SAMPLE_ROWS = 50
_FEWEST_WITH_PLAIN_TAGS = 5  # In fewer, a text's category may have as many words by chance.


def spaced_words(text: str) -> list[str]:
    return [word for word in text.split(" ") if word]


def spaced_tags(tags: Any) -> Any:
    """Divided at spaces, or else at commas. Anything but a string stays as it is."""
    if not isinstance(tags, str):
        return tags
    return tags.split() if " " in tags.strip() else tags.replace(",", " ").split() or tags.split()


def are_spaced(sample: Iterable[tuple[Any, Any]]) -> bool:
    """Whether most of these texts have several words, and a tag for each."""
    pairs = [(text, spaced_tags(tags)) for text, tags in sample]
    fitting = [
        tags
        for text, tags in pairs
        if isinstance(text, str)
        and isinstance(tags, list)
        and 1 < len(tags) == len(spaced_words(text))
        and all(isinstance(tag, str) for tag in tags)
    ]
    return 2 * len(fitting) >= len(pairs) > 0 and (
        len(fitting) >= _FEWEST_WITH_PLAIN_TAGS
        or has_prefixes(Counter(chain.from_iterable(fitting)))
    )
