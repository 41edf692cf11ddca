"""Training data written as Python, as in spaCy's old examples. It is parsed, and never run."""

import ast
import contextlib
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from lettertag.formats.origins import Record
from lettertag.formats.records import shapes
from lettertag.formats.records.reader import read_records
from lettertag.formats.source import Source
from lettertag.limits import MAX_PYTHON_CHARS
from lettertag.text.document import Document

_START = re.compile(r"(?:\s*+#.*+)*+\s*+(?:(\w++)[^=\n]{0,80}=\s*+\[|[\[({]\s*+[\[({'\"#])")
_LABELS = re.compile(
    r"""["'](?:entities|spans|ner|ner_tags|tags|labels?)["']\s*+:|["'][BI]-\w++["']\s*+[,)\]]"""
)
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"')
_NOT_JSON = re.compile(r"['(#]|,\s*+[\]}]")


def is_python(source: Source) -> bool:
    """A script with labelled examples in it, or a literal that is not JSON."""
    start = _START.match(source.head)
    if not ((start or source.suffix == ".py") and _LABELS.search(source.head)):
        return False
    if not start or start[1]:
        return True
    whole_lines = source.head[:2000].rpartition("\n")[0] or source.head[:2000].rpartition('",')[0]
    return bool(_NOT_JSON.search(_JSON_STRING.sub("0", whole_lines or source.head).split('"')[0]))


def literal(node: ast.expr | None, constants: Mapping[str, Any]) -> Any:
    """As JSON would hold it. Raises ValueError for anything that would have to be run."""
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return [literal(item, constants) for item in node.elts]
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {str(literal(key, constants)): literal(value, constants) for key, value in pairs}
    if isinstance(node, ast.Name) and node.id in constants:
        return constants[node.id]
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return ast.literal_eval(node)
    if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float | None):
        return node.value
    raise ValueError


def _parse(source: Source) -> ast.Module:
    text = ""
    for block in source.text_blocks():
        if len(text := text + block) > MAX_PYTHON_CHARS:
            problem = f"this is longer than the limit of {MAX_PYTHON_CHARS:,} characters of Python"
            raise source.error(None, f"{problem}. Save the data with json.dump.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.lstrip(" \t"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        problem = f"this is neither JSON nor Python 3 ({getattr(error, 'msg', error)}). Mend it."
        raise source.error(getattr(error, "lineno", None), problem) from error


def _constants(statements: list[ast.stmt]) -> dict[str, Any]:
    """Names such as LABEL, which are given one string and never another value."""
    values = defaultdict(list)
    for statement in statements:
        if isinstance(statement, ast.Assign) and isinstance(name := statement.targets[0], ast.Name):
            values[name.id].append(statement.value)
        elif isinstance(statement, ast.AugAssign) and isinstance(statement.target, ast.Name):
            values[statement.target.id] += [statement.value] * 2
    return {
        name: node.value
        for name, (node, *others) in values.items()
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and not others
    }


def _items(source: Source, statement: ast.stmt, constants: dict[str, Any]) -> list[ast.expr]:
    """The examples that a statement assigns, appends or merely shows."""
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Call) and getattr(value.func, "attr", "") in ("append", "extend"):
        value = next(iter(value.args), None)
    if not isinstance(value, ast.List | ast.Tuple | ast.Dict):
        return []
    for items in getattr(value, "elts", []), [value]:
        for item in items[:20]:
            with contextlib.suppress(ValueError):
                if shapes.holds_records(source, [literal(item, constants)]):
                    return list(items)
    return []


def _records(source: Source) -> Iterator[Record]:
    nodes = ast.walk(_parse(source))
    statements = sorted((n for n in nodes if isinstance(n, ast.stmt)), key=lambda n: n.lineno)
    constants, by_name = _constants(statements), defaultdict[str, list[ast.expr]](list)
    for statement in statements:
        if items := _items(source, statement, constants):
            name = next((n.id for n in ast.walk(statement) if isinstance(n, ast.Name)), "")
            if isinstance(statement, ast.Assign) and by_name.pop(name, []):
                source.note("examples skipped, since their variable is set again", statement.lineno)
            by_name[name] += items
    if not by_name:
        raise source.error(
            None,
            'found no examples such as ("text", {"entities": [...]}). '
            "Save them as JSON or, if this is prose, give --format text.",
        )
    part = source.options.part
    if len(by_name) > 1 if part is None else part not in by_name:
        listed = ", ".join(list(by_name)[:20])
        raise source.error(None, f"the variables with examples are {listed}. Give one to --part.")
    for item in by_name[part or next(iter(by_name))]:
        try:
            value = literal(item, constants)
        except ValueError as error:
            problem = "this example is computed, and the file is never run. Save it with json.dump."
            raise source.error(item.lineno, problem) from error
        yield from shapes.unwrapped(source, shapes.records_in(source, value, item.lineno))


def read_python(source: Source) -> Iterator[Document]:
    return read_records(source, _records(source))
