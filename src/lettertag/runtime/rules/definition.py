"""Rules as plain data: checked once, and then pickled or saved with a model."""

import csv
import io
import json
import logging
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args

import regex
from msgspec import Struct, to_builtins
from msgspec.structs import replace

from lettertag.errors import LettertagError
from lettertag.inputs import open_bytes, suffix_of
from lettertag.runtime.rules.patterns import compile_pattern
from lettertag.text.schemes import OUTSIDE

log = logging.getLogger(__name__)
Detector = Literal["email", "url", "iban", "card", "ip", "phone"]
"""Of two that find the same stretch, the earlier wins."""
_Regex = str | re.Pattern[str] | regex.Pattern[str]
Patterns = Mapping[str, _Regex | Iterable[_Regex]]
Terms = Mapping[str, str | os.PathLike[str] | Iterable[str | os.PathLike[str]]]
Names = str | Iterable[str]
RULE_KEYWORDS = ("patterns", "terms", "match_case", "detect", "phone_regions", "lexicon")
_USUAL_REGIONS = ("US",)
_INLINE_FLAGS = {"A": "a", "I": "i", "M": "m", "S": "s", "X": "x"}


class UnfitRulesError(LettertagError):
    """The rules are sound, and another model could take them."""

    keywords: tuple[str, ...]
    """Those of `load` that this one cannot."""


class NoSpansError(UnfitRulesError):
    keywords = tuple(name for name in RULE_KEYWORDS if name != "lexicon")

    def __init__(self) -> None:
        super().__init__(
            "Patterns, terms and detectors give spans, and this model gives each word a plain "
            "tag. Use them with a model of spans, such as en-ner."
        )


class NoLexiconError(UnfitRulesError):
    keywords = ("lexicon",)

    def __init__(self) -> None:
        super().__init__(
            "A lexicon extends the lists that a model was trained with, and this one has none. "
            "Train with --lexicon, or make the list a rule with --terms."
        )


class TermList(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    label: str
    lines: str
    """An entry on each. One string is far quicker to pickle than many."""
    match_case: bool = False
    is_learned: bool = False
    """Whether it is a list of a lexicon that training saw, rather than a later addition."""

    @property
    def entries(self) -> list[str]:
        return self.lines.splitlines()


def entries_by_label(lists: Iterable[TermList]) -> dict[str, list[str]]:
    """Each once, and in an order that does not depend on that of the lists."""
    joined: dict[str, list[str]] = {}
    for own in sorted(lists, key=lambda own: own.label):
        joined.setdefault(own.label, []).extend(own.entries)
    return {label: list(dict.fromkeys(sorted(entries))) for label, entries in joined.items()}


class Rules(Struct, frozen=True, forbid_unknown_fields=True):
    """False if there are none."""

    patterns: tuple[tuple[str, str], ...] = ()
    """Each is a label and a regular expression."""
    terms: tuple[TermList, ...] = ()
    detectors: tuple[Detector, ...] = ()
    phone_regions: tuple[str, ...] = ()
    lexicon: tuple[TermList, ...] = ()
    """Lists that decide nothing by themselves: the network has learned how far to trust them."""

    @classmethod
    def of(
        cls,
        *,
        patterns: Patterns | None = None,
        terms: Terms | None = None,
        match_case: bool = False,
        detect: Names | None = None,
        phone_regions: Names | None = None,
        lexicon: Terms | None = None,
    ) -> Rules:
        """Check what a user gave, and read the files of terms."""
        if match_case and not terms:
            raise LettertagError("match_case is for terms, and none are given. Leave it out.")
        detectors = _detectors(detect)
        return cls(
            tuple(
                (label, _source(label, one))
                for label, given in _by_label(patterns, "patterns", r'{"ORDER": r"#A-\d+"}')
                for one in _several(given)
            ),
            _term_lists(terms, "terms", match_case),
            detectors,
            _regions(phone_regions, is_wanted="phone" in detectors),
            _term_lists(lexicon, "lexicon"),
        )

    def for_training(self) -> Rules:
        """With one list of the lexicon for each name."""
        joined = entries_by_label(self.lexicon).items()
        lists = (TermList(name, "\n".join(entries), is_learned=True) for name, entries in joined)
        return replace(self, lexicon=tuple(lists))

    def to_json(self) -> bytes:
        return json.dumps(to_builtins(self), indent=1).encode("ascii")

    @property
    def find_spans(self) -> bool:
        return bool(self.patterns or self.terms or self.detectors)

    def __bool__(self) -> bool:
        return self.find_spans or bool(self.lexicon)

    def __add__(self, later: Rules) -> Rules:
        pairs = ((getattr(self, name), getattr(later, name)) for name in self.__struct_fields__)
        joined: list[Any] = [tuple(dict.fromkeys(own + other)) for own, other in pairs]
        return Rules(*joined)


def _by_label(given: object, option: str, example: str) -> list[tuple[str, Any]]:
    if given is None:
        return []
    if not isinstance(given, Mapping):
        raise LettertagError(f"{option} takes a label for each, as in {option}={example}.")
    for label in given:
        is_name = isinstance(label, str) and label.isprintable() and label == label.strip()
        if not is_name or label in ("", OUTSIDE):
            raise LettertagError(f"{label!r} cannot be a label. Write {option}={example}.")
    return list(given.items())


def _several(given: Any) -> Iterable[Any]:
    return given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]


def _source(label: str, pattern: Any) -> str:
    source = getattr(pattern, "pattern", pattern)
    if not isinstance(source, str):
        raise LettertagError(f"The pattern for {label} is {pattern!r}. Give a regular expression.")
    if not isinstance(pattern, str):
        module = re if isinstance(pattern, re.Pattern) else regex
        flags = [x for name, x in _INLINE_FLAGS.items() if pattern.flags & getattr(module, name)]
        if module is regex and pattern.flags & regex.V1:
            flags.append("V1")
        source = f"(?{''.join(flags)}){source}" if flags else source
    compile_pattern(label, source)
    return source


def _term_lists(lists: Terms | None, option: str, match_case: bool = False) -> tuple[TermList, ...]:
    return tuple(
        TermList(label, "\n".join(_entries(label, given)), match_case)
        for label, given in _by_label(lists, option, '{"DRUG": ["aspirin"] or a path}')
    )


def _entries(label: str, given: Any) -> list[str]:
    entries: list[str] = []
    for item in _several(Path(given) if isinstance(given, str) else given):
        if isinstance(item, str):
            entries.append(item)
        elif isinstance(item, os.PathLike):
            entries += read_list(Path(item))
        else:
            raise LettertagError(f"The terms for {label} include {item!r}. Give only strings.")
    tidied = dict.fromkeys(" ".join(entry.replace("\0", " ").split()) for entry in entries)
    return sorted(filter(None, tidied))  # Their order would be one more thing that a model holds.


def read_list(path: Path) -> list[str]:
    """A file with an entry on each line, or a spreadsheet's export of one column."""
    with open_bytes(path) as file:
        content = file.read()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise LettertagError(f"{path} is not UTF-8 text. Save it so, with one entry a line.")
    if suffix_of(path) == ".csv":
        separator = ";" if ";" in text and '"' not in text else ","
        rows: Iterable[list[str]] = csv.reader(io.StringIO(text, None), delimiter=separator)
    else:
        rows = (line.split("\t") for line in text.splitlines())
    entries = []
    try:
        for line, row in enumerate(rows, 1):
            entries += (cells := [cell for cell in row if cell.strip()])
            if len(cells) > 1:
                raise LettertagError.at(
                    path, line, "this has several columns. Save a .txt file with one entry a line."
                )
    except csv.Error as error:
        raise LettertagError(f"{path} is not CSV ({error}). Save it as a .txt file.") from error
    if not entries:
        raise LettertagError(f"{path} is empty. Write one entry a line.")
    if suffix_of(path) == ".csv":
        log.info("Taking every row of %s as an entry, from the first: %r.", path, entries[0])
    return entries


def listed_names(given: Names | None) -> list[str]:
    items = () if given is None else _several(given)
    return [name.strip() for item in items for name in str(item).split(",") if name.strip()]


def _detectors(given: Names | None) -> tuple[Detector, ...]:
    names, known = [name.lower() for name in listed_names(given)], get_args(Detector)
    for name in names:
        if name not in known:
            raise LettertagError(f"There is no detector {name!r}. Choose from {', '.join(known)}.")
    return tuple(name for name in known if name in names)


def _regions(given: Names | None, *, is_wanted: bool) -> tuple[str, ...]:
    regions = tuple(dict.fromkeys(name.upper() for name in listed_names(given)))
    if not regions:
        return _USUAL_REGIONS if is_wanted else ()
    if not is_wanted:
        raise LettertagError("Phone regions are given, but phone is not among the detectors.")
    from phonenumbers import SUPPORTED_REGIONS

    for region in regions:
        if region not in SUPPORTED_REGIONS:
            raise LettertagError(
                f"There is no phone region {region!r}. Give ISO codes, such as US, GB or DE."
            )
    return regions
