"""JSON and JSON Lines. Only values that change are written anew."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from lettertag.formats import names
from lettertag.formats.source import Source
from lettertag.redaction.files.columns import NO_CHOICE, chosen_names
from lettertag.redaction.files.run import (
    WITHHELD,
    Item,
    Run,
    ending_of,
    exact_lines,
    may_be_personal,
)
from lettertag.redaction.redactor import Redacted
from lettertag.text.spans import Stretch

_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|-?\d[\d.eE+-]*+|[\[\]{}]')
_MOST_UNCHECKED, _MOST_NAMED = 1000, 30
_Written = tuple[str, list[Stretch], list[str]]
"""Some JSON, the places of the values to redact in it, and those values."""


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except ValueError, RecursionError:
        return False
    return True


def _value(token: str) -> str:
    value: str = json.loads(token) if "\\" in token else token.strip('"')
    return value


class _Fields:
    """Finds the values that lie anywhere within a chosen field, with the keys between."""

    def __init__(self, source: Source) -> None:
        self._source, self._choices = source, chosen_names(source)
        self.missing = set(self._choices or [""])
        """The choices that no record has had yet."""
        self.others: Counter[str] = Counter()
        self._is_chosen = lru_cache(maxsize=4096)(self._judge)

    def _judge(self, path: tuple[str, ...]) -> bool:
        keys = [*path, *(".".join(path[:stop]) for stop in range(2, len(path) + 1))]
        met = {choice for choice in self._choices if names.find_chosen(keys, choice) is not None}
        if not path or (not self._choices and names.find(tuple(path), names.TEXTS)):
            met.add("")
        self.missing -= met
        return bool(met)

    def items(self, text: str, line: int) -> Iterator[tuple[Item, _Written]]:
        """One for the record, or for each member of a list of records. `text` is valid JSON."""
        is_list, keys, start = text.lstrip().startswith("["), list[str | None](), 0
        places, values = list[Stretch](), list[str]()
        for token in _TOKEN.finditer(text):
            if token[0] in "[{":
                keys.append(None)
            elif token[0] in "]}":
                keys.pop()
            else:
                path = tuple(key for key in (keys[:-1] if token[2] else keys) if key is not None)
                value, end = _value(token[1] or token[0]), token.end(1 if token[1] else 0)
                if token[2]:
                    keys[-1] = value
                if (path or not token[2]) and self._is_chosen(path):
                    places.append((token.start() - start, end - start))
                    values.append(value)
                elif not token[2] and len(self.others) < 10_000 and may_be_personal(value):
                    self.others[".".join(path)] += 1
            if is_list and len(keys) == 1 and token.start() > start and token[0] not in "[{":
                written = text[start : token.end()]
                yield Item(line, values), (written, places, values)
                places, values, start, line = [], [], token.end(), line + written.count("\n")
        yield Item(line, values), (text[start:], places, values)

    def checked(self, items: Iterator[tuple[Item, _Written]]) -> Iterator[tuple[Item, _Written]]:
        """Nothing passes until each chosen field is met, since a misspelt one hides nothing."""
        held = []
        for item in items:
            held.append(item)
            if not self.missing or len(held) == _MOST_UNCHECKED:
                break
        if self.missing and any(written.strip() for _, (written, _, _) in held):
            name = min(self.missing)
            problem = (
                f"the first records have no field {name!r}. Check the name." if name else NO_CHOICE
            )
            raise self._source.error(None, problem)
        return chain(held, items)


def _items(source: Source, fields: _Fields) -> Iterator[tuple[Item, _Written]]:
    first = next((line for line in source.head_lines if line.strip()), "")
    if (source.suffix == ".json" and not _is_json(first)) or first.strip() in ("{", "["):
        if not _is_json(whole := source.whole_text()):
            raise source.error(None, "this is not valid JSON. Mend it, or give --format text.")
        yield from fields.items(whole, 1)
        return
    for number, line in enumerate(exact_lines(source), 1):
        problem = source.bad_bytes_in(number, [line])
        if not problem and line.strip() and not _is_json(line):
            problem = source.bad_item(number, "this line is not valid JSON. Mend it.")
        yield from (
            [(Item(number, [], problem), (line, [], []))] if problem else fields.items(line, number)
        )


def redact_records(source: Source, run: Run) -> Iterator[str]:
    fields, withheld = _Fields(source), json.dumps(WITHHELD)
    for texts, (written, places, values) in run.each(
        source, fields.checked(_items(source, fields))
    ):
        if texts is None:
            # A member of a list keeps what divides it from the one before.
            before = re.match(
                r"\s*[,\[]?\s*" if places and not written.endswith("\n") else "", written
            )
            yield f"{before and before[0]}{withheld}{ending_of(written)}"
            continue
        at = 0
        for text, value, (start, end) in zip(texts, values, places, strict=True):
            if text != value:
                yield written[at:start] + json.dumps(text, ensure_ascii="\\u" in written[start:end])
                at = end
        yield written[at:]
    # A key that only one record has may itself be somebody's name.
    others = [name for name, _ in fields.others.most_common(_MOST_NAMED)]
    results = run.redactor.attempt([name] if fields.others[name] == 1 else [] for name in others)
    shown = (
        (result.texts or [name])[0] if isinstance(result, Redacted) else WITHHELD
        for name, result in zip(others, results, strict=True)
    )
    run.name_others(source, "fields", shown)
