"""Faults in the set of labels: one name spelt in two ways, and labels that training never sees."""

import re
from collections import Counter
from os.path import commonprefix

from lettertag.formats.notes import Notes

Firsts = dict[str, tuple[Notes, str | None, int | None]]
"""Where each label is first used, and that file's notes."""
_SAME_NAMES = {
    name: names.split()[0]
    for names in (
        *("per pers person persons people", "loc location locations", "misc miscellaneous"),
        *("org orga organization organisation organizations", "prod product", "chem chemical"),
        "addr address",
    )
    for name in names.split()
}


def _plain(label: str) -> str:
    name = re.sub(r"[\s_\-]+", "", label.casefold()) or label
    return _SAME_NAMES.get(name, name)


def _is_slip(rare: str, usual: str, is_much_rarer: bool) -> bool:
    """One letter added, dropped, changed or swapped. The shorter the names, the likelier it is
    that both are meant, as with DNA and RNA, or ADJP and ADVP."""
    rare, usual = rare.casefold(), usual.casefold()
    n_before = len(commonprefix([rare, usual]))  # noqa: RUF071
    n_after = len(commonprefix([rare[n_before:][::-1], usual[n_before:][::-1]]))  # noqa: RUF071
    ours, theirs = (name[n_before : len(name) - n_after] for name in (rare, usual))
    is_swap = len(ours) == 2 and ours == theirs[::-1]
    if not (is_swap or max(len(ours), len(theirs)) == 1) or not (ours + theirs).isalpha():
        return False
    if len(usual) < 3 or re.search(r"[\W_].$", usual) or (ours and theirs and not n_before):
        return is_swap and len(usual) > 2
    return is_swap or is_much_rarer or len(usual) >= (8 if ours and theirs else 6)


def note_similar(counts: Counter[str], firsts: Firsts, *, has_spans: bool) -> None:
    """Plain tags such as NN and NNS are alike on purpose, so only their case is compared."""
    ranked = [
        (label, _plain(label) if has_spans else label.casefold())
        for label, _ in counts.most_common()
    ]
    for rank, (label, plain) in enumerate(ranked):
        for usual, its_plain in ranked[:rank]:
            is_much_rarer = counts[label] <= max(counts[usual] / 20, 2)
            if plain == its_plain or (has_spans and _is_slip(label, usual, is_much_rarer)):
                notes, file, line = firsts[label]
                detail = f"{label!r} ({counts[label]:,}) and {usual!r} ({counts[usual]:,})"
                notes.add("labels that differ only in case or spelling", file, line, detail)
                break


def note_untrained(counts: Counter[str], trained: dict[str, int], firsts: Firsts) -> None:
    for label, count in counts.most_common():
        if label not in trained:
            notes, file, line = firsts[label]
            kind = "labels that the first file lacks, so that a model cannot learn them"
            notes.add(kind, file, line, f"{label!r} ({count:,})")
