"""`lettertag.train`. Importing this module does not yet import PyTorch."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from lettertag.cores import available_threads
from lettertag.errors import LettertagError, require_extra
from lettertag.formats.in_memory import Data
from lettertag.runtime.folder import check_target
from lettertag.runtime.tagger import Tagger, load
from lettertag.staging import discard_drafts, staged
from lettertag.training.data.soft_labels import SoftLabels
from lettertag.training.data.split import Split, load_split
from lettertag.training.finetune.start import continuing, fresh
from lettertag.training.progress import Progress
from lettertag.training.recipe import Recipe, resolve
from lettertag.training.vectors.sources import (
    PathLike,
    VectorSources,
    language_sources,
    vector_sources,
)


def train(
    data: Data,
    dev: Data | None = None,
    *,
    output: PathLike,
    recipe: PathLike | Recipe = "fast",
    settings: Mapping[str, Any] | None = None,
    vectors: VectorSources = None,
    lang: str | None = None,
    from_model: PathLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
    teach: Callable[[Split, Progress], SoftLabels] | None = None,
) -> Tagger:
    """Train a model, save it in the folder `output`, and give its tagger.

    The same data, settings, seed and thread count give the same model on the same machine.

    Args:
        data: A file, documents, (words, tags) or (text, spans) pairs, or a Hugging Face dataset.
        dev: Chooses the best epoch. Without it, a tenth of `data` is held out.
        recipe: A recipe's name or a TOML file.
        settings: Changes to the recipe, such as `{"epochs": 10}`.
        vectors: One or several of: a GloVe, word2vec or fastText file, a spaCy model folder, a
            Hugging Face encoder. Without any, `fast` starts from a built-in model, and
            "none" prevents that.
        lang: A language's code, for which to fetch the recommended vectors.
        from_model: A model to go on from. It keeps the labels that `data` does not use.
        resume: Go on from the checkpoint of an interrupted run, if there is one.
        overwrite: Replace a model that is at `output`. Nothing else is ever replaced.
        quiet: Show no progress on standard error.
        teach: Gives soft labels to train on as well, as `lettertag.distill` does.
    """
    require_extra("train", "Training", "torch", "onnx", "safetensors")
    progress = Progress(quiet=quiet)
    resolved, sources = resolve(recipe, settings), vector_sources(vectors)
    recommended = language_sources(lang)
    n_threads, target = available_threads(threads), Path(output)
    if not 0 <= seed < 2**63:
        raise LettertagError(f"The seed must be a whole number from 0 to 2**63 - 1, not {seed}.")
    if resolved.epochs == 0 and from_model is None:
        raise LettertagError("With epochs=0 nothing is learned. Give more, or a model with --from.")
    check_target(target, overwrite=overwrite)
    split = load_split(data, dev)
    if from_model is None:
        start = fresh(split, resolved, sources, recommended, progress)
    else:
        start = continuing(from_model, split, resolved, sources or recommended)
    from lettertag.training.checkpoint import checkpoint_path
    from lettertag.training.run import Run

    checkpoint = checkpoint_path(target)
    if checkpoint.exists() and not resume:
        raise LettertagError(f"{checkpoint} is of an unfinished run. Pass --resume, or delete it.")
    if resume:
        discard_drafts(checkpoint)
        discard_drafts(target)
    soft = teach(split, progress) if teach else None
    run = Run(split, start, soft, seed=seed, threads=n_threads, progress=progress)
    trained = run.train(checkpoint, device)
    check_target(target, overwrite=overwrite)  # Minutes have passed.
    with staged(target, overwrite=overwrite, folder=True) as draft:
        trained.write(draft)
    checkpoint.unlink(missing_ok=True)
    progress.say(f"Saved the model in {target}.")
    return load(target, threads=n_threads)
