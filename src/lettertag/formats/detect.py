"""Finding a file's format from its name and its beginning."""

import contextlib
import re

from lettertag.formats.conll.layout import Sample
from lettertag.formats.records.json_stream import first_json_record
from lettertag.formats.records.reader import record_format
from lettertag.formats.registry import FORMATS
from lettertag.formats.source import Source
from lettertag.formats.table.header import find_header

_JSON_START = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"')
_JSON_LISTS = re.compile(
    r'\s*+\[\s*+(?:(?:null\s*+,\s*+)*+\[\s*+[\[{"]|"(?:[^"\\]|\\.)*+"\s*+,\s*+[\[{])'
)


def detect_format(source: Source) -> str:
    for name, form in FORMATS.items():
        if form.recognises and form.recognises(source):
            return name
    suffix = source.suffix
    if not source.head.strip() and source.is_short:
        raise source.empty("the file is empty. Check its name.")
    if _JSON_LISTS.match(source.head):
        return "jsonl"
    if _JSON_START.match(source.head) or suffix in (".json", ".jsonl", ".ndjson"):
        with contextlib.suppress(ValueError, RecursionError):
            return record_format(source, first_json_record(source.head))
        return "jsonl"
    sample = Sample(source)
    is_columns = sample.looks_like_columns(suffix)
    header = find_header(source, is_table=suffix == ".csv" or (suffix == ".tsv" and not is_columns))
    if header and not (sample.has_markers and header.line and header.delimiter == "\t"):
        return "tsv" if header.delimiter == "\t" or suffix == ".tsv" else "csv"
    if is_columns and not (suffix == ".csv" and "-DOCSTART-," in source.head):
        return "conllu" if sample.is_conllu else "conll"
    return suffix[1:] if suffix in (".csv", ".tsv") else "text"
