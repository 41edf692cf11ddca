"""Label words with character-aware BiLSTM-CRF models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lettertag.errors import LettertagError
from lettertag.telemetry import turn_off_telemetry
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence
from lettertag.text.spans import Span

if TYPE_CHECKING:
    from lettertag.analysis.auditing import audit
    from lettertag.analysis.evaluation import evaluate
    from lettertag.analysis.suggestion import suggest
    from lettertag.formats import read, write
    from lettertag.formats.span_table import to_frame
    from lettertag.redaction.redactor import Redacted, Redactor, redact
    from lettertag.redaction.styles import restore
    from lettertag.runtime.tagger import Tagger, load
    from lettertag.training import distill, train

turn_off_telemetry()

__version__ = "0.1.0"
__all__ = [
    "Document",
    "LettertagError",
    "Redacted",
    "Redactor",
    "Sentence",
    "Span",
    "Tagger",
    "audit",
    "distill",
    "evaluate",
    "load",
    "read",
    "redact",
    "restore",
    "suggest",
    "to_frame",
    "train",
    "write",
]

# Imported on first use, so that each job pays only for its own libraries.
_HOMES = {
    "Tagger": "runtime.tagger",
    "load": "runtime.tagger",
    **dict.fromkeys(["Redacted", "Redactor", "redact"], "redaction.redactor"),
    "restore": "redaction.styles",
    "read": "formats",
    "write": "formats",
    "to_frame": "formats.span_table",
    "evaluate": "analysis.evaluation",
    "audit": "analysis.auditing",
    "suggest": "analysis.suggestion",
    "train": "training",
    "distill": "training",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'lettertag' has no attribute {name!r}")
        return getattr(import_module(f"lettertag.{_HOMES[name]}"), name)
