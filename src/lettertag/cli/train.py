from typing import Annotated, Any

from typer import Option

from lettertag.cli import options
from lettertag.formats import Corpus, ReadOptions
from lettertag.training import train
from lettertag.training.recipe import parse_settings


@options.takes_rules
@options.reads_files
def run(
    reading: ReadOptions,
    rules: dict[str, Any],
    data: options.Train,
    output: options.ModelFolder,
    dev: options.Dev = None,
    recipe: options.Recipe = "fast",
    settings: options.Settings = None,
    vectors: options.Vectors = None,
    lang: Annotated[
        str | None, Option(help="Fetch the recommended vectors for a language, such as de.")
    ] = None,
    from_model: Annotated[
        str | None, Option("--from", help="Go on from this model, keeping its other labels.")
    ] = None,
    seed: int = 0,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Train a model."""
    train(
        Corpus(data, reading),
        Corpus(dev, reading) if dev else None,
        output=output,
        recipe=recipe,
        settings=parse_settings(settings or ()),
        vectors=vectors,
        lang=lang,
        from_model=from_model,
        seed=seed,
        threads=threads,
        device=device,
        resume=resume,
        overwrite=overwrite,
        quiet=quiet,
        **rules,
    )
