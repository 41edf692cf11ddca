"""The tools whose records have rules of their own. To add one, subclass `Tool` and list it here."""

from functools import lru_cache
from typing import Any

from lettertag.formats import names
from lettertag.formats.records.tools.base import Tool
from lettertag.formats.records.tools.doccano import Doccano, DoccanoExport
from lettertag.formats.records.tools.label_studio import ShortExport, Tasks
from lettertag.formats.records.tools.own import Own
from lettertag.formats.records.tools.prodigy import Prodigy
from lettertag.formats.records.tools.span_rows import SpanRows

TOOLS = (DoccanoExport, Own, Prodigy, Tasks, ShortExport, Doccano, SpanRows)
"""The first that recognises a record reads it."""


@lru_cache(maxsize=256)
def _candidates(keys: tuple[str, ...]) -> list[type[Tool]]:
    return [tool for tool in TOOLS if names.find(keys, tool.signs)]


def tool_of(fields: dict[str, Any]) -> type[Tool]:
    for tool in _candidates(tuple(fields)):
        if tool.recognises(fields):
            return tool
    return Tool
