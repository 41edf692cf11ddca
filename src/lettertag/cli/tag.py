import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lettertag.cli import options, terminal
from lettertag.errors import LettertagError
from lettertag.formats import Corpus, ReadOptions, write
from lettertag.formats.registry import format_for_output
from lettertag.inputs import STANDARD_INPUT
from lettertag.outputs import refuse_inputs
from lettertag.runtime.tagger import load
from lettertag.text.document import Document

_FEW_CHARS = 1000  # Up to here, plain Python finishes before Numba would have loaded.


def _documents(corpus: Corpus) -> Iterator[Document]:
    for number, document in enumerate(corpus):
        if not number and corpus.division:
            terminal.tell(f"Reading {document.file} as plain text: {corpus.division}.")
        elif not number and corpus.format == "conll" and corpus.path.suffix in ("", ".txt"):
            terminal.tell(f"Reading {document.file} as columns; for prose, give --format text.")
        yield document


@options.reads_files
def run(
    reading: ReadOptions,
    files: Annotated[
        list[Path] | None, Argument(help="Files in any format; - is standard input.")
    ] = None,
    text: Annotated[str | None, Option(help="Tag this text.")] = None,
    model: Annotated[str | None, Option("--model", "-m", help="The model's folder.")] = None,
    to: options.To = None,
    output: options.Output = None,
    scheme: options.Scheme = "BIO",
    threads: options.Threads = None,
    context: options.Context = True,
    int8: options.Int8 = True,
    overwrite: options.Overwrite = False,
) -> None:
    """Label text. Shows it highlighted on a terminal, and writes JSON Lines when piped."""
    if files and text is not None:
        raise LettertagError("Give files or --text, not both.")
    if not files and text is None and sys.stdin.isatty():
        raise LettertagError("There is nothing to tag. Give a file, or --text 'Some text.'")
    files = files or ([STANDARD_INPUT] if text is None else [])
    if output:
        refuse_inputs(output, files)
    reading = replace(reading, ignore_labels=True)
    first = Corpus(files[0], reading) if files else None
    corpora = chain([first] if first else [], (Corpus(path, reading) for path in files[1:]))
    is_short = text is not None and len(text) < _FEW_CHARS
    tagger = load(model, threads=threads, int8=int8, context=context, jit=not is_short)
    if text is None:
        tagged = tagger.tag_afresh(chain.from_iterable(map(_documents, corpora)))
    else:
        tagged = iter([tagger.tag(text)])
    if to is None and output is None and sys.stdout.isatty():
        for document in tagged:
            terminal.show_highlighted(document)
        return
    if to is None and output:
        to = format_for_output(output) or "jsonl"
        if first and first.format in ("conll", "conllu") and output.suffix == files[0].suffix:
            to = first.format
    write(tagged, output, to, scheme=scheme, predicted=True, overwrite=overwrite)
