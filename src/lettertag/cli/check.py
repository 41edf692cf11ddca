from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lettertag.analysis.checking import check
from lettertag.cli import options, terminal
from lettertag.formats import Corpus, ReadOptions


@options.reads_files
def run(
    reading: ReadOptions,
    files: Annotated[list[Path], Argument(help="Labelled files, the training data first.")],
    show: Annotated[int, Option(min=0, help="Places to list for each kind of problem.")] = 20,
    as_json: options.Json = False,
) -> None:
    """Show what files hold, and what in them may spoil training or scores."""
    results = check([Corpus(file, reading, quiet=True) for file in files])
    if as_json:
        terminal.say_json([findings.as_dict() for findings in results])
        return
    for findings in results:
        terminal.say(
            f"{findings.file}: format {findings.format}, scheme {findings.scheme}",
            f"Documents {findings.n_documents:,}, sentences {findings.n_sentences:,}, "
            f"words {findings.n_words:,}",
            *(f"  {line}" for line in terminal.table(findings.labels.items())),
            *(findings.notes.lines(show) or ["No problems found."]),
            "",
        )
