from pathlib import Path
from typing import Annotated

from typer import Argument

from lettertag.cli import options
from lettertag.errors import LettertagError
from lettertag.formats import Corpus, ReadOptions, write
from lettertag.staging import refuse_inputs


@options.reads_files
def run(
    reading: ReadOptions,
    file: Annotated[Path, Argument(help="A file in any format, or a brat folder.")],
    to: options.To = None,
    output: options.Output = None,
    scheme: options.Scheme = "BIO",
    overwrite: options.Overwrite = False,
) -> None:
    """Change a file's format or tag scheme, and say what the new one cannot hold."""
    if output:
        refuse_inputs(output, [file])
    elif to is None:
        raise LettertagError("Name the format to convert to, as in --to conll.")
    write(Corpus(file, reading), output, to, scheme=scheme, overwrite=overwrite)
