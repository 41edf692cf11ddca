import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from lettertag.cli import options, terminal
from lettertag.errors import LettertagError
from lettertag.formats.options import Division, ReadOptions
from lettertag.inputs import STANDARD_INPUT
from lettertag.redaction.files.api import Format, redact_files
from lettertag.redaction.redactor import THRESHOLD, Redactor
from lettertag.redaction.styles import Style
from lettertag.staging import refuse_inputs
from lettertag.text.markups import Markup

_NOT_RULES_HERE = ("detect", "lexicon")  # All detectors run.


@partial(options.takes_rules, without=_NOT_RULES_HERE)
def run(
    rules: dict[str, Any],
    paths: Annotated[
        list[Path] | None, Argument(help="Texts, tables, JSON or folders; - is standard input.")
    ] = None,
    text: Annotated[str | None, Option(help="Redact this text.")] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="A file, or a folder for several.",
            show_default="standard output",
        ),
    ] = None,
    style: Annotated[
        Style, Option(help="Write [PERSON], [PERSON_1], or a █ for each character.")
    ] = "label",
    hide: Annotated[
        list[str] | None, Option(metavar="LABELS", help="Also hide any of ORG,LOC,DATE.")
    ] = None,
    text_column: Annotated[
        list[str] | None,
        Option(
            help="The columns or fields to redact: title,body.", show_default="text or the like"
        ),
    ] = None,
    key: Annotated[
        Path | None, Option(help="Write what each numbered stand-in replaced to this private file.")
    ] = None,
    model: Annotated[
        str | None, Option("--model", "-m", help="Hide the spans of this model too.")
    ] = None,
    threshold: Annotated[
        float, Option(help="Hide a word that is at least this likely to be personal.")
    ] = THRESHOLD,
    markup: Annotated[
        Markup, Option(help="auto takes a text that has HTML tags for HTML.")
    ] = "auto",
    format: Annotated[
        Format | None, Option(help="The format, if the file's name does not tell it.")
    ] = None,
    encoding: Annotated[str | None, Option(help="The encoding, if it is not UTF-8.")] = None,
    documents: Annotated[Division, Option(help="What one document of plain text is.")] = "auto",
    part: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Hide names, addresses and identifiers. This is no guarantee of anonymity.

    Ends with status 1 if some items could not be redacted. Those are left out of the output.
    """
    if text is not None and (paths or output or key or text_column):
        raise LettertagError("--text goes to standard output, with no files, columns or key.")
    if not paths and text is None and sys.stdin.isatty():
        raise LettertagError("There is nothing to redact. Give a file, or --text 'Some text.'")
    if key and style != "number":
        raise LettertagError("A key undoes numbered stand-ins. Add --style number.")
    rules = {name: value for name, value in rules.items() if name not in _NOT_RULES_HERE}
    for target in filter(None, [output, key]):
        refuse_inputs(target, [path for paths in rules["terms"].values() for path in paths])
    redactor = Redactor(
        style=style,
        hide=hide,
        model=model,
        threshold=threshold,
        markup=markup,
        threads=threads,
        **rules,
    )
    if text is None:
        columns = options.column_names(text_column)
        reading = ReadOptions(
            format=format,
            encoding=encoding,
            text_column=next(iter(columns), None),
            more_text_columns=tuple(columns[1:]),
            documents=documents,
            part=part,
        )
        output = None if output == STANDARD_INPUT else output
        done = redact_files(
            paths or [STANDARD_INPUT],
            redactor,
            reading,
            output=output,
            key=key,
            overwrite=overwrite,
        )
        counts, n_withheld = done.counts, done.n_withheld
    else:
        result = redactor.redact(text)
        terminal.say(result.text)
        counts, n_withheld = result.counts, 0
    listed = ", ".join(f"{label} {n:,}" for label, n in counts.most_common())
    terminal.tell(f"Hidden: {listed or 'nothing'}.")
    if n_withheld:
        terminal.tell(f"Items that could not be redacted, and are left out: {n_withheld:,}.")
        raise Exit(1)
