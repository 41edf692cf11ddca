"""All that is checked and chosen before training. Importing this does not yet import PyTorch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from lettertag.cores import available_threads
from lettertag.errors import LettertagError, require_extra
from lettertag.formats.in_memory import Data
from lettertag.runtime.folder import check_target
from lettertag.runtime.rules.definition import NoSpansError, Rules
from lettertag.staging import discard_drafts
from lettertag.text.document import kind_of
from lettertag.training.data.split import Split, load_split
from lettertag.training.finetune.start import Start, start_afresh, start_from_model
from lettertag.training.progress import Progress
from lettertag.training.recipe import Recipe, resolve
from lettertag.training.vectors.sources import (
    PathLike,
    VectorSources,
    language_code,
    language_sources,
    vector_sources,
)

_PARTIAL = {"most_epochs": 12}
"""With more, the network starts to learn by heart which spans were missed."""


class Plan(NamedTuple):
    split: Split
    start: Start
    output: Path
    overwrite: bool
    checkpoint: Path
    seed: int
    threads: int
    device: str
    progress: Progress
    rules: Rules
    is_partial: bool


def beside(output: Path, suffix: str) -> Path:
    return output.resolve().with_name(f"{output.resolve().name}.{suffix}")


def choose_device(name: str) -> str:
    """One that works. `auto` is a GPU where there is one."""
    if name == "cpu":
        return name
    import torch

    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return str(torch.zeros(1, device=name).add(1).cpu().to(name).device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise LettertagError(f"The device {name!r} is not available. Use --device cpu.") from error


def make_plan(
    data: Data,
    dev: Data | None,
    *,
    output: PathLike,
    recipe: PathLike | Recipe,
    device: str,
    settings: Mapping[str, Any] | None = None,
    vectors: VectorSources = None,
    lang: str | None = None,
    from_model: PathLike | None = None,
    separate_labels: bool = False,
    partial: bool = False,
    rules: Rules | None = None,
    seed: int = 0,
    threads: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> Plan:
    """The arguments are those of `train`. What can be refused without the data is refused first."""
    require_extra("train", "Training", "torch", "onnx", "safetensors")
    progress = Progress(quiet=quiet)
    resolved, sources = resolve(recipe, settings), vector_sources(vectors)
    language = language_code(lang)
    n_threads, target = available_threads(threads), Path(output)
    if not 0 <= seed < 2**63:
        raise LettertagError(f"The seed must be a whole number from 0 to 2**63 - 1, not {seed}.")
    if resolved.stopping.epochs == 0 and from_model is None:
        raise LettertagError("With epochs=0 nothing is learned. Give more, or a model with --from.")
    check_target(target, overwrite=overwrite)
    checkpoint = beside(target, "checkpoint")
    if checkpoint.exists() and not resume:
        raise LettertagError(f"{checkpoint} is of an unfinished run. Pass --resume, or delete it.")
    device = choose_device(device)
    split = load_split(data, dev, separate_labels=separate_labels)
    if partial and kind_of(split.train) == "plain":
        raise LettertagError("--partial is for missed spans, and these are plain tags. Drop it.")
    if rules and rules.find_spans and kind_of(split.train) == "plain":
        raise NoSpansError
    if from_model is None:
        start = start_afresh(split, resolved, sources, language, progress)
    else:
        start = start_from_model(from_model, split, resolved, sources or language_sources(language))
    if partial:
        start = start._replace(recipe=start.recipe.with_defaults(_PARTIAL))
    if resume:
        discard_drafts(checkpoint)
        discard_drafts(target)
    rules = (rules or Rules()) + (start.parent.rules if start.parent else Rules())
    return Plan(
        split,
        start,
        target,
        overwrite,
        checkpoint,
        seed,
        n_threads,
        device,
        progress,
        rules.for_training(),
        partial,
    )
