"""`lettertag.write`."""

import gzip
import logging
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import cast, get_args

from msgspec.structs import replace

from lettertag.errors import LettertagError
from lettertag.formats.notes import Notes
from lettertag.formats.options import WriteOptions
from lettertag.formats.registry import FORMATS, format_for_output, format_name
from lettertag.formats.span_table import long_form
from lettertag.staging import staged
from lettertag.text.document import Document
from lettertag.text.schemes import Scheme

log = logging.getLogger(__name__)


def scheme_named(name: str) -> Scheme:
    scheme = {"IOB2": "BIO", "IOBES": "BIOES", "BILUO": "BILOU"}.get(name.upper(), name.upper())
    if scheme not in get_args(Scheme):
        raise LettertagError(
            f"Unknown scheme {name!r}. Choose from: {', '.join(get_args(Scheme))}."
        )
    return cast(Scheme, scheme)


def output_format(target: Path | None, stated: str | None) -> str:
    name = stated or (format_for_output(target) if target else "jsonl")
    if name is None:
        raise LettertagError(f"The name {target} does not tell the format. Give one with --to.")
    return format_name(name, to_write=True)


def _declared(document: Document, predicted: bool) -> Document:
    if (annotation := document.annotation) is None:
        return document
    author = "model" if predicted else "person"
    return document.with_annotation(replace(annotation, author=author, is_prediction=predicted))


def write(
    documents: Iterable[Document],
    path: str | os.PathLike[str] | None,
    format: str | None = None,
    *,
    scheme: str = "BIO",
    layers: int | None = None,
    predicted: bool | None = None,
    overwrite: bool = False,
) -> Notes:
    """Write a file, whole or not at all, and give notes on what its format cannot hold.

    Args:
        documents: The documents to write, which are taken one at a time.
        path: The file to write, or the folder for brat. None or `-` is standard output. A name that
            ends in `.gz` is gzipped.
        format: The name of a format in docs/formats.md. By default it is found from the ending of
            `path`, and standard output gets JSON Lines.
        scheme: How formats with one tag a word spell spans: BIO, IOB1, BIOES, BILOU or BMES.
        layers: How many columns of tags those formats get for nested spans. The default is as many
            as the documents' model or file has.
        predicted: True writes the labels as a model's, beside those of the documents' own file.
            False writes them as a person's, in place of those. By default, only a tagger's labels
            are written as a model's.
        overwrite: True replaces a file that is at `path` already.
    """
    target = None if path is None or str(path) == "-" else Path(path)
    if predicted is not None:
        documents = (_declared(document, predicted) for document in documents)
    options = WriteOptions(scheme=scheme_named(scheme), layers=layers)
    return write_as(output_format(target, format), documents, target, options, overwrite)


def write_as(
    name: str,
    documents: Iterable[Document],
    target: Path | None,
    options: WriteOptions,
    overwrite: bool,
) -> Notes:
    form = long_form(name) if options.is_long else FORMATS[name]
    if form.to_text:
        # In JSON, this spelling of a lone surrogate is also its proper escape.
        chunks = (
            text.encode("utf-8", "backslashreplace") for text in form.to_text(documents, options)
        )
        if target is None:
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.buffer.flush()
        else:
            opener = gzip.open if target.suffix == ".gz" else open
            with staged(target, overwrite=overwrite) as draft, opener(draft, "wb") as file:
                file.writelines(chunks)
    elif target is None or form.to_path is None:
        raise LettertagError(f"The format {name} cannot go to standard output. Give --output.")
    else:
        # A folder may hold anything, so brat's is never replaced.
        is_folder = name == "brat"
        if is_folder and target.is_dir() and any(target.iterdir()):
            raise LettertagError(f"{target} is not empty. Name a new folder.")
        with staged(target, overwrite=overwrite, folder=is_folder) as draft:
            form.to_path(documents, options, draft)
    if options.notes.counts:
        log.warning("\n".join([f"What {name} cannot hold:", *options.notes.lines(most=3)]))
    return options.notes
