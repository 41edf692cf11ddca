"""The one place that decides whether a set of tags spells spans, or is plain."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from typing import Literal

from lettertag.text.schemes import OUTSIDE, UNKNOWN, parse_tag

Kind = Literal["spans", "plain"]
_ENTITY_NAMES = frozenset(
    """PER PERS PERSON NAME ORG ORGANIZATION ORGANISATION COMPANY LOC LOCATION GPE MISC DATE MONEY
    PRODUCT CITY COUNTRY""".split()
)
_PARTS_OF_SPEECH = frozenset(
    """ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PRT PUNCT SCONJ SYM VERB X CC CD
    DT EX FW IN JJ JJR JJS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP TO UH VB VBD VBG VBN
    VBP VBZ WDT WP WRB . , :""".split()
)
_LABEL = re.compile(r"(?![BIESLUM][-_]?$)[^\W\d_].*", re.IGNORECASE)
_ODD_SPELLINGS = (
    re.compile(r"^(?P<prefix>[BIESLU])[.:/]?(?P<label>[^\W\d_].+)$"),
    re.compile(r"^(?P<label>.+)[-_.](?P<prefix>[BIESLU])$"),
)


def has_entity_names(labels: Collection[str]) -> bool:
    return not _ENTITY_NAMES.isdisjoint(map(str.upper, labels))


def odd_prefixes(tags: Collection[str]) -> tuple[str, Callable[[str], str]] | None:
    """For tags that are all spelt like BPER, or like PER-B: one of them, and what respells it."""
    others = sorted(set(tags) - {OUTSIDE, UNKNOWN, "-"})
    for pattern in _ODD_SPELLINGS if others and not any(map(parse_tag, others)) else ():
        found = [match for match in map(pattern.match, others) if match]
        begun, continued = ({m["label"] for m in found if m["prefix"] == p} for p in "BI")
        is_named = has_entity_names(begun)
        if (
            (OUTSIDE in tags or "-" in tags)
            and len(found) == len(others)
            and (is_named or begun & continued)
        ):
            return others[0], partial(_respelt, pattern)
    return None


def _respelt(pattern: re.Pattern[str], tag: str) -> str:
    return OUTSIDE if tag == "-" else pattern.sub(r"\g<prefix>-\g<label>", tag)


def has_prefixes(counts: Counter[str]) -> bool:
    """Whether the tags follow a scheme. A few strays are mistakes, and do not change that."""
    parsed = {tag: parse_tag(tag) for tag in counts if tag != UNKNOWN}
    strays = [tag for tag, parts in parsed.items() if parts is None]
    if n_labelled := sum(1 for parts in parsed.values() if parts and parts[1]):
        return (
            len(strays) <= n_labelled or 2 * sum(map(counts.__getitem__, strays)) < counts.total()
        )
    # Letters alone are as likely to be plain tags, unless they make up a scheme.
    letters = {tag.upper() for tag in parsed}
    return not strays and (
        letters in ({OUTSIDE}, {"I", OUTSIDE}, {"B", "I"}) or {"B", OUTSIDE} <= letters
    )


def find_kind(counts: Counter[str]) -> Kind:
    """Tags with no prefix are spans where O is the commonest, beside usual entity names."""
    if has_prefixes(counts) or not counts.keys() - {UNKNOWN}:
        return "spans"
    is_mostly_outside = counts[OUTSIDE] == max(n for tag, n in counts.items() if tag != UNKNOWN)
    return "spans" if is_mostly_outside and has_entity_names(counts) else "plain"


def are_familiar(counts: Counter[str]) -> bool:
    """Whether these are surely tags: usual parts of speech, or O among other tags."""
    known = [tag for tag in counts if tag in _PARTS_OF_SPEECH]
    if len(known) > 1 and sum(counts[tag] for tag in known) > 0.8 * counts.total():
        return True
    if counts[OUTSIDE] > max(2, 0.6 * counts.total()):
        return True
    return (OUTSIDE in counts and find_kind(counts) == "spans") or bool(odd_prefixes(counts))


def as_span_tag(tag: str, *, add_prefix: bool) -> str | None:
    """The tag as a scheme spells it, or None if it is no span tag.

    Args:
        add_prefix: Read a bare label as `I-`, so that a run of it is one span.
    """
    if tag == UNKNOWN or parse_tag(tag):
        return tag
    return f"I-{tag}" if add_prefix and _LABEL.fullmatch(tag) else None


def stray_tag(tag: str, *, rename: str, as_spans: str, as_plain: str) -> str:
    """Why a tag among span tags is refused. The arguments name the remedies for the caller."""
    if as_span_tag(tag, add_prefix=True):
        remedy = f"Give it its prefix, or {as_spans} to read it as I-{tag}"
    else:
        remedy = f"Mend it, with {UNKNOWN} if its label is unknown, or {rename}"
    return (
        f"{tag!r} is not a span tag like the others (O, B-X, I-X). {remedy}. "
        f"If these tags mark no spans, {as_plain}."
    )
