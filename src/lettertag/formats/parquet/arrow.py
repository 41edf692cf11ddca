"""Spans as an Arrow column."""

from collections.abc import Iterable
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any

from lettertag.text.document import Document
from lettertag.text.highlighting import labelled_stretches

_FIELDS = {"start": "int32", "end": "int32", "text": "string", "label": "string", "score": "double"}


def spans_array(documents: Iterable[Document], nulls: Any = None, has_rules: bool = False) -> Any:
    """A list of structs for each document, or null where the boolean array `nulls` says so.

    They have the field `rule` only with `has_rules`, or if a rule found one of them.
    """
    import pyarrow

    lists = list(map(labelled_stretches, documents))
    spans = list(chain.from_iterable(lists))
    has_rules = has_rules or any(map(attrgetter("rule"), spans))
    fields = _FIELDS | {"rule": "string"} if has_rules else _FIELDS
    columns = [
        pyarrow.array(list(map(attrgetter(name), spans)), kind) for name, kind in fields.items()
    ]
    bounds = pyarrow.array(list(accumulate(map(len, lists), initial=0)), "int32")
    structs = pyarrow.StructArray.from_arrays(columns, list(fields))
    return pyarrow.ListArray.from_arrays(bounds, structs, mask=nulls)
