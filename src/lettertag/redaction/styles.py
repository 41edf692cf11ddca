"""What is written in place of hidden text, and undoing it."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from lettertag.errors import LettertagError
from lettertag.inputs import open_bytes
from lettertag.redaction.finding import Hit
from lettertag.redaction.mentions import PERSON, name_parts
from lettertag.text.sentences import LINE_ENDS

Style = Literal["label", "number", "mask"]
Key = dict[str, list[str]]
"""For each stand-in of a document, such as PERSON_1, what it replaced at each of its places."""
_MASKED = re.compile(f"[^{LINE_ENDS}]")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"_(\d+)\b")


def _identities(hits: list[Hit]) -> list[str]:
    """The same for the same value. A surname goes with the one full name that has it."""
    plain = [_NOT_ALPHANUMERIC.sub("", hit.value.casefold()) or hit.value for hit in hits]
    bearers = defaultdict(set)
    for hit, whole in zip(hits, plain, strict=True):
        if hit.label == PERSON and len(parts := name_parts(hit.value.casefold())) > 1:
            for part in parts:
                bearers[part].add(whole)
    return [next(iter(bearers[own])) if len(bearers.get(own, ())) == 1 else own for own in plain]


def _numbered(texts: Sequence[str], hits: list[Hit]) -> list[str]:
    """A stand-in that the text has already is passed over, so that it is never restored."""
    taken = {int(n) for text in texts if "_" in text for n in _NUMBER.findall(text) if len(n) < 9}
    last: Counter[str] = Counter()
    names: dict[str, str] = {}
    for hit, identity in zip(hits, identities := _identities(hits), strict=True):
        while identity not in names:
            last[hit.label] += 1
            name = f"{hit.label}_{last[hit.label]}"
            if last[hit.label] not in taken or not any(name in text for text in texts):
                names[identity] = name
    return [names[identity] for identity in identities]


def replaced(texts: Sequence[str], hits: list[list[Hit]], style: Style) -> tuple[list[str], Key]:
    """The texts of one document with their hits hidden. Only numbered stand-ins have a key."""
    every = [hit for own in hits for hit in own]
    names = iter(_numbered(texts, every) if style == "number" else [hit.label for hit in every])
    results, key = [], Key()
    for text, own in zip(texts, hits, strict=True):
        parts, at = list[str](), 0
        for start, end, _, _ in own:
            name, original = next(names), text[start:end]
            parts += text[at:start], _MASKED.sub("█", original) if style == "mask" else f"[{name}]"
            if style == "number":
                key.setdefault(name, []).append(original)
            at = end
        results.append("".join([*parts, text[at:]]))
    return results, key


def _read_key(path: Path) -> Key:
    with open_bytes(path) as file:
        lines = file.read().splitlines()
    if len(lines) > 1:
        raise LettertagError(
            f"{path} has the keys of {len(lines):,} documents, one a line. "
            'Give one of them, as json.loads(line)["key"].'
        )
    try:
        return Key(json.loads(lines[0])["key"]) if lines else {}
    except ValueError, LookupError, TypeError:
        raise LettertagError(f"{path} is not a key that `lettertag redact --key` wrote.") from None


def restore(text: str, key: Mapping[str, Sequence[str]] | str | os.PathLike[str]) -> str:
    """Put back what numbered stand-ins replaced, with or without their brackets.

    The redacted text comes back exactly. In another text, such as an answer to it, a stand-in
    becomes its fullest form.

    Args:
        text: A text with stand-ins such as `[PERSON_1]`.
        key: A `Redacted.key`, or a file from `lettertag redact --key` that holds one document's.
    """
    originals = key if isinstance(key, Mapping) else _read_key(Path(key))
    labels = sorted({re.escape(name.rpartition("_")[0]) for name in originals}, key=len)
    name = rf"(?:{'|'.join(reversed(labels))})_\d+"
    stand_in = re.compile(rf"\[({name})\]|\b({name})\b")
    counts = Counter(found[1] or found[2] for found in stand_in.finditer(text))
    forms = {
        name: iter(own if len(own) == counts[name] else [max(own, key=len)] * counts[name])
        for name, own in originals.items()
    }
    return stand_in.sub(lambda found: next(forms.get(found[1] or found[2], iter([found[0]]))), text)
