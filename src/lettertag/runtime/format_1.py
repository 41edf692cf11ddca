"""The one migration: a model of format 1, read as the current format. Its folder is not changed."""

import json
from typing import Any

from lettertag.runtime import folder as files

# Format 1 kept these among the settings of its recipe. The names are that format's, for good.
_ARCHITECTURE = """encoder encoder_options bottleneck_width combiner project_chars projection_width
    hidden_width narrow_width peepholes word_edges sentence_edges scheme forbid_illegal
    case_fallback zero_digits""".split()
_BUILT_IN_VECTORS = {"en_core_web_lg": "cc0-1.0", "google-bert/bert-base-uncased": "apache-2.0"}


def _inherited_licences(record: dict[str, Any]) -> dict[str, str | None]:
    """Format 1 recorded names alone, but those of the built-in models' parts are known."""
    names = record["vectors"].split(", ") if record["vectors"] else []
    licences = {name: _BUILT_IN_VECTORS.get(name) for name in names}
    if record["started_from"] and names[:2] == list(_BUILT_IN_VECTORS):
        licences["en-ner"] = "cc-by-sa-4.0"
    return licences


def migrated(old: dict[str, bytes]) -> dict[str, bytes]:
    record = json.loads(old[files.TRAINING])
    documents = {
        files.ARCHITECTURE: {key: record["recipe"][key] for key in _ARCHITECTURE},
        files.TRAINING: record | {"inherits": _inherited_licences(record)},
    }
    return old | {name: json.dumps(content).encode() for name, content in documents.items()}
