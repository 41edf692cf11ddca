from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from lettertag.analysis.suggestion.api import open_pool, suggest
from lettertag.cli import applicable, options, terminal
from lettertag.formats import Corpus, ReadOptions
from lettertag.formats.options import WriteOptions
from lettertag.formats.output import output_format, write_as
from lettertag.inputs import STANDARD_INPUT
from lettertag.runtime.tagger import load
from lettertag.staging import check_output, refuse_inputs
from lettertag.text.relabelling import relabelled


@options.takes_rules
@options.tags_text
@options.reads_files
def run(
    reading: ReadOptions,
    tagging: dict[str, Any],
    rules: dict[str, Any],
    pool: Annotated[list[Path], Argument(help="Files in any format, or folders.")],
    model: options.Model = "en-ner",
    n: Annotated[int, Option("--number", "-n", min=1, help="How many texts to choose.")] = 50,
    exclude: Annotated[
        list[Path] | None, Option(help="A file of texts that are labelled already. Repeatable.")
    ] = None,
    sentences: Annotated[
        bool, Option("--sentences", help="Choose single sentences rather than whole texts.")
    ] = False,
    to: options.To = None,
    output: options.Output = None,
    label_studio_names: options.LabelStudioNames = None,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Choose the texts that are most worth labelling, and write them with their predictions.

    Ends with status 1 if some items could not be read.
    """
    output = None if output == STANDARD_INPUT else output
    applicable.to_tagging(reading, has_files=True)
    for_texts = replace(reading, keep=None, drop=(), rename={})
    inputs = open_pool(pool, for_texts, tagging["markup"], sentences=sentences)
    if inputs.only:
        applicable.to_input(reading, inputs.only)
    to = output_format(output, to)
    writing = WriteOptions(
        names_files=inputs.are_several, label_studio_names=options.two_names(label_studio_names)
    )
    applicable.to_output(writing, to)
    if output:
        refuse_inputs(output, chain(inputs.files, exclude or (), options.files_of(rules)))
        check_output(output, overwrite=overwrite, folder=to == "brat")
    tagger = load(model, threads=threads, **tagging, **rules)
    applicable.to_model(tagger)
    applicable.to_labels(reading, tagger.labels)
    labelled = chain.from_iterable(
        Corpus(path, ReadOptions(), quiet=True) for path in exclude or ()
    )
    chosen = suggest(inputs, tagger, n, exclude=labelled, sentences=sentences)
    if reading.chooses_labels:
        chosen = [relabelled(document, reading.new_label) for document in chosen]
    write_as(
        to, chosen, output, replace(writing, has_rules=tagger.options.rules.find_spans), overwrite
    )
    if inputs.n_bad:
        terminal.tell(f"Items that could not be read, and were passed over: {inputs.n_bad:,}.")
        raise Exit(1)
