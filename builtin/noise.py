"""Copies of sentences with what real text and other people's tokenizers do to them."""

import random
import re

from lettertag.text import schemes

Tagged = tuple[list[str], list[str]]
_TYPO_RATE = 0.12
_OTHER_MARKS = {'"': "“”«»", "“": '"', "”": '"', "-": "–", "–": "-", "—": "-"}


def _typo(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    before, char, following, after = word[:at], word[at], word[at + 1], word[at + 2 :]
    other = rng.choice("aeiou" if char in "aeiou" else "bcdfgklmnprstvwy")
    changes = [following, following + char, char * 2 + following, other + following]
    return before + rng.choice(changes) + after


def misspelt(sentence: Tagged, rng: random.Random) -> Tagged:
    def respell(word: str) -> str:
        is_hit = len(word) > 3 and word.isalpha() and rng.random() < _TYPO_RATE
        return _typo(word, rng) if is_hit else word

    return list(map(respell, sentence[0])), sentence[1]


def retyped(sentence: Tagged, rng: random.Random) -> Tagged:
    """With other quotes and dashes, and no final stop."""
    words, tags = sentence
    words = [rng.choice(_OTHER_MARKS.get(word, [word])).replace("'", "’") for word in words]
    has_stop = len(words) > 1 and (words[-1], tags[-1]) == (".", "O")
    return (words[:-1], tags[:-1]) if has_stop else (words, tags)


def cut_at(marks: str, sentence: Tagged) -> Tagged:
    """Each of these marks becomes a word of its own."""
    words, tags = [], []
    for word, tag in zip(*sentence, strict=True):
        parts = list(filter(None, re.split(f"([{re.escape(marks)}])", word))) or [word]
        words += parts
        tags += [tag, *[re.sub("^B", "I", tag)] * (len(parts) - 1)]
    return words, tags


def with_hyphens_joined(sentence: Tagged) -> Tagged:
    """A span that ends inside a joined word, as in `York-based`, is then no span."""
    old, words, places = sentence[0], [], []
    for at, word in enumerate(old):
        mark = at if word == "-" else at - 1
        around = old[max(mark - 1, 0) : mark + 2]
        if mark > 0 and len(around) == 3 and around[1] == "-" and (around[0] + around[2]).isalnum():
            words[-1] += word
        else:
            words.append(word)
        places.append(len(words) - 1)
    edges = [-1, *places, len(words)]
    chunks = [
        (places[start], places[stop - 1] + 1, label)
        for start, stop, label in schemes.decode(sentence[1])
        if edges[start] != edges[start + 1] and edges[stop] != edges[stop + 1]
    ]
    return words, schemes.encode(chunks, len(words))
