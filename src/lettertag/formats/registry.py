"""The formats by name. To add one, write its module and list it here."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lettertag.errors import LettertagError
from lettertag.formats.bioc import is_bioc, read_bioc
from lettertag.formats.biocreative import is_biocreative, read_biocreative
from lettertag.formats.brat import is_brat, read_brat, write_brat
from lettertag.formats.conll.reader import read_columns
from lettertag.formats.conll.writer import write_columns
from lettertag.formats.docbin import is_docbin, read_docbin, write_docbin
from lettertag.formats.inline import is_inline, is_rasa, read_inline, read_rasa
from lettertag.formats.office import is_docx, is_pdf, read_docx, read_pdf
from lettertag.formats.options import WriteOptions
from lettertag.formats.parquet.reader import is_parquet, read_parquet
from lettertag.formats.parquet.writer import write_parquet
from lettertag.formats.plain_text import is_html, read_text
from lettertag.formats.pubtator import is_pubtator, read_pubtator
from lettertag.formats.records.python_literal import is_python, read_python
from lettertag.formats.records.reader import read_json
from lettertag.formats.records.tools.doccano import write_doccano
from lettertag.formats.records.tools.label_studio import write_label_studio
from lettertag.formats.records.tools.own import write_jsonl
from lettertag.formats.records.tools.prodigy import write_prodigy
from lettertag.formats.records.words import write_tokens
from lettertag.formats.sentence_lines import is_joined, is_paired, read_joined, read_paired
from lettertag.formats.source import Source
from lettertag.formats.table.excel import is_excel, read_excel
from lettertag.formats.table.reader import read_table
from lettertag.formats.table.writer import write_table
from lettertag.formats.webanno import is_webanno, read_webanno
from lettertag.inputs import suffix_of
from lettertag.text.document import Document


class Format(NamedTuple):
    read: Callable[[Source], Iterator[Document]]
    suffixes: tuple[str, ...] = ()
    to_text: Callable[[Iterable[Document], WriteOptions], Iterable[str]] | None = None
    to_path: Callable[[Iterable[Document], WriteOptions, Path], None] | None = None
    recognises: Callable[[Source], bool] | None = None
    """For a format that a file's name or first bytes give away. It is asked before any guess."""
    takes: tuple[str, ...] = ("encoding",)
    """Those of `FORMAT_OPTIONS` that mean something for it."""


_COLUMNS = ("encoding", "word_column", "tag_column")
_FIELDS = ("text_column", "more_text_columns", "word_column", "tag_column")
_TABLE = ("encoding", *_FIELDS)
FORMAT_OPTIONS = (*_TABLE, "part")
_json = partial(Format, read_json, takes=FORMAT_OPTIONS)


FORMATS = {
    "conll": Format(
        read_columns,
        (".conll", ".txt", ".iob", ".iob2", ".bio", ".bmes"),
        partial(write_columns, conllu=False),
        takes=_COLUMNS,
    ),
    "conllu": Format(
        read_columns, (".conllu",), partial(write_columns, conllu=True), takes=_COLUMNS
    ),
    "csv": Format(read_table, (".csv",), partial(write_table, delimiter=","), takes=_TABLE),
    "tsv": Format(read_table, (".tsv",), partial(write_table, delimiter="\t"), takes=_TABLE),
    "jsonl": _json((".jsonl", ".ndjson"), write_jsonl),
    "tokens": _json((), write_tokens),
    "doccano": _json((), write_doccano),
    "prodigy": _json((), write_prodigy),
    "label-studio": _json((), write_label_studio),
    "brat": Format(read_brat, to_path=write_brat, recognises=is_brat),
    "parquet": Format(
        read_parquet, (".parquet",), to_path=write_parquet, recognises=is_parquet, takes=_FIELDS
    ),
    "spacy": Format(
        read_docbin, (".spacy",), to_path=write_docbin, recognises=is_docbin, takes=("tag_column",)
    ),
    "excel": Format(read_excel, recognises=is_excel, takes=(*_FIELDS, "part")),
    "pdf": Format(read_pdf, recognises=is_pdf, takes=()),
    "docx": Format(read_docx, recognises=is_docx, takes=()),
    "text": Format(read_text, recognises=is_html),
    "biocreative": Format(read_biocreative, recognises=is_biocreative),
    # These look at the text, and so come after the formats that are not text.
    "python": Format(read_python, recognises=is_python, takes=FORMAT_OPTIONS),
    "webanno": Format(read_webanno, recognises=is_webanno, takes=("encoding", "tag_column")),
    "pubtator": Format(read_pubtator, recognises=is_pubtator),
    "bioc": Format(read_bioc, recognises=is_bioc, takes=("encoding", "tag_column")),
    "rasa": Format(read_rasa, recognises=is_rasa),
    "paired": Format(read_paired, recognises=is_paired),
    "inline": Format(read_inline, recognises=is_inline),
    "joined": Format(read_joined, recognises=is_joined, takes=("encoding", "tag_column")),
}
_OTHER_NAMES = {
    "labelstudio": "label-studio",
    "docbin": "spacy",
    "txt": "text",
    "json": "jsonl",
    "xlsx": "excel",
}


def format_name(name: str, *, to_write: bool = False) -> str:
    """The name in `FORMATS` that a user's spelling stands for."""
    plain = re.sub(r"[-_ ]", "", name.lower())
    known = [key for key, form in FORMATS.items() if not to_write or form.to_text or form.to_path]
    if (found := _OTHER_NAMES.get(plain, plain)) not in known:
        raise LettertagError(f"Unknown format {name!r}. Choose from: {', '.join(known)}.")
    return found


def format_for_output(path: Path) -> str | None:
    suffix = suffix_of(path)
    return next((name for name, form in FORMATS.items() if suffix in form.suffixes), None)
