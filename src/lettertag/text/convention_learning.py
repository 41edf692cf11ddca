"""Finding a corpus's conventions: from its split words, or from where its annotations cut."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import regex
from msgspec.structs import replace

from lettertag.text.conventions import UNSPACED, Conventions
from lettertag.text.document import Document
from lettertag.text.sentence import edges_inside_words
from lettertag.text.words import plain_form

_DEFAULT = Conventions()
_MARKS = "'._&-/+:,"
_FUSED = _DEFAULT.fused | {"do nt", "ca nt", "wo nt", "i m", "i ve", "a lot", "would nt", "have nt"}
_RESPELLINGS = {
    **dict.fromkeys("’‘´", ("'",)),
    **dict.fromkeys("“«„", ('"', "``")),
    **dict.fromkeys("”»", ('"', "''")),
    '"': ("''",),
    "–": ("-",),
    "—": ("--", "-"),
    "…": ("...",),
    "(": ("-LRB-",),
    ")": ("-RRB-",),
}
_INNER_MARK = regex.compile(r"(?<=(\w))([^\w\s]|_)(?=(\w))")
_CLITIC = regex.compile(r"n't|'\p{L}{1,6}")
_PROCLITIC = regex.compile(r"\p{L}{1,7}'")
_MEASURE = regex.compile(r"\d[\d.,:]*+(\p{L}++)")
_UNSPACED_WORD = regex.compile(rf"[{UNSPACED}\p{{M}}]{{2,20}}")
_ENOUGH = 3  # With less evidence than this, a default stands.


def learn_conventions(documents: Sequence[Document]) -> Conventions:
    split = [s.words for document in documents if document.presplit for s in document.sentences]
    conventions = _SplitCorpus(split).conventions() if split else _DEFAULT
    return _refine(conventions, [document for document in documents if not document.presplit])


def _decide(whole: int, split: int, default: bool, bias: float = 1) -> bool:
    """Whether the corpus keeps something whole. A `bias` above 1 discounts the split cases."""
    return default if whole + split < _ENOUGH else whole * bias > split


class _SplitCorpus:
    """Weighs how often a thing is written as one word against how often as several."""

    def __init__(self, sentences: list[list[str]]) -> None:
        self._words = Counter(word for words in sentences for word in words)
        self._forms: Counter[str] = Counter()
        for word, n in self._words.items():
            self._forms[plain_form(word)] += n
        self._pairs = Counter(pair for words in sentences for pair in pairwise(words))
        self._around_marks = Counter(
            triple
            for words in sentences
            for triple in zip(words, words[1:], words[2:], strict=False)
            if triple[1] in _MARKS and triple[0][-1:].isalnum() and triple[2][:1].isalnum()
        )

    def _count(self, test: Callable[[str], object]) -> int:
        return sum(n for form, n in self._forms.items() if test(form))

    def _count_pairs(self, key: Callable[[str, str], str | None]) -> Counter[str | None]:
        counts: Counter[str | None] = Counter()
        for (first, second), n in self._pairs.items():
            counts[key(first, second)] += n
        return counts

    def conventions(self) -> Conventions:
        n_words = self._words.total()
        if self._count(lambda form: len(form) > 1) < 0.002 * n_words:
            return Conventions(every_character=True)
        abbreviations, initials = self._abbreviations()
        clitics = self._affixes(_CLITIC, str.endswith, _DEFAULT.clitics)
        proclitics = self._affixes(_PROCLITIC, str.startswith, frozenset())
        word_joiners, number_joiners = self._joiners()
        after_number = self._count_pairs(lambda a, b: b.lower() if a[-1:].isdigit() else None)
        measures = Counter(m[1] for f in self._forms.elements() if (m := _MEASURE.fullmatch(f)))
        after_sigil = self._count_pairs(lambda a, b: a if b[:1].isalpha() else None)
        fused = self._count_pairs(lambda a, b: f"{a} {b}".lower())
        runs = self._count(lambda form: form.startswith(("..", "!!", "??", "--")))
        split_runs = sum(self._pairs[mark, mark] for mark in ".!?-")
        chars = set("".join(self._words))
        return Conventions(
            word_joiners=word_joiners,
            number_joiners=number_joiners,
            sigils="".join(
                sigil
                for sigil in _DEFAULT.sigils
                if _decide(
                    sum(n for f, n in self._forms.items() if f[:1] == sigil and f[1:2].isalpha()),
                    after_sigil[sigil],
                    True,
                )
            ),
            hyphen_prefixes=frozenset() if "-" in word_joiners else self._hyphen_prefixes(),
            clitics=clitics if "'" in word_joiners else frozenset(),
            proclitics=proclitics,
            fused=frozenset(
                pair
                for pair in _FUSED
                if not _decide(
                    self._forms[pair.replace(" ", "")], fused[pair], pair not in _DEFAULT.fused, 10
                )
            ),
            units=frozenset(
                u for u in _DEFAULT.units if not _decide(measures[u], after_number[u], False, 3)
            ),
            abbreviations=abbreviations,
            initials=initials,
            punctuation_runs=_decide(runs, split_runs, True),
            lexicon=frozenset(filter(_UNSPACED_WORD.fullmatch, self._words)),
            respellings={
                mark: known[0]
                for mark, options in _RESPELLINGS.items()
                if mark not in chars
                and (known := [o for o in options if o in self._words or o in chars])
            },
        )

    def _joiners(self) -> tuple[str, str]:
        whole: Counter[tuple[str, bool]] = Counter()
        split: Counter[tuple[str, bool]] = Counter()
        for form, n in self._forms.items():
            if "://" not in form and "@" not in form:
                for before, mark, after in _INNER_MARK.findall(form):
                    whole[mark, before.isdigit() and after.isdigit()] += n
        for (before, mark, after), n in self._around_marks.items():
            split[mark, before[-1].isdigit() and after[0].isdigit()] += n
        whole["'", False] += self._count(_CLITIC.fullmatch)
        # A mark between two words often had spaces around it, so split cases say less.
        in_words = [
            mark
            for mark in _MARKS.rstrip(":,")
            if _decide(
                whole[mark, False],
                split[mark, False],
                mark in _DEFAULT.word_joiners,
                2 if mark in "-/+" else 20,
            )
        ]
        in_numbers = [
            mark
            for mark in _MARKS
            if _decide(whole[mark, True], split[mark, True], mark in _DEFAULT.number_joiners, 3)
        ]
        return "".join(in_words), "".join(in_numbers)

    def _hyphen_prefixes(self) -> frozenset[str]:
        whole = Counter(form.partition("-")[0] for form in self._forms.elements() if "-" in form)
        split = Counter(a.lower() for a, mark, _ in self._around_marks.elements() if mark == "-")
        trust_defaults = sum(whole[p] for p in whole if p.isalpha()) * 50 >= split.total()
        return frozenset(
            prefix
            for prefix in {*whole, *_DEFAULT.hyphen_prefixes}
            if prefix.isalpha()
            and _decide(
                whole[prefix], split[prefix], trust_defaults and prefix in _DEFAULT.hyphen_prefixes
            )
        )

    def _affixes(
        self, shape: regex.Pattern[str], has: Callable[[str, str], bool], usual: frozenset[str]
    ) -> frozenset[str]:
        """Clitics that stand alone more often than they are part of a word."""
        marked = {form: n for form, n in self._forms.items() if "'" in form}
        attached = {
            affix: sum(n for form, n in marked.items() if form != affix and has(form, affix))
            for affix in {*filter(shape.fullmatch, marked), *usual}
        }
        alone = {affix: marked.get(affix, 0) for affix in attached}
        usually_whole = sum(attached[a] for a in usual) > sum(alone[a] for a in usual)
        return frozenset(
            affix
            for affix in attached
            if not _decide(attached[affix], alone[affix], usually_whole or affix not in usual)
        )

    def _abbreviations(self) -> tuple[frozenset[str], bool]:
        seen = {w: n for w, n in self._words.items() if w.endswith(".") and w[:-1].isalpha()}
        usual = _DEFAULT.abbreviations | {f"{letter}." for letter in "EFGHJKLMRSTW"}
        keeps_stops = _decide(
            sum(seen.get(word, 0) for word in usual),
            sum(self._pairs[word[:-1], "."] for word in usual),
            True,
            3,
        )
        # A corpus that leaves all stops on its words has no abbreviations to tell of.
        own = seen if keeps_stops and sum(seen.values()) < self._words["."] else {}
        candidates = {word for word, n in own.items() if n > 1}
        candidates |= _DEFAULT.abbreviations if keeps_stops else set()
        kept = (w for w in candidates if seen.get(w, 1) >= self._pairs[w[:-1], "."])
        return frozenset(kept), keeps_stops


def _cut_words(documents: Iterable[Document]) -> Counter[tuple[str, str]]:
    """The two sides of each place where an annotation cut a word."""
    sides: Counter[tuple[str, str]] = Counter()
    for document in documents:
        if cuts := set(edges_inside_words(document.words, document.all_spans)):
            words = (
                pair for s in document.sentences for pair in zip(s.words, s.offsets, strict=True)
            )
            sides.update((a, b) for (a, (_, end)), (b, _) in pairwise(words) if end in cuts)
    return sides


def _refine(conventions: Conventions, documents: list[Document]) -> Conventions:
    """Split more finely wherever annotations cut words in the same way more than once."""
    causes: Counter[tuple[str, str]] = Counter()
    for (left, right), n in _cut_words(documents).items():
        left_form, right_form = plain_form(left), plain_form(right)
        if _PROCLITIC.fullmatch(left_form):
            cause = "proclitics", left_form
        elif left in conventions.sigils:
            cause = "sigils", left
        elif right == ".":
            cause = "abbreviations", left + right
        elif marks := [mark for mark in (left_form[-1], right_form[0]) if mark in _MARKS]:
            in_number = (left + right).replace(marks[0], "").isdigit()
            cause = "number_joiners" if in_number else "word_joiners", marks[0]
        elif _MEASURE.fullmatch(left_form + right_form) and right.isalpha():
            cause = "units", right_form
        else:
            cause = "letters", ""
        causes[cause] += n
    if causes.pop(("letters", ""), 0) > max(0.15 * sum(len(d.all_spans) for d in documents), 10):
        return replace(conventions, every_character=True)
    for (name, value), n in causes.items():
        if n > 1:
            old = getattr(conventions, name)
            if isinstance(old, str):
                new = old.replace(value, "")
            else:
                new = old - {value} if name == "abbreviations" else old | {value}
            conventions = replace(conventions, **{name: new})
            if value == "-":
                conventions = replace(conventions, hyphen_prefixes=frozenset())
    return conventions
