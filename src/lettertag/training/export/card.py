"""The model card."""

import html
import re
from typing import Any

from lettertag.runtime.config import ModelConfig


def _plain(text: object) -> str:
    """Users' labels and file names stay text in Markdown."""
    escaped = html.escape(str(text).encode("utf-8", "replace").decode(), quote=False)
    return re.sub(r"([\\`*_\[\]|!#~])", r"\\\1", " ".join(escaped.split()))


def _licence_section(record: dict[str, Any]) -> str:
    if not record["inherits"]:
        return "It was made from no other model or vectors, and so inherits no licence from them."
    sources = "\n".join(
        f"- {_plain(name)}: {_plain(licence or 'no licence stated')}"
        for name, licence in record["inherits"].items()
    )
    own = f"It inherits the licence {record['licence']}. " if record["licence"] else ""
    return (
        f"{own}It holds a copy of these sources' vectors, or descends from their weights or "
        f"labels, and their terms apply when it is shared:\n\n{sources}"
    )


def _scores_section(record: dict[str, Any]) -> str:
    columns = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
    caution = (
        "The dev data chose the epoch and the weight of context, and calibrated the scores, so "
        "expect\nsomewhat less on new text."
    )
    if record.get("partial"):
        columns = {"least_precision": "Precision, at least", "recall": "Recall"}
        caution = (
            "The labels missed some spans, so a right answer may have counted as wrong. F1 is\n"
            "unknown, and the spans' scores are not calibrated."
        )
    rows = [["Label", *columns.values(), "Dev support"], ["---"] * (len(columns) + 2)]
    rows += [
        [_plain(label), *(f"{100 * own[key]:.1f}" for key in columns), str(own["support"])]
        for label, own in record["dev"]["per_label"].items()
    ]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"{caution} `training.json` has the full recipe.\n\n{table}"


def model_card(config: ModelConfig, record: dict[str, Any]) -> str:
    dev, recipe = record["dev"], record["recipe"]
    facts = {
        "Training data": f"{record['training_words']:,} words",
        "Pretrained vectors": record["vectors"] or "none",
        "Started from": record["started_from"] or "nothing",
        "Labels kept from it, which the dev data does not score": ", ".join(record["kept_labels"]),
        "Model-labelled text": record["soft_labels"],
        "Network": f"character encoder {recipe['encoder']}, {record['parameters']:,} parameters",
        "Epoch kept": f"{record['best_epoch']} of {len(record['history'])}, seed {record['seed']}",
        "Layers of nested spans": config.nesting and config.n_layers,
        "Document context": "on" if config.context_weight else "off",
        f"Dev {dev['metric']}": f"{100 * dev['score']:.2f} ({dev['rule']})",
    }
    lines = "\n".join(f"- {_plain(name)}: {_plain(fact)}" for name, fact in facts.items() if fact)
    held = "\n".join(f"- {_plain(item)}" for item in record["holds"])
    licence = f"license: {record['licence']}\n" if record["licence"] else ""
    return f"""---
library_name: lettertag
pipeline_tag: token-classification
{licence}---
# A lettertag model

A BiLSTM-CRF tagger. Open this folder with `lettertag.load(folder)` or `lettertag tag --model`.

{lines}

## What it holds of its training text

{held}

A hash cannot be read back, but it confirms a word that someone guesses. The weights were fitted to
the text, so the model's answers can hint at it too.

## Licence

{_licence_section(record)}

## Scores

{_scores_section(record)}
"""
