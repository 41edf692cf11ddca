"""What to hide: all that a model suspects or a rule matches, and its other mentions."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from lettertag.redaction.mentions import other_mentions
from lettertag.redaction.plainer import plainer
from lettertag.redaction.suspects import Found, Suspects, Suspicion
from lettertag.runtime.rules.definition import Rules
from lettertag.runtime.rules.matcher import Matcher
from lettertag.text.languages import is_mostly_foreign
from lettertag.text.tokenizer import Layout


class Text(NamedTuple):
    content: str
    document: int
    is_page: bool = False
    is_prose: bool = True


class Hit(NamedTuple):
    """Its offsets count the text as it was given."""

    start: int
    end: int
    label: str
    value: str
    """As a reader sees it."""


def _merged(found: list[Found]) -> list[Found]:
    """Those that overlap become one. It has the longest's label, and a rule's counts double."""
    merged: list[Found] = []
    weight = 0
    for one in sorted(found):
        own = (one.end - one.start) * (1 + one.is_by_rule)
        if merged and one.start < (last := merged[-1]).end:
            leader = one if own > weight else last
            merged[-1] = leader._replace(start=last.start, end=max(last.end, one.end))
            weight = max(weight, own)
        else:
            merged.append(one)
            weight = own
    return merged


class Finder:
    def __init__(self, models: list[Suspects], rules: Rules, threshold: float) -> None:
        self._models, self._threshold = models, threshold
        self._matcher = Matcher(rules, models[0].tagger.config)
        self.languages = sorted({name for m in models for name in m.tagger.config.languages})

    def find(self, texts: Sequence[Text]) -> list[list[Hit] | None]:
        """None for a text that is in no model's language."""
        plain = [plainer(text.content, is_page=text.is_page) for text in texts]
        contents = [one.text for one in plain]
        files = [".html" if text.is_page else None for text in texts]
        readings = [model.tagger.tokenizer.read(contents, files) for model in self._models]
        layout = readings[0][0]
        shown = [layout.text[start : end - 1] for start, end in pairwise(layout.offsets)]
        found = [Found(*match, 1.0, True) for match in self._matcher.every_match(shown)]
        is_read, suspicions = [False] * len(texts), []
        for model, reading in zip(self._models, readings, strict=True):
            languages = model.tagger.config.languages
            fits = [
                not (text.is_prose and languages and is_mostly_foreign(own, languages))
                for text, own in zip(texts, shown, strict=True)
            ]
            is_read = list(map(max, is_read, fits))
            suspicions.append(model.find(*reading, self._threshold))
            found += [one for one in suspicions[-1].found if fits[_text_at(layout, one.start)]]
        documents = [text.document for text in texts]
        found += other_mentions(
            shown, layout.offsets, documents, found, partial(_chance_at, suspicions)
        )
        hits: list[list[Hit]] = [[] for _ in texts]
        for start, end, label, _, _ in _merged(found):
            number = _text_at(layout, start)
            place = start - layout.offsets[number], end - layout.offsets[number]
            if number in layout.shown:
                place = layout.shown[number].given(*place)
            hits[number].append(Hit(*plain[number].given(*place), label, layout.text[start:end]))
        return [own if fits else None for own, fits in zip(hits, is_read, strict=True)]


def _text_at(layout: Layout, offset: int) -> int:
    return bisect_right(layout.offsets, offset) - 1


def _chance_at(suspicions: list[Suspicion], offset: int) -> float:
    return max([one.chances[bisect_right(one.word_starts, offset) - 1] for one in suspicions])
