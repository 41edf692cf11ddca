"""Spreadsheet cells that stay text: a leading apostrophe keeps `=SUM(A1)` from being a formula."""

import re

_FORMULA = re.compile(r"'*+(?:[\t\r\n]|\s*+[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[-+]?[0-9]++(?:[.,][0-9]++)?")


def guard(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def guard_unless_number(cell: str) -> str:
    return cell if _NUMBER.fullmatch(cell) else guard(cell)


def unguard(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell
