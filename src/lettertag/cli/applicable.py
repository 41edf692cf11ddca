"""Refusing options that would otherwise do nothing, in silence."""

from dataclasses import fields
from typing import TYPE_CHECKING

from lettertag.errors import LettertagError
from lettertag.formats import Corpus, ReadOptions
from lettertag.formats.options import WriteOptions
from lettertag.formats.registry import FORMAT_OPTIONS, FORMATS

if TYPE_CHECKING:
    from lettertag.runtime.tagger import Tagger

_LABEL_CHOICES = ("keep", "drop", "rename")
_WITH_TAGS = ("conll", "conllu", "csv", "tsv", "tokens", "parquet")


def _given(reading: ReadOptions) -> list[str]:
    usual = ReadOptions()
    return [f.name for f in fields(reading) if getattr(reading, f.name) != getattr(usual, f.name)]


def _refusal(name: str, reason: str) -> LettertagError:
    return LettertagError(f"--{name.replace('_', '-')} would do nothing: {reason}.")


def to_tagging(reading: ReadOptions, *, has_files: bool) -> None:
    for name in _given(reading):
        if not has_files and name not in _LABEL_CHOICES:
            raise _refusal(name, "it is for files, and --text is one text. Leave it out")
        if name in ("labels", "offsets", "ends", "span_fields", "tag_kind"):
            raise _refusal(name, "tag does not read a file's labels. --keep chooses the model's")


def to_input(reading: ReadOptions, corpus: Corpus) -> None:
    for name in _given(reading):
        if name in FORMAT_OPTIONS and name not in FORMATS[corpus.format].takes:
            reason = f"{corpus.name} is read as {corpus.format}. Leave it out, or give --format"
            raise _refusal(name, reason)


def to_texts(reading: ReadOptions, writing: WriteOptions, to: str | None) -> None:
    """For a table or records that turn out to hold whole texts."""
    if reading.documents == "file":
        raise _refusal("documents", "each row or record is a document. Leave it out")
    if to in ("csv", "tsv", "parquet"):
        to_output(writing, None)


def to_output(writing: WriteOptions, to: str | None) -> None:
    for name, is_given in (("scheme", writing.scheme != "BIO"), ("layers", writing.layers)):
        if is_given and to not in _WITH_TAGS:
            raise _refusal(name, "this output has no tag for each word. Give --to conll")
    if writing.names_columns and to not in (None, "jsonl", "csv", "tsv", "parquet"):
        raise LettertagError(f"{to} holds one text a record. Name one --text-column, or use jsonl.")
    if writing.label_studio_names and to != "label-studio":
        raise _refusal("label_studio_names", "it is for --to label-studio")


def to_model(tagger: Tagger, writing: WriteOptions | None = None) -> None:
    if not tagger.config.has_spans and tagger.options.min_score:
        raise _refusal("min_score", "this model gives plain tags, which have no score")
    if not tagger.config.has_spans and writing and writing.scheme != "BIO":
        raise _refusal("scheme", "this model gives plain tags, not spans")
    if not tagger.config.has_spans and writing and writing.layers:
        raise _refusal("layers", "this model gives plain tags, not spans")


def to_split_words(tagger: Tagger) -> None:
    reading, reason = (
        tagger.options.reading,
        "it is for raw text, and these words are already split",
    )
    if reading.markup != "auto":
        raise _refusal("markup", reason)
    if reading.wrapped is not None:
        raise _refusal("wrapped" if reading.wrapped else "no_wrapped", reason)


def only_with(option: str, *, is_given: bool, **dependants: object) -> None:
    """Each of the `dependants` is true if the option of that name was given."""
    for name, value in dependants.items():
        if value and not is_given:
            raise _refusal(name, f"it goes with --{option}")


def to_labels(reading: ReadOptions, labels: list[str]) -> None:
    known = {*labels, *(reading.rename[label] for label in labels if label in reading.rename)}
    for name in _LABEL_CHOICES:
        if unknown := sorted(set(getattr(reading, name) or ()) - known):
            raise LettertagError(
                f"--{name} names {', '.join(unknown)}, which the model does not give. "
                f"Its labels are: {', '.join(labels)}."
            )
