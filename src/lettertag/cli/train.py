from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lettertag.cli import options
from lettertag.formats import Corpus, ReadOptions
from lettertag.training import train
from lettertag.training.recipe import parse_settings


@options.takes_rules
@options.reads_files
def run(
    reading: ReadOptions,
    rules: dict[str, Any],
    data: Annotated[
        list[Path], Argument(metavar="TRAIN...", help="Labelled files or folders, as one corpus.")
    ],
    output: options.ModelFolder,
    dev: Annotated[
        list[Path] | None,
        Option(
            help="The data that chooses the best epoch. Repeatable.",
            show_default="a tenth is held out",
        ),
    ] = None,
    recipe: options.Recipe = "fast",
    settings: options.Settings = None,
    vectors: options.Vectors = None,
    lang: options.Lang = None,
    from_model: Annotated[
        str | None, Option("--from", help="Go on from this model, keeping its other labels.")
    ] = None,
    separate_labels: Annotated[
        bool,
        Option(
            "--separate-labels",
            help="Each file or folder was labelled only for the labels that it uses.",
        ),
    ] = False,
    partial: Annotated[
        bool, Option("--partial", help="Spans were missed, so an unmarked word may be in one.")
    ] = False,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Train a model."""
    train(
        [Corpus(path, reading) for path in data],
        [Corpus(path, reading) for path in dev] if dev else None,
        output=output,
        recipe=recipe,
        settings=parse_settings(settings or ()),
        vectors=vectors,
        lang=lang,
        from_model=from_model,
        separate_labels=separate_labels,
        partial=partial,
        seed=seed,
        threads=threads,
        device=device,
        resume=resume,
        overwrite=overwrite,
        quiet=quiet,
        **rules,
    )
