from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lettertag.analysis.checking import Findings, check
from lettertag.cli import options, terminal
from lettertag.errors import LettertagError
from lettertag.formats import Corpus, ReadOptions


@options.reads_files
def run(
    reading: ReadOptions,
    files: Annotated[list[Path], Argument(help="Labelled files, the training data first.")],
    show: Annotated[
        int, Option(min=0, help="How many places to list for each kind of problem.")
    ] = 20,
    as_json: options.Json = False,
) -> None:
    """Show what files hold, and what in them may spoil training or scores.

    The status is 2 if a file has no labels that can be read.
    """
    results = check([Corpus(file, reading, quiet=True) for file in files])
    if as_json:
        terminal.say_json([findings.as_dict() for findings in results])
    else:
        for findings in results:
            _say(findings, show)
    if errors := [findings.error for findings in results if findings.error]:
        raise LettertagError("\n".join(errors))


def _say(findings: Findings, show: int) -> None:
    rare = {"unknown words": findings.n_unknown_words, "nested spans": findings.n_nested_spans}
    terminal.say(
        f"{findings.file}: format {findings.format}, scheme {findings.scheme}",
        f"Documents {findings.n_documents:,}, sentences {findings.n_sentences:,}, "
        f"words {findings.n_words:,}" + "".join(f", {name} {n:,}" for name, n in rare.items() if n),
        *(f"  {line}" for line in terminal.table(findings.labels.items())),
        *(findings.notes.lines(show) or ([] if findings.error else ["No problems found."])),
        "",
    )
