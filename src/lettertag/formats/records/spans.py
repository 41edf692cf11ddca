"""The spans in a record's field, however they are spelt. `formats.names` has the usual names."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, get_args

from lettertag.formats import names
from lettertag.formats.offsets import Marked
from lettertag.formats.offsets.quotes import places_of
from lettertag.formats.offsets.units import squeezed
from lettertag.text.spans import RuleKind, Stretch

_WHOLE = re.compile(r" *+([0-9]{1,15}+)(?:\.0++)? *+")
_RULES = get_args(RuleKind)


class SpanKeys(NamedTuple):
    """What the parts of a span are called."""

    start: str | None
    end: str | None
    length: str | None
    place: str | None
    label: str | None
    other_label: str | None
    quote: str | None
    is_loose: bool
    """The quote may be a name's standard form."""

    @property
    def has_offsets(self) -> bool:
        return bool(self.start and (self.end or self.length))


@lru_cache(maxsize=256)
def span_keys(keys: tuple[str, ...], stated: tuple[tuple[str, str], ...] = ()) -> SpanKeys:
    chosen, left = dict(stated), [key for key in keys if key not in dict(stated).values()]

    def take(part: str, usual: tuple[str, ...]) -> str | None:
        if part in chosen and (found := names.find_keys(keys, chosen[part], ())):
            return found[0]
        if key := names.find_key(left, usual):
            left.remove(key)
        return key

    end, length = take("end", names.ENDS), take("", names.LENGTHS)
    start = take("start", names.STARTS) if end or length or "start" in chosen else None
    label, quote = take("label", names.LABELS + names.LABELS_OR_QUOTES), take("text", names.QUOTES)
    loose = None if quote else take("", names.LOOSE_QUOTES)
    place = start if start and not (end or length) else names.find_key(keys, names.PLACES)
    other = None if "label" in chosen else take("", names.LABELS)
    return SpanKeys(start, end, length, place, label, other, quote or loose, not quote)


def _number(value: Any) -> int | None:
    if type(value) is int:
        return value
    if isinstance(value, float):
        return int(value) if value.is_integer() else None
    # pandas writes 3.0 in a column that has an empty cell.
    return int(match[1]) if isinstance(value, str) and (match := _WHOLE.fullmatch(value)) else None


def _pairs(value: Any) -> list[Stretch]:
    if not isinstance(value, list):
        return []
    if len(value) == 2 and None not in (pair := tuple(map(_number, value))):
        return [pair]  # type: ignore[list-item]
    return [pair for item in value if isinstance(item, list) for pair in _pairs(item)]


def unpacked(value: Any) -> Any:
    """Datasets often keep their spans as JSON within a string."""
    if isinstance(value, str) and value[:1] in ("[", "{"):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def is_span(item: Any, stated: Mapping[str, str]) -> bool:
    """Whether it could hardly be anything else, whatever its field is called."""
    if isinstance(item, dict):
        keys = span_keys(tuple(item), tuple(stated.items()))
        return bool(keys.label and (keys.has_offsets or keys.place or keys.quote))
    kinds = [type(part) for part in item] if isinstance(item, list) else []
    return kinds.count(int) == 2 and 1 <= kinds.count(str) <= 2


def holds_spans(value: Any, stated: Mapping[str, str]) -> bool:
    """Going by its first item alone."""
    if isinstance(value := unpacked(value), dict):
        keys = span_keys(tuple(value), tuple(stated.items()))
        if keys.label and keys.has_offsets:
            return bool(value[keys.label])
        value = value.get("entities")
    while isinstance(value, list) and value:
        if is_span(value := next(filter(None, value), None), stated):
            return True
    return False


class SpanParser:
    """For one record.

    Args:
        label_names: Those of labels that are integers.
        sentences: The record's words, if they came in sentences.
    """

    def __init__(
        self,
        text: str,
        line: int | None,
        stated: Mapping[str, str],
        label_names: Sequence[str] = (),
        sentences: Sequence[list[str]] = (),
    ) -> None:
        self._text, self._line, self._names = text, line, label_names
        self._stated = tuple(stated.items())
        self._firsts = [0, *accumulate(map(len, sentences))] if len(sentences) > 1 else []

    def parse(self, value: Any) -> list[Marked]:
        if isinstance(value := unpacked(value), dict):
            return self._of_mapping(value)
        if self._firsts and isinstance(value, list) and len(value) == len(self._firsts) - 1:
            return self._by_sentence(value)
        return self._of_items(value if isinstance(value, list) else [value])

    def _by_sentence(self, lists: list[Any]) -> list[Marked]:
        """Some count words from the document's start, and some from each sentence's."""
        found = [(m, at) for x, at in zip(lists, self._firsts, strict=False) for m in self._of(x)]
        are_lists = all(
            isinstance(x, list) and all(isinstance(span, list) for span in x) for x in lists
        )
        if are_lists and any(a < first for mark, first in found for a, _ in mark.fragments):
            return [_shifted(mark, first) for mark, first in found]
        return [mark for mark, _ in found]

    def _of_items(self, items: list[Any], label: str | None = None) -> list[Marked]:
        return [mark for item in items for mark in self._of(item, label)]

    def _of(self, item: Any, label: str | None = None) -> list[Marked]:
        """`label` is given where the spans are grouped under it."""
        if isinstance(item, dict):
            return self._of_object(item, label)
        if isinstance(item, list):
            return self._of_list(item, label)
        if item is None or item == "":
            return []
        if label is None:
            return [Marked.unreadable(item, self._line)]
        return [Marked((), label.strip(), self._line, str(item))]

    def _of_mapping(self, value: dict[str, Any]) -> list[Marked]:
        """One span; a list for each part of the spans; or the spans of each label."""
        keys = span_keys(tuple(value), self._stated)
        has_parts = keys.has_offsets or (keys.quote and names.find_key(value, names.LABELS))
        columns = {key: column for key, column in value.items() if isinstance(column, list)}
        if has_parts and (keys.start or keys.quote) not in columns:
            return self._of_object(value, None)
        if has_parts and len(set(map(len, columns.values()))) == 1:
            rows = zip(*columns.values(), strict=True)
            return self._of_items([dict(zip(columns, row, strict=True)) for row in rows])
        if (key := names.find_key(value, names.SPANS)) and value[key] not in (None, ""):
            return self.parse(value[key])
        if all(isinstance(x, str) and x for x in value.values()) and (
            sum(map(self._has, value)) > sum(map(self._has, value.values()))
        ):
            return [Marked((), label.strip(), self._line, quote) for quote, label in value.items()]
        marks = [mark for label, spans in value.items() for mark in self._of(spans, label)]
        # Such lists are not in the order of the text, so nothing says which mention is which.
        n_labels = Counter(quote for quote, _ in {(m.quote, m.label) for m in marks})
        return [
            m._replace(label="") if n_labels[m.quote] > 1 and m.quote and not m.fragments else m
            for m in marks
        ]

    def _of_list(self, item: list[Any], label: str | None) -> list[Marked]:
        if len(item) == 3 and type(item[0]) is type(item[1]) is int and type(item[2]) is str:
            return [Marked(((item[0], item[1]),), item[2].strip(), self._line)]
        words = [part for part in item if isinstance(part, str)]
        numbers = [x for x in item if not isinstance(x, str) and _number(x) is not None]
        if not (words or numbers) or (label is not None and len(words) == len(item)):
            return self._of_items(item, label)
        if len(words) == len(item) == 2:
            return [self._quoted(*words)]
        if not numbers:
            places, words = (_pairs(item), words) if _pairs(item) else (_pairs(item[:2]), words[2:])
        elif len(numbers) == 3 and not words and label is None:
            places, words = _pairs(numbers[:2]), [self._name(numbers[2])]
        else:
            places = _pairs(numbers[:2] if item[:2] == numbers[:2] else numbers[-2:])
        words += [] if label is None else [label]
        if not (places and 1 <= len(words) <= 2):
            return [Marked.unreadable(item, self._line)]
        mark = self._quoted(*words) if len(words) == 2 else Marked((), words[0].strip(), self._line)
        return [mark._replace(fragments=tuple(places), quote=self._if_in_text(mark.quote, places))]

    def _of_object(self, item: dict[str, Any], label: str | None) -> list[Marked]:
        keys = span_keys(tuple(item), self._stated)
        get: Any = item.get
        place, quote = get(keys.place), get(keys.quote)
        inner = [place] if isinstance(place, dict) else place if isinstance(place, list) else []
        inner = inner or ([quote] if isinstance(quote, dict) else [])
        if inner and all(isinstance(part, dict) for part in inner):
            outer = {k: v for k, v in item.items() if v is not place and not isinstance(v, dict)}
            return self._of_items([outer | part for part in inner], label)
        places = _pairs(place) if place else []
        start, end = _number(get(keys.start)), _number(get(keys.end))
        if start is not None and end is None and (length := _number(get(keys.length))):
            end = start + length
        if start is not None and end is not None and (keys.place != "fragments" or not places):
            places = [(start, end)]
        if isinstance(quote, list) and all(isinstance(part, str) for part in quote):
            if not places:
                return self._of_items([item | {keys.quote or "": part} for part in quote], label)
            quote = " ".join(quote)
        quote = quote if isinstance(quote, str) and quote else None
        if not (places or quote):
            return self._without_parts(item, keys, label)
        if label is None and keys.label is None:
            return [Marked.unreadable(item, self._line)]
        given = get(keys.label) if keys.label else label
        if keys.other_label and (not given or (places and given == self._text[slice(*places[0])])):
            given = get(keys.other_label) or given
        labels = list(map(self._name, (given or [None]) if isinstance(given, list) else [given]))
        if not places:
            return [Marked((), name, self._line, quote) for name in labels]
        if keys.is_loose:  # Rasa's value is what the span means.
            quote = None if keys.label == "entity" else self._if_in_text(quote, places)
        score = float(score) if type(score := get("score")) is float else None
        rule = rule if (rule := get("rule")) in _RULES else None
        marks = [Marked(tuple(places), name, self._line, quote, score, rule) for name in labels]
        if self._firsts and (sentence := get("sent_id")) in range(len(self._firsts)):
            return [_shifted(mark, self._firsts[int(sentence)]) for mark in marks]
        return marks

    def _without_parts(
        self, item: dict[str, Any], keys: SpanKeys, label: str | None
    ) -> list[Marked]:
        """CLUENER's `{quote: places}` under a label, or `{quote: label}` either way round."""
        if label is not None and all(map(_pairs, item.values())):
            found = ((quote, pair) for quote, places in item.items() for pair in _pairs(places))
            return [Marked((pair,), label, self._line, quote) for quote, pair in found]
        if not (keys.label or keys.start or keys.quote):
            return self._of_mapping(item)
        return [Marked.unreadable(item, self._line)]

    def _name(self, label: Any) -> str:
        if isinstance(label, dict):
            label = label.get("name")
        if type(label) is int and 0 <= label < len(self._names):
            return self._names[label]
        return "" if label is None else str(label).strip()

    def _has(self, words: str) -> bool:
        return words in self._text and bool(places_of(self._text, words))

    def _if_in_text(self, quote: str | None, places: list[Stretch]) -> str | None:
        if quote == self._text[slice(*places[0])]:  # A long text need not be searched.
            return quote
        is_there = quote and (quote in self._text or squeezed(quote) in squeezed(self._text))
        return quote if is_there else None

    def _quoted(self, quote: str, label: str) -> Marked:
        """They may have come the other way round."""
        is_usual_word = label.islower() and not quote.isupper()  # The text may well say "person".
        if not is_usual_word and self._has(label) and not places_of(self._text, quote):
            quote, label = label, quote
        return Marked((), label.strip(), self._line, quote)


def _shifted(mark: Marked, by: int) -> Marked:
    return mark._replace(fragments=tuple((a + by, b + by) for a, b in mark.fragments))
