"""`lettertag.train`. Importing this module does not yet import PyTorch."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lettertag.errors import LettertagError, require_extra
from lettertag.outputs import check_output, staged
from lettertag.runtime.folder import foreign_files
from lettertag.runtime.tagger import Tagger, available_threads, load
from lettertag.training.data import Data, load_split
from lettertag.training.progress import Progress
from lettertag.training.recipe import Recipe, resolve

PathLike = str | os.PathLike[str]


def one_vector_source(vectors: PathLike | Sequence[PathLike] | None) -> Path | None:
    given = [vectors] if isinstance(vectors, str | os.PathLike) else list(vectors or [])
    sources = [Path(source) for source in given if str(source).lower() != "none"]
    if len(sources) > 1:
        raise LettertagError("A model takes one set of word vectors. Give --vectors once.")
    if sources and not sources[0].exists():
        raise LettertagError(
            f"There are no vectors at {sources[0]}. Give a GloVe, word2vec or fastText file, "
            "a spaCy model folder, or none."
        )
    return sources[0] if sources else None


def _check_target(target: Path, overwrite: bool) -> None:
    if foreign := foreign_files(target):
        raise LettertagError(
            f"{target} holds {foreign[0]}, which is no part of a model. Name another output."
        )
    check_output(target, overwrite=overwrite, folder=True)


def train(
    data: Data,
    dev: Data | None = None,
    *,
    output: PathLike,
    recipe: PathLike | Recipe = "fast",
    settings: Mapping[str, Any] | None = None,
    vectors: PathLike | Sequence[PathLike] | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> Tagger:
    """Train a model, save it in the folder `output`, and give its tagger.

    The same data, settings, seed and thread count give the same model on the same machine.

    Args:
        data: A file, or documents from `lettertag.read`.
        dev: Chooses the best epoch. Without it, a tenth of `data` is held out.
        recipe: A recipe's name or a TOML file.
        settings: Changes to the recipe, such as `{"epochs": 10}`.
        vectors: A GloVe, word2vec or fastText file, or a spaCy model folder.
        resume: Go on from the checkpoint of an interrupted run, if there is one.
        overwrite: Replace a model that is at `output`. Nothing else is ever replaced.
        quiet: Show no progress on standard error.
    """
    require_extra("train", "Training", "torch", "onnx", "safetensors")
    progress = Progress(quiet=quiet)
    resolved, source = resolve(recipe, settings), one_vector_source(vectors)
    n_threads, target = available_threads(threads), Path(output)
    if not 0 <= seed < 2**63:
        raise LettertagError(f"The seed must be a whole number from 0 to 2**63 - 1, not {seed}.")
    _check_target(target, overwrite)
    split = load_split(data, dev)
    from lettertag.training.run import Run

    run = Run(split, resolved, source, seed=seed, threads=n_threads, progress=progress)
    checkpoint = run.checkpoint_for(target)
    if checkpoint.path.exists() and not resume:
        raise LettertagError(
            f"{checkpoint.path} is from an unfinished run. Pass --resume, or delete it."
        )
    try:
        trained = run.train(checkpoint, device)
    except KeyboardInterrupt:
        if checkpoint.path.exists():
            progress.say("Interrupted. To go on, run the same command with --resume.")
        raise
    _check_target(target, overwrite)  # Minutes have passed.
    with staged(target, overwrite=overwrite, folder=True) as draft:
        trained.write(draft)
    checkpoint.path.unlink()
    progress.say(f"Saved the model in {target}.")
    return load(target, threads=n_threads)
