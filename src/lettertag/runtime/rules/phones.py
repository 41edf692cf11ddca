"""Finding phone numbers. The library takes 50 µs a try, so it sees only likely ones."""

from collections.abc import Iterator, Sequence

import phonenumbers
import regex
from phonenumbers import ValidationResult

from lettertag.runtime.rules.detectors import ALNUM, DASH, GAP
from lettertag.text.spans import Stretch

_JOINT = rf"(?:{GAP}?[{DASH}/]{GAP}?|\.|{GAP})"
_GROUP = r"(?:\( ?\d{1,5} ?\)|\d{1,15}+)"
_CANDIDATE = regex.compile(
    rf"[\d(+](?<![{ALNUM}$€£¥+]\d|\d[(+]|\d[.,{DASH}].|[\p{{Lu}}\d]{{2}}{DASH}[^+])"
    r"(?=(?:[^\w\0\n,]{0,3}+\d){6})"
    rf"(?:(?<=\+){GAP}?{_GROUP}|(?<=\() ?\+?\d{{1,5}} ?\)|(?<=\d)\d{{0,14}}+)(?P<end>)"
    rf"(?:{_JOINT}?{_GROUP}(?P<end>)){{0,7}}",
    regex.V1,
)
_ENDING = regex.compile(
    rf"(?:,?{GAP}?(?i:x|ext\.?:?|extension){GAP}?\d{{1,6}}+)?"
    rf"(?![{ALNUM}%@]|[.:{DASH}]\d|,\d{{3}}(?![\d.\-])|(?<=\)))",
    regex.V1,
)
_NOT_A_PHONE = regex.compile(
    r"(?:19|20)\d\d(?P<mark>[-./])\d\d?(?P=mark)\d\d?\b.*"  # Dates
    r"|\d\d?(?P<mark> ?[-./] ?)\d\d?(?P=mark)(?:19|20)?\d\d(?: .*)?"
    r"|(?:(?:19|20)\d\d\W*)+"  # Years
    r"|\d{3}-\d\d-\d{4}|[1-9]\d{4}-\d{4}"  # Social security numbers and ZIP codes
    r"|\d{1,3}(?:\.\d{1,3}){3}"  # IP addresses
    r"|(?:.* )?[+(]?\d+\.\d{1,2}\)?(?: .*)?|\d+\.\d+"  # Decimals
    r"|.*[ .]000[ .]000|0 .*|(?!00)[\d ]*\d \d [\d ]*"  # Millions, and rows of a table
    r"|\(?(?:1\d\d|000)\)?[-. ]\d{3}[-. ]\d{4}"  # No area code starts so.
    r"|[1-9]\d{2,} \(?\d{3}\)?[-. ]\d{3}[-.]\d{4}"  # Another number, and then a phone's
)
_NORTH_AMERICAN = regex.compile(
    rf"(?:(?:00)?1{_JOINT}?)?(?:\( ?[2-9]\d\d ?\)|[2-9]\d\d)"
    rf"{_JOINT}?\d{{3}}(?P<last>{_JOINT})?\d{{4}}",
    regex.V1,
)
_PHONE_WORDS = (
    r"(?:(?:tele|cell|smart)?phone|ph|tel|tél|t[eé]l[eé](?:fono?|phone|foon)|fax|facsimile"
    r"|mobile?|mob|cell|landline|hotline|helpline|whatsapp|sms)"
)
_NAMED_BEFORE = regex.compile(
    rf"(?i)(?<=\b(?:{_PHONE_WORDS}|(?P<verb>call(?:ed|ing)?|dial|ring|text|reach(?:ed)?|contact))\b"
    r"(?:[^\w\0]{1,4}(?:me|us|him|her|them|back|at|on|is|to|my|our|no|nr|number)\b){0,4}"
    r"[^\w\0]{0,6})"
)
_NAMED_AFTER = regex.compile(rf"(?i)[ (\-]{{1,3}}{_PHONE_WORDS}\b(?! ?[\w:.])")
_OTHER_CODE = regex.compile(
    r"(?i)(?<=\b(?:order|invoice|account|acct|id|ref|reference|ticket|case|serial|tracking"
    r"|isbn|code|policy|licen[cs]e|passport|timestamp)(?: (?:id|no|nr|number|is)){0,2}"
    r"[ .:#=]{0,3})|(?<=[#/=] ?)\d{7}"
)
_LONG_ROW = regex.compile(r"(?:\d++ (?=(?:\d++ ){8}\d))++")
"""Of numbers, up to its last few. Trying each would make a table very slow."""
_MOST_DIGITS = 13  # More are likelier to be two numbers.
_NOT_DIGITS = regex.compile(r"\D")


class Phones:
    """International numbers, and national ones of some regions.

    A number that is named as one, as by `fax`, may be of any country. One whose form or a verb
    shows what it is needs a possible length. Any other must be in a range that is in use.
    """

    def __init__(self, regions: Sequence[str]) -> None:
        self._regions = regions
        self._others = [r for r in regions if phonenumbers.country_code_for_region(r) != 1]

    def find(self, text: str) -> Iterator[Stretch]:
        at = 0
        while match := _CANDIDATE.search(text, at):
            start = match.start()
            if end := self._end_of_number(text, start, match.ends("end")):
                yield start, end
            elif row := _LONG_ROW.match(text, start):
                end = row.end()
            at = end or start + 1

    def _end_of_number(self, text: str, start: int, group_ends: list[int]) -> int | None:
        """Other numbers may follow a phone's, so each group may be its last."""
        before, is_code = _NAMED_BEFORE.match(text, start), _OTHER_CODE.match(text, start)
        named = None
        for end in reversed(group_ends):
            digits = _NOT_DIGITS.sub("", number := text[start:end])
            ending = 7 <= len(digits) <= 17 and _ENDING.match(text, end)
            if not ending or _NOT_A_PHONE.fullmatch(number):
                continue
            if "+" in number:
                is_phone = _length(number, None) == ValidationResult.IS_POSSIBLE
            elif before and before["verb"]:
                is_phone = self._is_possible(number) or self._is_dialled(number)
            else:
                is_phone = not is_code and self._is_dialled(number)
            if is_phone:
                return ending.end()
            has_noun = (before and not before["verb"]) or _NAMED_AFTER.match(text, ending.end())
            if has_noun and len(digits.lstrip("0")) <= _MOST_DIGITS:
                named = named or ending.end()
        return named

    def _is_possible(self, number: str) -> bool:
        possible = ValidationResult.IS_POSSIBLE, ValidationResult.IS_POSSIBLE_LOCAL_ONLY
        return any(_length(number, region) in possible for region in self._regions)

    def _is_dialled(self, number: str) -> bool:
        """Whether the number alone shows that it is a phone's."""
        if number.startswith(("00", "011")) and not number.isdigit():
            abroad = f"+{number[2 if number[1] == '0' else 3 :]}"
            if _is_valid(abroad, None):
                return True
        if len(self._others) < len(self._regions) and (form := _NORTH_AMERICAN.fullmatch(number)):
            is_plain = form["last"] and not number.replace(" ", "").isdigit()
            if is_plain or _is_valid(number, "US"):
                return True
        return any(_is_valid(number, region) for region in self._others)


def _length(number: str, region: str | None) -> int:
    try:
        return phonenumbers.is_possible_number_with_reason(phonenumbers.parse(number, region))
    except phonenumbers.NumberParseException:
        return ValidationResult.INVALID_LENGTH


def _is_valid(number: str, region: str | None) -> bool:
    """Unlike `is_valid_number`, the matcher also demands the national prefix where one is due."""
    matches = phonenumbers.PhoneNumberMatcher(number, region, max_tries=1)
    return any(match.raw_string == number for match in matches)
