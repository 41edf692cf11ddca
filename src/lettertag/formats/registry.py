"""The formats by name, and finding a file's format from its content."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lettertag.errors import LettertagError
from lettertag.formats.biocreative import MENTION, read_biocreative
from lettertag.formats.brat import read_brat, write_brat
from lettertag.formats.conll.layout import Sample
from lettertag.formats.conll.reader import read_columns
from lettertag.formats.conll.writer import write_columns
from lettertag.formats.docbin import read_docbin, write_docbin
from lettertag.formats.options import WriteOptions
from lettertag.formats.parquet.reader import read_parquet, write_parquet
from lettertag.formats.plain_text import read_text
from lettertag.formats.records import writers
from lettertag.formats.records.json_stream import first_json_record, json_records
from lettertag.formats.records.reader import read_records, record_format
from lettertag.formats.source import Source
from lettertag.formats.table.header import find_header
from lettertag.formats.table.reader import read_table
from lettertag.formats.table.writer import write_table
from lettertag.text.document import Document


class Format(NamedTuple):
    read: Callable[[Source], Iterator[Document]]
    suffixes: tuple[str, ...] = ()
    to_text: Callable[[Iterable[Document], WriteOptions], Iterable[str]] | None = None
    to_path: Callable[[Iterable[Document], WriteOptions, Path], None] | None = None


def _read_json(source: Source) -> Iterator[Document]:
    return read_records(source, json_records(source))


FORMATS = {
    "conll": Format(
        read_columns,
        (".conll", ".txt", ".iob", ".iob2", ".bio", ".bmes"),
        partial(write_columns, conllu=False),
    ),
    "conllu": Format(read_columns, (".conllu",), partial(write_columns, conllu=True)),
    "csv": Format(read_table, (".csv",), partial(write_table, delimiter=",")),
    "tsv": Format(read_table, (".tsv",), partial(write_table, delimiter="\t")),
    "jsonl": Format(_read_json, (".jsonl", ".ndjson"), writers.write_jsonl),
    "tokens": Format(_read_json, (), writers.write_tokens),
    "doccano": Format(_read_json, (), writers.write_doccano),
    "prodigy": Format(_read_json, (), writers.write_prodigy),
    "label-studio": Format(_read_json, (), writers.write_label_studio),
    "brat": Format(read_brat, to_path=write_brat),
    "parquet": Format(read_parquet, (".parquet",), to_path=write_parquet),
    "spacy": Format(read_docbin, (".spacy",), to_path=write_docbin),
    "text": Format(read_text),
    "biocreative": Format(read_biocreative),
}
_OTHER_NAMES = {"labelstudio": "label-studio", "docbin": "spacy", "txt": "text", "json": "jsonl"}
_JSON_START = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"')
_SPACY_EXAMPLE = re.compile(r'\s*+(?:\[\s*+){1,2}"(?:[^"\\]|\\.)*+"\s*+,\s*+\{')


def format_name(name: str, *, to_write: bool = False) -> str:
    """The name in `FORMATS` that a user's spelling stands for."""
    plain = re.sub(r"[-_ ]", "", name.lower())
    known = [key for key, form in FORMATS.items() if not to_write or form.to_text or form.to_path]
    if (found := _OTHER_NAMES.get(plain, plain)) not in known:
        raise LettertagError(f"Unknown format {name!r}. Choose from: {', '.join(known)}.")
    return found


def format_for_output(path: Path) -> str | None:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return next((name for name, form in FORMATS.items() if suffix in form.suffixes), None)


def detect_format(source: Source) -> str:
    suffix, start = source.suffix, source.head_bytes
    if source.path.is_dir() or suffix == ".ann":
        return "brat"
    if start.startswith(b"PAR1") or suffix == ".parquet":
        return "parquet"
    if start.startswith(b"\x78\x9c") or suffix == ".spacy":
        return "spacy"
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise source.error(
            None, "this is a zip archive or a workbook. Unpack it, or save it as CSV."
        )
    if not source.head.strip() and source.is_short:
        raise source.error(None, "the file is empty. Check its name.")
    if source.head.count("\0", 0, 1000) > len(source.head[:1000]) / 4:
        raise source.error(
            1, "this is not utf-8 text. State the file's encoding, as in --encoding utf-16-le."
        )
    if _SPACY_EXAMPLE.match(source.head):
        return "jsonl"
    if _JSON_START.match(source.head) or suffix in (".json", ".jsonl", ".ndjson"):
        with contextlib.suppress(ValueError, RecursionError):
            return record_format(source, first_json_record(source.head))
        return "jsonl"
    if MENTION.fullmatch(source.head_lines[0]) and suffix == ".eval":
        return "biocreative"
    sample = Sample(source)
    is_columns = sample.looks_like_columns(suffix)
    header = find_header(source, is_table=suffix == ".csv" or (suffix == ".tsv" and not is_columns))
    if header and not sample.has_markers:
        return "tsv" if header.delimiter == "\t" or suffix == ".tsv" else "csv"
    if is_columns:
        return "conllu" if sample.is_conllu else "conll"
    return suffix[1:] if suffix in (".csv", ".tsv") else "text"
