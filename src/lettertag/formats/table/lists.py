"""Lists within cells, as JSON, pandas and NumPy write them. Hugging Face's `to_csv` uses NumPy."""

import ast
import contextlib
import json
import re
import warnings
from typing import Any

from lettertag.formats.records.python_literal import literal
from lettertag.limits import MAX_PYTHON_CHARS

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_PLAIN_STRINGS = re.compile(r"""\[(?:(?:'[^'\\\n]*+'|"[^"\\\n]*+"),?+\s*+)++\]""")
_PLAIN_STRING = re.compile(r"""'([^']*+)'|"([^"]*+)\"""")
_INTEGERS = re.compile(r"\[\s*+(?:-?[0-9]{1,15}+\s++)*+-?[0-9]{1,15}+\s*+\]")
_PIECE = re.compile(rf"""{_STRING}|,\s*+dtype=[^()]*+|[\w.+-]++\(?|\S""")


def _as_python(cell: str) -> str:
    """NumPy leaves out commas, and wraps inner values in `array(...)` or `np.int64(...)`."""
    pieces, is_after_value = [], False
    for piece in _PIECE.findall(cell):
        if piece[0] == "," and len(piece) > 1:
            continue
        if is_after_value and piece not in ",:]})":
            pieces.append(",")
        pieces.append("(" if piece[-1] == "(" else "None" if piece == "nan" else piece)
        is_after_value = piece[-1] not in ",:[{("
    return "".join(pieces)


def parse_list(cell: str) -> Any:
    """Any other cell stays as it is."""
    if _PLAIN_STRINGS.fullmatch(cell):
        return [single or double for single, double in _PLAIN_STRING.findall(cell)]
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(cell)
    if _INTEGERS.fullmatch(cell):
        return list(map(int, cell[1:-1].split()))
    if len(cell) < MAX_PYTHON_CHARS:
        with (
            contextlib.suppress(ValueError, SyntaxError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            return literal(ast.parse(_as_python(cell), mode="eval").body, {})
    return cell


def is_abridged(cell: str) -> bool:
    """NumPy writes only the ends of an array of more than 1,000 items."""
    return cell[:1] == "[" and "..." in cell and "..." in _PIECE.findall(cell)
