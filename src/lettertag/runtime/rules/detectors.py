"""Finding e-mail addresses, URLs, IP addresses, card numbers and IBANs.

A quick pattern proposes, and the library that knows the kind decides. Every repeat is bounded or
possessive, so that no input is slow. No match, and no look at its neighbours, crosses a NUL.
"""

import ipaddress
from collections.abc import Callable, Iterator, Sequence

import regex

from lettertag.runtime.rules.definition import Detector
from lettertag.text.conventions import UNSPACED
from lettertag.text.spans import Stretch

Finder = Callable[[str], Iterator[Stretch]]
ALNUM = rf"[[\p{{L}}\p{{N}}\p{{M}}_]--[{UNSPACED}]]"
GAP = r"[ \xa0\u2009\u202f]"
DASH = r"[\-‐‑‒–]"
_LABEL = rf"{ALNUM}[{ALNUM}\-]{{0,62}}+"
# A capital after small letters starts a sentence that lacks its space.
_DOT = r"(?!(?<=\.\p{Ll}{2,3})\.\p{Lu}\p{Ll}*+(?!\.?\w))\."
_EMAIL = (
    rf"@(?<=(?P<head>{ALNUM}[{ALNUM}.%+'’\-]{{0,63}})@)"
    rf"(?:{_LABEL}{_DOT}){{1,8}}(?!(?i:png|jpe?g|gif|svg|webp)\b)"
    rf"(?:xn--[a-z0-9]++|[{ALNUM}&&[\p{{L}}\p{{M}}]]{{2,24}}+)(?!{ALNUM})"
)
_URL_PART = rf"""[[!-~\p{{L}}\p{{N}}\p{{M}}]--[<>"`()\[\]{{}}{UNSPACED}]]"""
_URL_REST = rf"(?:{_URL_PART}++|\({_URL_PART}{{0,200}}+\)|\[{_URL_PART}{{0,200}}+\])*+"
_SCHEMED_URL = rf"://(?<=(?P<head>(?i:https?|s?ftps?|wss?))://)(?={ALNUM}|\[[\w:]){_URL_REST}"
# With no scheme, only endings that are seldom a file's or a word's count.
_ENDINGS = """com org net edu gov mil info biz io dev eu uk de fr nl es ch se dk fi cz ru ua jp cn
    kr au nz ca br mx za tv ly""".split()
_BARE_URL = (
    rf"\.(?<=(?<![{ALNUM}@/\\\-]|\w\.)(?P<head>[{ALNUM}\-]{{1,63}}+)\.)(?<={ALNUM}\.)(?={ALNUM})"
    rf"(?:(?<=(?<![\w\-])(?i:www)\.)(?:{_LABEL}{_DOT}){{1,8}}[A-Za-z]{{2,24}}+"
    rf"|(?P<doubtful>(?:{_LABEL}\.){{0,8}}(?:{'|'.join(_ENDINGS)}|(?:co|me|be|ai|gl|it)(?=/))))"
    rf"(?![{ALNUM}@(]|[.\-][a-z\d])(?::\d{{1,5}}+)?(?P<path>(?:/|[?#](?={ALNUM})){_URL_REST})?"
)
_IPV4 = (
    rf"\d(?<![{ALNUM}]\d|\w\.\d)\d{{0,2}}+(?:\.\d{{1,3}}+){{3}}(?![{ALNUM}]|\.\d|[\-~+]\d*+[a-z])"
    r"(?<!(?i:\b(?:(?:sub)?sections?|clauses?|paragraphs?|articles?|chapters?|items?|exhibits?"
    r"|versions?|ver|v|release|build|rev|firmware|kernel)|§)[.:]? ?[\d.]{7,15})"
)
_IPV6 = (
    r":(?=[0-9A-Fa-f]{0,4}+:)(?<=(?<![\w.])(?P<head>[0-9A-Fa-f]{0,4}):)(?<!::)"
    r"(?:[0-9A-Fa-f]{0,4}+:){1,7}(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9A-Fa-f]{1,4}|(?<=::))"
    r"(?!\w|:\w|\.\d)"
)
_CARD = (
    rf"[0-9](?<![{ALNUM}+].|\d[.,\-/].)[0-9]{{3}}(?:(?P<part>[0-9]{{8,15}}+)"
    rf"|(?P<gap>{GAP}|{DASH})[0-9]{{4,6}}+(?:(?P=gap)(?P<part>[0-9]{{1,5}}+)){{1,3}})"
    rf"(?![{ALNUM}]|[.\-]\d)"
)
_ISSUED = regex.compile(
    r"4(?:\d{12}|\d{15}|\d{17,18})"  # Visa
    r"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}"  # Mastercard
    r"|(?:3[47]\d\d|2131|1800)\d{11}"  # American Express, and JCB's older cards
    r"|3[0689]\d{12,17}"  # Diners Club
    r"|(?:35\d\d|220[0-4]|8[12]\d\d|9792)\d{12,15}"  # JCB, Mir, RuPay, Troy
    r"|(?:5[0678]|6\d|06)\d{10,17}"  # Maestro, Discover, UnionPay
)
_IBAN = (
    rf"[0-9](?<=(?<!{ALNUM})(?P<head>[A-Za-z]{{2}}).)[0-9]"
    rf"(?=(?:(?:{GAP}|-)?[A-Za-z0-9]){{11}})"
    rf"(?:(?:{GAP}|-)?(?P<part>[A-Za-z0-9]{{1,30}}+)){{1,9}}"
)


def _searcher(pattern: str) -> Callable[[str], Iterator[regex.Match[str]]]:
    return regex.compile(pattern, regex.V1).finditer


def _emails() -> Finder:
    search = _searcher(_EMAIL)
    return lambda text: ((match.start("head"), match.end()) for match in search(text))


def _urls() -> Finder:
    searches = _searcher(_SCHEMED_URL), _searcher(_BARE_URL)

    def find(text: str) -> Iterator[Stretch]:
        for match in (match for search in searches for match in search(text)):
            parts = match.groupdict()
            # Amazon.com is a company.
            if not parts.get("doubtful") or parts["path"] or parts["head"].islower():
                yield match.start("head"), match.start() + len(match[0].rstrip(".,;:!?'*|"))

    return find


def _ips() -> Finder:
    version_4, version_6 = _searcher(_IPV4), _searcher(_IPV6)

    def is_address(candidate: str) -> bool:
        try:
            ipaddress.ip_address(candidate)
        except ValueError:
            return False
        return any(map(str.isdigit, candidate))  # Not the `a::b` of a program.

    def find(text: str) -> Iterator[Stretch]:
        stretches = [match.span() for match in version_4(text)]
        stretches += [(match.start("head"), match.end()) for match in version_6(text)]
        return ((start, end) for start, end in stretches if is_address(text[start:end]))

    return find


def _longest_valid(pattern: str, is_valid: Callable[[str], bool]) -> Finder:
    """For codes in groups, after which other words or numbers may follow in the same way."""
    search, others = regex.compile(pattern, regex.V1).search, regex.compile("[^A-Za-z0-9]")

    def find(text: str) -> Iterator[Stretch]:
        at = 0
        while match := search(text, at):
            start = match.start("head" if "head" in match.re.groupindex else 0)
            at = match.start() + 1
            for end in reversed(match.ends("part")):
                if is_valid(others.sub("", text[start:end])):
                    yield start, (at := end)
                    break

    return find


def _cards() -> Finder:
    from stdnum import luhn

    return _longest_valid(_CARD, lambda code: bool(_ISSUED.fullmatch(code) and luhn.is_valid(code)))


def _ibans() -> Finder:
    from stdnum import iban

    # An account number that fails its own country's check is as private as any.
    return _longest_valid(
        _IBAN, lambda code: 15 <= len(code) <= 34 and iban.is_valid(code, check_country=False)
    )


def finder(detector: Detector, phone_regions: Sequence[str]) -> Finder:
    """It gives stretches in any order, and they may overlap."""
    if detector == "phone":
        from lettertag.runtime.rules.phones import Phones

        return Phones(phone_regions).find
    return {"email": _emails, "url": _urls, "ip": _ips, "card": _cards, "iban": _ibans}[detector]()
