"""Which names are public, and the page that each is on."""

PAGES = {
    "tagging": ["load", "Tagger", "to_frame", "LettertagError"],
    "documents": [
        "Document",
        "Sentence",
        "Span",
        "text.spans.SetAside",
        "text.annotation.Annotation",
    ],
    "files": ["read", "formats.Corpus", "write", "formats.notes.Notes"],
    "redaction": ["redact", "Redactor", "Redacted", "restore"],
    "training": [
        "train",
        "distill",
        "training.distillation.api.Distilled",
        "training.distillation.api.Measured",
    ],
    "scoring": ["evaluate", "scoring.Scores", "scoring.Counts"],
    "improving": ["audit", "analysis.auditing.Suspect", "suggest"],
    "integrations": [
        "integrations.spark.add_spans",
        "integrations.spark.redact_columns",
        "integrations.spacy_component.make_component",
    ],
}
"""By their paths in the package. Each name of `lettertag.__all__` must be here."""

CONSTRUCTED = {"Document", "Span", "Redactor"}
"""Users make these themselves. They get the other classes from a function."""

INTERNAL = {
    "Annotation": "is_prediction n_layers",
    "Corpus": "division name options",
    "Document": "has_words labelled_sentences line_at marks presplit source with_annotation words",
    "LettertagError": "at",
    "Notes": "add warn",
    "Redactor": "attempt choices model of",
    "Scores": "has_spans matches metric pairs resampled_unit summary unit_counts",
    "Sentence": "place respelt spellings starts untagged written_tags",
    "Tagger": "config decoder language_watch model options tokenizer",
}
"""Members that have no underscore only because other modules of the package use them."""
