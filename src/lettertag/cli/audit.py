import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lettertag.analysis.auditing import Suspect, audit
from lettertag.analysis.auditing.correcting import write_tasks
from lettertag.cli import applicable, options, terminal
from lettertag.errors import LettertagError, place
from lettertag.formats import Corpus, ReadOptions
from lettertag.formats.options import WriteOptions
from lettertag.formats.registry import format_name
from lettertag.inputs import STANDARD_INPUT
from lettertag.staging import check_output, refuse_inputs, staged
from lettertag.text.highlighting import printable
from lettertag.text.spans import Span

_SHOWN = 50
_AROUND = 200
"""So many characters of a long sentence are shown on each side."""


def _marked(suspect: Suspect, own: list[Span]) -> str:
    """The sentence with these spans, and the others that it has."""
    document, disputed = suspect.document, suspect.labelled + suspect.expected
    start = max(suspect.start, min(span.start for span in disputed) - _AROUND)
    end = min(suspect.end, max(span.end for span in disputed) + _AROUND)
    others = [
        s for s in document.spans if start <= s.start < s.end <= end and s not in suspect.labelled
    ]
    shown, at = ["…" * (start > suspect.start)], start
    for span in sorted(own + others, key=lambda span: span.start):
        marked = printable(f"[{span.text} {span.label}]")
        shown += [
            printable(document.text[at : span.start]),
            typer.style(marked, reverse=span in own),
        ]
        at = span.end
    return " ".join(
        "".join([*shown, printable(document.text[at:end]), "…" * (end < suspect.end)]).split()
    )


def _show(suspect: Suspect) -> None:
    where = place(suspect.document.file or "", suspect.line)
    terminal.say(f"{where}: {suspect.summary} ({suspect.score:.2f})")
    typer.echo(f"  has       {_marked(suspect, suspect.labelled)}")
    typer.echo(f"  expected  {_marked(suspect, suspect.expected)}\n")


@options.reads_files
def run(
    reading: ReadOptions,
    file: Annotated[Path, Argument(help="Labelled data in any format.")],
    n: Annotated[
        int | None,
        Option(
            "--number",
            "-n",
            min=1,
            help="How many suspects to give.",
            show_default=f"{_SHOWN}; all in JSON",
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Write JSON Lines.")] = False,
    to: Annotated[str | None, Option(help="label-studio writes tasks to correct.")] = None,
    whole: Annotated[
        bool, Option("--whole", help="Add tasks for all other texts, after the suspects.")
    ] = False,
    output: options.Output = None,
    label_studio_names: options.LabelStudioNames = None,
    folds: Annotated[int, Option(min=2, help="How many models to train.")] = 3,
    epochs: Annotated[
        int | None,
        Option(min=1, help="How long to train each model.", show_default="3 to 10, by size"),
    ] = None,
    vectors: options.Vectors = None,
    lang: options.Lang = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Find wrong and missing labels by cross-validation, the most suspect first."""
    output = None if output == STANDARD_INPUT else output
    if to and (as_json or format_name(to, to_write=True) != "label-studio"):
        raise LettertagError("audit writes either --json or --to label-studio. Give one of them.")
    applicable.only_with(
        "to", is_given=bool(to), whole=whole, label_studio_names=label_studio_names
    )
    writing = WriteOptions(label_studio_names=options.two_names(label_studio_names))
    if output:
        if not (to or as_json or output.suffix == ".jsonl"):
            raise LettertagError(f"Say what to write to {output}: --json, or --to label-studio.")
        refuse_inputs(output, [file])
        check_output(output, overwrite=overwrite)
    documents = list(Corpus(file, replace(reading, keep_unlabelled=whole)))
    found = audit(
        documents,
        folds=folds,
        epochs=epochs,
        vectors=vectors,
        lang=lang,
        seed=seed,
        threads=threads,
        device=device,
        quiet=quiet,
    )
    suspects = found[: n or (None if (as_json or output) and not to else _SHOWN)]
    if to:
        write_tasks(suspects, documents if whole else (), output, writing, overwrite)
    elif output:
        with staged(output, overwrite=overwrite) as draft:
            draft.write_text("".join(f"{json.dumps(s.to_dict())}\n" for s in suspects), "ascii")
    else:
        for suspect in suspects:
            terminal.say_json(suspect.to_dict()) if as_json else _show(suspect)
    if not quiet and not found:
        terminal.tell("The models agree with every label.")
    elif not quiet:
        part = f" These are the first {len(suspects):,}." * (len(suspects) < len(found))
        terminal.tell(
            f"The models disagree with the labels in {len(found):,} places.{part} "
            "The lower the score, the more often it is the model that errs."
        )
