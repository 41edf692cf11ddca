"""Splitting a chunk, the text between two spaces, into words."""

from collections.abc import Iterable, Iterator
from functools import partial

import regex

from lettertag.text.conventions import UNSPACED, Conventions

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
_MODIFIERS = r"[\p{M}\p{Emoji_Modifier}\U000E0020-\U000E007F]*+"
_SYMBOL = rf"\p{{RI}}{{2}}|.{_MODIFIERS}(?:\u200d\p{{Extended_Pictographic}}{_MODIFIERS})*+"
_INVISIBLE = r"(?P<invisible>[\s\p{Cf}\p{Cc}]++)"
_URL_PART = rf"""[[!-~\p{{L}}\p{{N}}\p{{M}}]--[<>"()\[\]{UNSPACED}]]"""
_URL = rf"(?P<url>(?i:https?://|ftp://|www\.)(?={_LETTER})(?:{_URL_PART}++|\({_URL_PART}*+\))*+)"
_EMAIL = rf"{_LETTER}[{_LETTER}._+\-]{{0,63}}+@{_LETTER}++(?:[.\-]{_LETTER}++)*+"
_RUNS = (
    # No smiley opens a bracket or begins a word: `tel:(555)`, `path=D:\\x`, `<3mm`.
    r"[:;=]-?(?:\)++|\(++(?![^\w.!?,]{0,2}\w)|[DPp](?![\-./:\\&]{0,2}\w))|<3(?![.,]?[\w%])"
    r"|[.!?]{2,}+|(?P<mark>[\-*=_~+<>$/`'])(?P=mark)++"
)
_SIGIL_PLACE = rf"(?:(?<!{_LETTER})|(?=@))"
# A handle may be all digits. `#1`, `@5pm` and `@4.50` are a rank, a time and a price.
_HANDLE = r"(?=[\p{L}_]|(?:(?<=@)|(?=\d{3}|\d++[\p{L}_]))\d++(?![.,:]\d|(?i:[ap]m)\b))"
_NUMBER_AND_REST = regex.compile(r"(\d[\d.,:]*+)(\p{L}++)")
_LONGEST_AFFIX = 8


def plain_form(word: str) -> str:
    return word.lower().replace("’", "'")


def _any_of(options: Iterable[str]) -> str:
    """A pattern for these strings, in which an apostrophe may also be curly."""
    escaped = [regex.escape(o).replace("'", "['’]") for o in sorted(options, reverse=True)]
    return f"(?:{'|'.join(escaped) or '(?!)'})"


def _pattern(conventions: Conventions) -> str:
    """Every repeat is possessive or bounded, so that no input is slow."""
    if conventions.every_character:
        return f"{_INVISIBLE}|{_SYMBOL}"
    joiner = "|".join(
        [
            rf"(?<=\d){_any_of(conventions.number_joiners)}(?=\d)",
            # A stop between a small letter and a capital ends a sentence that lacks its space.
            rf"(?!(?<=\d).\d|(?<=\p{{Ll}})\.\p{{Lu}}){_any_of(conventions.word_joiners)}",
            r"[\u00ad\u200c\u200d\u2060]++",
        ]
    )
    word = (
        rf"(?P<word>(?P<sigil>{_SIGIL_PLACE}{_any_of(conventions.sigils)}{_HANDLE}_*+)?"
        rf"(?i:{_any_of(conventions.hyphen_prefixes)}-(?=\p{{L}}))?"
        rf"{_LETTER}++(?:(?:{joiner}){_LETTER}++)*+(?(sigil)(?:_++{_LETTER}*+)*+))"
    )
    # The commonest cases come first, since each later choice costs time to rule out.
    plain = r"(?P<word>[A-Za-z]++(?=[,;)\"]|\.$))|[,()\"]"
    choices = [plain, _INVISIBLE, _URL, _EMAIL]
    if conventions.initials:
        choices.append(rf"(?:\p{{Lu}}\p{{Ll}}?\.|\p{{Ll}}\.){{2,8}}+(?!{_LETTER})")
    choices += [word, rf"(?i:{_any_of(conventions.clitics)})(?!{_LETTER})"]
    if "." in conventions.number_joiners:
        choices.append(r"(?<![\w.)])\.\d++")
    if conventions.punctuation_runs:
        choices.append(_RUNS)
    if conventions.lexicon or conventions.hashed_lexicon:
        choices.append(rf"(?P<unspaced>(?:[{UNSPACED}]\p{{M}}*+)++)")
    return "|".join([*choices, _SYMBOL])


class WordSplitter:
    def __init__(self, conventions: Conventions) -> None:
        self._conventions = conventions
        pattern = regex.compile(_pattern(conventions), regex.V1 | regex.DOTALL)
        # Giving up the interpreter's lock for each short match would keep threads waiting.
        self._match = partial(pattern.match, concurrent=False)
        self._fused = {pair.replace(" ", ""): pair.index(" ") for pair in conventions.fused}
        self._longest_entry = max([conventions.longest_hashed, *map(len, conventions.lexicon)])

    def split(self, chunk: str) -> Iterator[tuple[int, int]]:
        at = 0
        while at < len(chunk) and (match := self._match(chunk, at)):
            start, at = match.span()
            kind = match.lastgroup
            if kind == "url":
                at = start + len(match[0].rstrip(".,;:!?'*"))
            elif kind == "word":
                if chunk[at : at + 1] == "." and self._keeps_stop(match[0], chunk[at + 1 : at + 2]):
                    at += 1
                for cut in self._cuts(match[0]):
                    yield start, (start := match.start() + cut)
            elif kind == "unspaced":
                at = start + self._longest_known(chunk, start, at)
                while (end := match.end()) > at:
                    yield start, at
                    start, at = at, at + self._longest_known(chunk, at, end)
            if kind != "invisible":
                yield start, at

    def _keeps_stop(self, word: str, following: str) -> bool:
        initial = len(word) == 1 and word.isupper() and word != "I" and self._conventions.initials
        return following != "." and (initial or f"{word}." in self._conventions.abbreviations)

    def _cuts(self, word: str) -> list[int]:
        """Where a word's clitics or unit begin or end, in order."""
        conventions, form = self._conventions, plain_form(word)
        if len(form) != len(word):  # İ grows when lowered.
            form = "".join(plain_form(char)[0] for char in word)
        if form in self._fused:
            return [self._fused[form]]
        if "'" not in form:
            measure = form[0].isdigit() and _NUMBER_AND_REST.fullmatch(form, concurrent=False)
            return [measure.end(1)] if measure and measure[2] in conventions.units else []
        head = form.index("'") + 1
        cuts = [head] if form[:head] in conventions.proclitics else []
        for cut in range(max(len(form) - _LONGEST_AFFIX, max(cuts, default=0) + 1), len(form)):
            if form[cut:] in conventions.clitics:
                return [*cuts, cut]
        return cuts

    def _longest_known(self, chunk: str, start: int, end: int) -> int:
        """The length of the longest word of the lexicon here, or else of one character."""
        sizes = range(min(self._longest_entry, end - start), 1, -1)
        is_known = self._conventions.is_in_lexicon
        size = next((n for n in sizes if is_known(chunk[start : start + n])), 1)
        marks = regex.match(_MODIFIERS, chunk, pos=start + size, endpos=end)
        return size + (len(marks[0]) if marks else 0)
