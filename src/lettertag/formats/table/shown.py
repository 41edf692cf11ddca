"""A workbook's cell as Excel shows it, for the usual formats of numbers and dates."""

import datetime
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext

_PIECE = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|AM/PM|([ymdhs])\1*+|[#0?][#0?,.]*+|.', re.I)
_SHORT_DATE = "mm-dd-yy"  # It stands for whatever is usual on the reader's computer.


def _as_text(piece: str) -> str:
    """A part of a format that is shown as it stands, or not at all."""
    if piece.startswith("[$"):
        return piece[2:-1].partition("-")[0]
    return "" if piece[0] in "_*[" else piece.strip('"').removeprefix("\\")


def _pieces(section: str) -> list[str]:
    return [match[0] for match in _PIECE.finditer(section)]


def _number(value: float, form: str) -> str:
    sections = form.split(";")
    has_own_sign = value < 0 and len(sections) > 1
    pieces = _pieces(sections[has_own_sign])
    digits = [piece for piece in pieces if piece[0] in "#0?"]
    if not digits or {"E", "e", "/"} & {*pieces} or not abs(value) < 1e30:
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    with localcontext(prec=1000, rounding=ROUND_HALF_UP):
        size = abs(Decimal(f"{value:.15g}")) * (100 if "%" in pieces else 1)
        whole, _, part = "".join(digits).partition(".")
        grouping, part = "," * ("," in whole), part.replace(",", "")[:30]
        before, _, after = f"{size:{grouping}.{len(part)}f}".partition(".")
    after = after.rstrip("0").ljust(part.count("0"), "0")
    left, shown = before.zfill(whole.count("0")) + f".{after}" * bool(after), []
    for piece in reversed(pieces):  # A format such as 000-0000 is filled from the right.
        if piece[0] in "#0?":
            digits.pop()
            cut = max(len(left) - len(piece), 0) if digits else 0
            left, piece = left[:cut], left[cut:]
        else:
            piece = _as_text(piece)
        shown.append(piece)
    return "-" * (value < 0 and not has_own_sign) + "".join(reversed(shown))


def _moment(value: datetime.datetime, form: str) -> str:
    pieces = _pieces("yyyy-mm-dd" if form == _SHORT_DATE else form.split(";")[0])
    codes = [piece.lower() for piece in pieces]
    hour = (value.hour % 12 or 12) if "am/pm" in codes else value.hour
    numbers = {"d": value.day, "m": value.month, "h": hour, "s": value.second}
    named = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}
    shown = []
    for at, (piece, code) in enumerate(zip(pieces, codes, strict=True)):
        if code in named or code == "am/pm":
            shown.append(value.strftime(named.get(code, "%p")))
        elif code[0] in numbers:
            before, after = "".join(codes[max(at - 2, 0) : at]), "".join(codes[at + 1 : at + 3])
            is_minute = code[0] == "m" and ("h" in before or "s" in after)
            shown.append(str(value.minute if is_minute else numbers[code[0]]).zfill(len(code)))
        else:
            shown.append(_as_text(piece))
    return "".join(shown)


def as_shown(value: object, form: str | None) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, form or "General")
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date(1900, 1, 1), value)
    if isinstance(value, datetime.datetime) and form and form != "General":
        return _moment(value, form)
    return "" if value is None else str(value)
