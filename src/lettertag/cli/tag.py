import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from lettertag.cli import applicable, options, terminal
from lettertag.cores import available_threads
from lettertag.errors import LettertagError
from lettertag.formats import ReadOptions
from lettertag.formats.losses import is_one_record, peek
from lettertag.formats.options import WriteOptions
from lettertag.formats.output import scheme_named, write_as
from lettertag.formats.registry import format_for_output, format_name
from lettertag.formats.text_columns import gathered, spread
from lettertag.formats.to_tag import Inputs
from lettertag.inputs import STANDARD_INPUT, suffix_of
from lettertag.pauses import Pump
from lettertag.runtime.tagger import Tagger, load
from lettertag.staging import check_output, refuse_inputs
from lettertag.text.document import Document
from lettertag.text.relabelling import relabelled

_FEW_CHARS = 300  # Up to here, plain Python finishes before Numba would have loaded.
_NOT_WRITTEN = frozenset(
    """.xlsx .xls .ods .html .htm .xml .pdf .docx .doc .odt .rtf .md .yaml .yml .py .ann .db .sqlite
    .pkl .pickle .feather .arrow .avro .orc .zip .tar .bz2 .xz .zst .png .svg""".split()
)


def _output_format(to: str | None, output: Path | None, inputs: Inputs | None) -> str | None:
    """None for highlighting on a terminal."""
    if to:
        return format_name(to, to_write=True)
    if output is None:
        return None if sys.stdout.isatty() else "jsonl"
    only = inputs and inputs.only
    if only and only.format in ("conll", "conllu") and output.suffix == only.path.suffix:
        return only.format
    if (suffix := suffix_of(output)) in _NOT_WRITTEN:
        raise LettertagError(
            f"tag writes no {suffix} files. Name a .jsonl, .csv or .parquet file, or give the "
            "format with --to."
        )
    return format_for_output(output) or "jsonl"


def _tag_files(inputs: Inputs, tagger: Tagger, cores: int) -> Iterator[Document]:
    from lettertag.runtime.bulk import in_bulk

    texts = spread(inputs) if inputs.has_parts else inputs
    bursts: Iterable[Iterable[Document]] = Pump(texts).bursts() if inputs.may_pause else [texts]
    with in_bulk(tagger, cores, inputs.failed) as tag:
        for burst in bursts:
            yield from tag(burst)
            sys.stdout.flush()


@options.takes_rules
@options.tags_text
@options.reads_files
def run(
    reading: ReadOptions,
    tagging: dict[str, Any],
    rules: dict[str, Any],
    paths: Annotated[
        list[Path] | None, Argument(help="Files in any format, or folders; - is standard input.")
    ] = None,
    text: Annotated[str | None, Option(help="Tag this text.")] = None,
    model: options.Model = "en-ner",
    to: options.To = None,
    output: options.Output = None,
    long: Annotated[bool, Option("--long", help="Write a row for each span.")] = False,
    scheme: options.Scheme = "BIO",
    layers: options.Layers = None,
    label_studio_names: options.LabelStudioNames = None,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Label text. Shows it highlighted on a terminal, and writes JSON Lines when piped.

    Ends with status 1 if some items could not be read. They stay in the output, marked.
    """
    if paths and text is not None:
        raise LettertagError("Give files or --text, not both.")
    if not paths and text is None and sys.stdin.isatty():
        raise LettertagError("There is nothing to tag. Give a file, or --text 'Some text.'")
    output = None if output == STANDARD_INPUT else output
    applicable.to_tagging(reading, has_files=text is None)
    inputs = None
    if text is None:
        # Choices of labels are for the predictions, as the file's own are not read.
        for_texts = replace(reading, keep=None, drop=(), rename={})
        inputs = Inputs(paths or [STANDARD_INPUT], for_texts, tagging["markup"])
        if inputs.only:
            applicable.to_input(reading, inputs.only)
    to = _output_format(to, output, inputs) or ("tsv" if long else None)
    writing = WriteOptions(
        scheme=scheme_named(scheme),
        layers=layers,
        names_files=bool(inputs and inputs.are_several),
        names_columns=bool(reading.more_text_columns),
        is_long=long,
        looks_ahead=not (inputs and inputs.may_pause),
        label_studio_names=options.two_names(label_studio_names),
    )
    applicable.to_output(writing, to)
    if output:
        refuse_inputs(output, chain(inputs.files if inputs else [], options.files_of(rules)))
        check_output(output, overwrite=overwrite, folder=to == "brat")
    is_short = text is not None and len(text) < _FEW_CHARS
    tagger = load(model, threads=threads, jit=not is_short, **tagging, **rules)
    applicable.to_model(tagger, writing)
    writing = replace(writing, has_rules=tagger.options.rules.find_spans)
    applicable.to_labels(reading, tagger.labels)
    if inputs:
        tagged = _tag_files(inputs, tagger, available_threads(threads))
    else:
        tagged = iter([tagger.tag(text or "")])
    if inputs and inputs.only:
        first, tagged = peek(tagged, 0)
        if first and first[0].presplit:
            applicable.to_split_words(tagger)
        if first and is_one_record(first[0], writing) and not inputs.only.division:
            applicable.to_texts(reading, writing, to)
    if reading.chooses_labels:
        tagged = (relabelled(document, reading.new_label) for document in tagged)
    if to:
        write_as(
            to, gathered(tagged) if writing.names_columns else tagged, output, writing, overwrite
        )
    else:
        for document in tagged:
            terminal.show_highlighted(document, names_file=writing.names_files)
    if inputs and inputs.n_bad:
        terminal.tell(f"Items that could not be read: {inputs.n_bad:,}. All others are tagged.")
        raise Exit(1)
