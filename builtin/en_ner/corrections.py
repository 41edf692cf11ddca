"""Mending the mistakes that the teacher makes again and again."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from stored import Offsets

_NAMES = ("PERSON", "ORG", "GPE", "LOC", "FAC", "PRODUCT", "WORK_OF_ART", "NORP", "EVENT")
_ROLES = """appellant appellee claimant commonwealth court defendant examiner petitioner plaintiff
    registrant respondent state veteran""".split()
_DEFINITION = re.compile(r"""["“]([A-Z][A-Za-z]+(?: [A-Z][A-Za-z]+){0,3}),?["”]""")
_FEWEST_DEFINING, _FEWEST_IN_LOWER_CASE = 4, 8
_LEGAL_FORM = re.compile(
    r"""(?:\ ?,)?\ (?:(?:Inc|INC|Corp|CORP|Ltd|LTD)\b\.?|L\.?L\.?[CP]\b\.?|(?:LP|PLC|plc|GmbH)\b
        |(?:L\.P|N\.A|S\.A|S\.L|N\.V|B\.V|P\.C|F\.S\.B)\b\.?|National\ Association(?!\ of))""",
    re.VERBOSE,
)
_CURRENCY = re.compile(r"(?:\b(?:US|U\.S\.|HK|NZ|[ACRS]))?[$£€¥] ?\Z")
_POSSESSIVE = re.compile(r"(?: ?['’][sS]|(?<=[sS]) ?['’])\Z")
_NUMBER = re.compile(r" \d+(?:-\d+)?\b")
_LOOSE_END = re.compile(r"""(?:\s*\n.*|[\s,;:(\[“&-]+)\Z""", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "“": "”"}


def _bare(name: str) -> str:
    name = _POSSESSIVE.sub("", name).lower().strip('"“” ')
    return re.sub(r"""^(?:the|this|such|any|each|an?) ["“]?""", "", name).removesuffix("s")


def defined_terms(contracts: list[str]) -> set[str]:
    """Ordinary words that many contracts define, as `the Company`. They name nobody."""
    defining = Counter(t for text in contracts for t in set(map(_bare, _DEFINITION.findall(text))))
    lower = Counter(word for text in contracts for word in re.findall(r"\b[a-z]+?(?=s?\b)", text))
    return {
        term
        for term, n in defining.items()
        if n >= _FEWEST_DEFINING
        and all(lower[word.removesuffix("s")] >= _FEWEST_IN_LOWER_CASE for word in term.split())
    } | {"borrower", "lender", "lessee", "lessor", "payee", "optionee", "indemnitee", *_ROLES}


class Corrector:
    """`taught` is all that the teacher labelled. It shows which names end in `'s` themselves."""

    def __init__(self, terms: set[str], taught: Iterable[tuple[str, Offsets]]) -> None:
        self._terms = terms
        self._names = Counter(text[start:end] for text, spans in taught for start, end, _ in spans)

    def _owns_possessive(self, name: str, owner: str, label: str) -> bool:
        """As `Moody's` does."""
        is_commoner = self._names[name] > self._names[owner]
        return label not in ("PERSON", "GPE") and is_commoner and name[:4].lower() != "the "

    def _mended(self, text: str, start: int, end: int, label: str) -> Iterator[tuple]:
        if loose := _LOOSE_END.search(text, start + 1, end):
            end = loose.start()
        name = text[start:end]
        for opener, closer in _CLOSERS.items():
            if name.count(opener) > name.count(closer) and text.startswith(closer, end):
                end += 1
        if label in ("MONEY", "CARDINAL") and (sign := _CURRENCY.search(text, start - 6, start)):
            start, label = sign.start(), "MONEY"
        elif label == "LAW" and name.endswith(" No.") and (number := _NUMBER.match(text, end)):
            end = number.end()
        elif label in _NAMES and (form := _LEGAL_FORM.match(text, end)):
            end, label = form.end(), "ORG"
        elif label in _NAMES and (ending := _POSSESSIVE.search(name)):
            if not self._owns_possessive(name, name[: ending.start()], label):
                end = start + ending.start()
        elif label == "GPE" and ", " in name and not name.endswith(("D.C.", "DC")):
            comma = start + name.index(", ")
            yield start, start + len(text[start:comma].rstrip()), label
            start = comma + 2
        yield start, end, label

    def __call__(self, text: str, spans: Offsets, *, is_legal: bool) -> Offsets:
        corrected: Offsets = []
        for span in spans:
            for start, end, label in self._mended(text, *span):
                name = text[start:end]
                is_term = is_legal and label in _NAMES and _bare(name) in self._terms
                is_covered = corrected and start < corrected[-1][1]
                if start < end and not (is_term or is_covered or _LEGAL_FORM.fullmatch(f" {name}")):
                    corrected.append((start, end, label))
        return corrected
