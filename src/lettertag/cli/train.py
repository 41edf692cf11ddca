from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lettertag.cli import options
from lettertag.formats import Corpus, ReadOptions
from lettertag.training import train
from lettertag.training.recipe import parse_settings


@options.reads_files
def run(
    reading: ReadOptions,
    data: Annotated[Path, Argument(metavar="TRAIN", help="Labelled data in any format.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder for the model.")],
    dev: Annotated[
        Path | None, Option(help="Chooses the best epoch.", show_default="a tenth is held out")
    ] = None,
    recipe: Annotated[str, Option(help="A recipe's name, or a TOML file.")] = "fast",
    settings: options.Settings = None,
    vectors: options.Vectors = None,
    seed: int = 0,
    threads: options.Threads = None,
    device: Annotated[str, Option(help="A PyTorch device.")] = "cpu",
    resume: Annotated[bool, Option("--resume", help="Go on with an interrupted run.")] = False,
    overwrite: options.Overwrite = False,
    quiet: Annotated[bool, Option("--quiet", help="Show no progress.")] = False,
) -> None:
    """Train a model."""
    train(
        Corpus(data, reading),
        Corpus(dev, reading) if dev else None,
        output=output,
        recipe=recipe,
        settings=parse_settings(settings or ()),
        vectors=vectors,
        seed=seed,
        threads=threads,
        device=device,
        resume=resume,
        overwrite=overwrite,
        quiet=quiet,
    )
