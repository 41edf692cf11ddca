"""The account of a run: what it tells the user, and the model's `training.json`."""

import time
from pathlib import Path
from typing import Any

from lettertag import __version__
from lettertag.runtime.config import ModelConfig
from lettertag.scoring import Scores
from lettertag.training import licences
from lettertag.training.data.soft_labels import SoftLabels
from lettertag.training.data.split import count_words
from lettertag.training.loop import uses_bfloat16
from lettertag.training.network import TrainableNetwork
from lettertag.training.plan import Plan
from lettertag.training.preparation import PreparedData
from lettertag.training.progress import duration


def describe_data(plan: Plan, data: PreparedData) -> None:
    train, dev, held_out = plan.split
    source = f", held out as whole {held_out['unit']}" if held_out else ""
    soft = f" and {len(data.soft.scores):,} model-labelled ones" if data.soft else ""
    plan.progress.say(
        f"Training on {count_words(train):,} words{soft}; dev has {count_words(dev):,}{source}."
    )
    if plan.is_partial:
        plan.progress.say(
            "Since the dev data may miss spans too, it gives recall and a lower bound on precision."
        )
    if data.nesting:
        plan.progress.say(
            f"Learning {data.nesting.n_layers} layers of nested spans; --set layers=1 learns only "
            "the outermost."
        )


def describe_result(plan: Plan, config: ModelConfig, record: dict[str, Any], dev: Scores) -> None:
    for warning in dev.warnings:
        plan.progress.say(f"On the dev data: {warning}")
    plan.progress.say(f"Of its text, the model holds: {'; '.join(record['holds'])}.")
    plan.progress.say(
        f"Kept epoch {record['best_epoch']}: dev {dev.summary}, "
        f"document context {'on' if config.context_weight else 'off'}, "
        f"{duration(record['seconds'])} in all."
    )


def _describe_soft(soft: SoftLabels) -> str:
    alone = "; the training data is all model-labelled" if soft.stand_alone else ""
    return f"{len(soft.scores):,} words, by {soft.by}{alone}"


def make_record(
    plan: Plan, data: PreparedData, network: TrainableNetwork, teachers: list[str], dev: Scores
) -> dict[str, Any]:
    """It has no names of data files and no paths, which would tell of the text or its owner."""
    recipe, start = network.recipe, plan.start
    inherited = licences.of_model(start.base) if start.base else {}
    inherited |= licences.of_sources(start.sources + teachers)
    return {
        "lettertag": __version__,
        "training_words": count_words(plan.split.train),
        **start.record(),
        "inherits": inherited,
        "licence": licences.passed_on(inherited, start.base),
        "kept_labels": data.kept_labels,
        "partial": plan.is_partial,
        "soft_labels": data.soft and _describe_soft(data.soft),
        "recipe": recipe.settings() | {"encoder": Path(recipe.architecture.encoder).name},
        "seed": plan.seed,
        "threads": plan.threads,
        "device": network.device.type,
        "precision": "bfloat16" if uses_bfloat16(recipe, network.device) else "float32",
        "parameters": network.count_parameters(),
        "seconds": time.perf_counter() - plan.progress.started,
        # Warnings may quote the text.
        "dev": {key: value for key, value in dev.as_dict().items() if key != "warnings"},
    }
