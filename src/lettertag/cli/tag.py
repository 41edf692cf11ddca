import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lettertag.cli import options, terminal
from lettertag.cores import available_threads
from lettertag.errors import LettertagError
from lettertag.formats import Corpus, ReadOptions, write
from lettertag.formats.folders import files_in
from lettertag.formats.origins import Record
from lettertag.formats.registry import format_for_output, format_name
from lettertag.inputs import STANDARD_INPUT
from lettertag.runtime.tagger import Tagger, load
from lettertag.staging import refuse_inputs
from lettertag.text.document import Document

_FEW_CHARS = 300  # Up to here, plain Python finishes before Numba would have loaded.


def _documents(first: Corpus, others: list[Path], names_files: bool) -> Iterator[Document]:
    for corpus in chain([first], (Corpus(path, first.options) for path in others)):
        for number, document in enumerate(corpus):
            if corpus is first and not number:
                _describe(corpus, document)
            if names_files and corpus.format == "text":
                document.source = [Record({"file": document.file, "text": document.text})]
            yield document


def _describe(corpus: Corpus, document: Document) -> None:
    if corpus.division:
        terminal.tell(f"Reading {document.file} as plain text: {corpus.division}.")
    elif corpus.format == "conll" and corpus.path.suffix in ("", ".txt"):
        terminal.tell(f"Reading {document.file} as columns; for prose, give --format text.")


def _tagged(
    documents: Iterator[Document], tagger: Tagger, to: str | None, cores: int
) -> Iterator[Document]:
    def spans_suffice(document: Document) -> bool:
        as_record = to == "jsonl" or (to in ("csv", "tsv", "parquet") and document.source)
        return bool(as_record) and tagger.config.has_spans and not document.presplit

    from lettertag.runtime.bulk import tag_raw

    for suffice, run in groupby(documents, spans_suffice):
        tag = partial(tag_raw, tagger, processes=cores) if suffice else tagger.tag_afresh
        yield from tag(run)


@options.reads_files
def run(
    reading: ReadOptions,
    inputs: Annotated[
        list[Path] | None, Argument(help="Files in any format, or folders; - is standard input.")
    ] = None,
    text: Annotated[str | None, Option(help="Tag this text.")] = None,
    model: Annotated[
        str, Option("--model", "-m", help="en-ner, en-pos, a folder, or OWNER/NAME on the hub.")
    ] = "en-ner",
    to: options.To = None,
    output: options.Output = None,
    scheme: options.Scheme = "BIO",
    min_score: options.MinScore = 0.0,
    threads: options.Threads = None,
    context: options.Context = True,
    int8: options.Int8 = True,
    overwrite: options.Overwrite = False,
) -> None:
    """Label text. Shows it highlighted on a terminal, and writes JSON Lines when piped."""
    if inputs and text is not None:
        raise LettertagError("Give files or --text, not both.")
    if not inputs and text is None and sys.stdin.isatty():
        raise LettertagError("There is nothing to tag. Give a file, or --text 'Some text.'")
    inputs = inputs or ([STANDARD_INPUT] if text is None else [])
    files = [file for path in inputs for file in files_in(path, any_ending=bool(reading.format))]
    if output:
        refuse_inputs(output, files)
    first = Corpus(files[0], replace(reading, ignore_labels=True)) if files else None
    if to:
        to = format_name(to, to_write=True)
    elif output:
        to = format_for_output(output) or "jsonl"
        if first and first.format in ("conll", "conllu") and output.suffix == files[0].suffix:
            to = first.format
    elif not sys.stdout.isatty():
        to = "jsonl"
    is_short = text is not None and len(text) < _FEW_CHARS
    tagger = load(
        model, threads=threads, int8=int8, context=context, min_score=min_score, jit=not is_short
    )
    if first:
        documents = _documents(first, files[1:], names_files=files != inputs[:1] and to == "jsonl")
        tagged = _tagged(documents, tagger, to, available_threads(threads))
    else:
        tagged = iter([tagger.tag(text or "")])
    if to:
        write(tagged, output, to, scheme=scheme, overwrite=overwrite)
    else:
        for document in tagged:
            terminal.show_highlighted(document)
