from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lettertag.cli import options, terminal
from lettertag.formats import Corpus, ReadOptions
from lettertag.training import distill
from lettertag.training.recipe import parse_settings


@options.takes_rules
@options.reads_files
def run(
    reading: ReadOptions,
    rules: dict[str, Any],
    teacher: Annotated[str, Option(help="A Hugging Face encoder's id or folder.")],
    output: options.ModelFolder,
    data: Annotated[
        Path | None,
        Argument(metavar="[TRAIN]", help="Labelled data. A teacher that tags already needs none."),
    ] = None,
    text: Annotated[
        list[Path] | None, Option(help="Text for the teacher to label too. Repeat it.")
    ] = None,
    dev: options.Dev = None,
    test: Annotated[
        Path | None,
        Option(help="Score the teacher and the student on this file.", show_default="the dev data"),
    ] = None,
    teacher_epochs: Annotated[
        int | None,
        Option(
            min=1,
            help="How long to fine-tune the teacher.",
            show_default="2, or more for small data",
        ),
    ] = None,
    recipe: options.Recipe = "accurate",
    settings: options.Settings = None,
    vectors: options.Vectors = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "auto",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Train a model on a transformer's soft labels, and compare the two."""
    unlabelled = ReadOptions(encoding=reading.encoding, documents=reading.documents)
    result = distill(
        Corpus(data, reading) if data else None,
        Corpus(dev, reading) if dev else None,
        teacher=teacher,
        output=output,
        texts=[Corpus(path, replace(unlabelled, ignore_labels=True)) for path in text or ()],
        test=Corpus(test, reading) if test else None,
        teacher_epochs=teacher_epochs,
        recipe=recipe,
        settings=parse_settings(settings or ()),
        vectors=vectors,
        seed=seed,
        threads=threads,
        device=device,
        resume=resume,
        overwrite=overwrite,
        quiet=quiet,
        **rules,
    )
    rows = [
        [name, f"{100 * score:.2f}", f"{megabytes:,.0f}", f"{speed:,.0f}"]
        for name, (score, megabytes, speed) in [
            ("teacher", result.teacher),
            (f"student, context {'on' if result.tagger.uses_context else 'off'}", result.student),
        ]
    ]
    scored = "test" if test else "dev" if data or dev else "agreement"
    heading = ["", f"{scored} {result.metric}", "MB", "words a second"]
    terminal.say(*terminal.table([heading, *rows]))
