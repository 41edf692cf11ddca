from pathlib import Path
from typing import Annotated

from typer import Argument

from lettertag.cli import applicable, options
from lettertag.errors import LettertagError
from lettertag.formats import Corpus, ReadOptions
from lettertag.formats.options import WriteOptions
from lettertag.formats.output import output_format, scheme_named, write_as
from lettertag.inputs import STANDARD_INPUT
from lettertag.staging import refuse_inputs


@options.reads_files
def run(
    reading: ReadOptions,
    file: Annotated[Path, Argument(help="A file in any format, or a brat folder.")],
    to: options.To = None,
    output: options.Output = None,
    scheme: options.Scheme = "BIO",
    layers: options.Layers = None,
    label_studio_names: options.LabelStudioNames = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Change a file's format or tag scheme, and say what the new one cannot hold."""
    if output:
        refuse_inputs(output, [file])
    elif to is None:
        raise LettertagError("Name the format to convert to, as in --to conll.")
    target = None if output == STANDARD_INPUT else output
    corpus, to = Corpus(file, reading), output_format(target, to)
    names = options.two_names(label_studio_names)
    writing = WriteOptions(scheme=scheme_named(scheme), layers=layers, label_studio_names=names)
    applicable.to_input(reading, corpus)
    applicable.to_output(writing, to)
    write_as(to, corpus, target, writing, overwrite)
