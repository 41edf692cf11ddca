"""What a user may say about a file, where it cannot be found from the file itself."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from lettertag.errors import LettertagError
from lettertag.formats.names import split_columns
from lettertag.formats.notes import Notes
from lettertag.text.schemes import Scheme
from lettertag.text.tag_kinds import Kind

Division = Literal["auto", "file", "line"]
OffsetUnit = Literal[
    "code-points", "utf-16", "graphemes", "crlf-as-one", "utf-8", "words", "quotes"
]
Ends = Literal["exclusive", "inclusive"]
SpanPart = Literal["start", "end", "label", "text"]
_MOST_LAYERS = 100


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """`read` describes the fields that it takes."""

    format: str | None = None
    encoding: str | None = None
    labels: Sequence[str] | None = None
    word_column: str | int | None = None
    text_column: str | int | None = None
    more_text_columns: Sequence[str] = ()
    """Others that `lettertag tag` is to tag beside it."""
    tag_column: str | int | None = None
    more_tag_columns: Sequence[str] = ()
    """Those after the first of a `tag_column` that names several, which are moved here."""
    tag_kind: Kind | None = None
    keep: Collection[str] | None = None
    drop: Collection[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    documents: Division = "auto"
    offsets: OffsetUnit | None = None
    ends: Ends | None = None
    span_fields: Mapping[str, str] = field(default_factory=dict)
    part: str | None = None
    keep_unlabelled: bool = False
    ignore_labels: bool = False
    mark_bad: bool = False
    """Give an item that cannot be read as an empty document whose source says why, and go on."""

    def __post_init__(self) -> None:
        if len(columns := split_columns(self.tag_column)) > 1:
            object.__setattr__(self, "tag_column", columns[0])
            object.__setattr__(self, "more_tag_columns", tuple(columns[1:]))
        if self.documents not in get_args(Division):
            raise LettertagError(f"documents must be one of {get_args(Division)}.")
        if self.tag_kind not in (None, *get_args(Kind)):
            raise LettertagError(f"tag_kind must be one of {get_args(Kind)}.")
        if self.offsets not in (None, *get_args(OffsetUnit)):
            raise LettertagError(f"offsets must be one of {get_args(OffsetUnit)}.")
        if self.ends not in (None, *get_args(Ends)):
            raise LettertagError(f"ends must be one of {get_args(Ends)}.")
        if not (
            isinstance(self.span_fields, Mapping)
            and all(part in get_args(SpanPart) and name for part, name in self.span_fields.items())
        ):
            raise LettertagError(
                "--span-fields names a span's start, end, label or text, as in start=from,end=to. "
                "In Python it is a dictionary."
            )

    @property
    def content_column(self) -> str | int | None:
        return self.word_column if self.text_column is None else self.text_column

    @property
    def chooses_labels(self) -> bool:
        return bool(self.rename or self.drop or self.keep is not None)

    def new_label(self, label: str) -> str | None:
        """The label's new name, or None to drop it. `keep` and `drop` take either name."""
        names = {label, new := self.rename.get(label, label)}
        kept = self.keep is None or not names.isdisjoint(self.keep)
        return new if kept and names.isdisjoint(self.drop) and new != "O" else None


@dataclass(frozen=True, kw_only=True)
class WriteOptions:
    scheme: Scheme = "BIO"
    layers: int | None = None
    """The columns of tags for nested spans. By default, as many as their model or file has."""
    names_files: bool = False
    """Each record says which file it came from."""
    names_columns: bool = False
    """Several columns are tagged, so the labels say which they are for."""
    is_long: bool = False
    """A row for each span, rather than for each document."""
    has_rules: bool = False
    """Rules may find some of the spans, so a table needs a field that says which."""
    looks_ahead: bool = True
    """False where documents come slowly, and each is to be written at once."""
    label_studio_names: tuple[str, str] | None = None
    """Those of a project's `<Labels>` and `<Text>`."""
    notes: Notes = field(default_factory=Notes)
    """Collects what the format cannot hold."""

    def __post_init__(self) -> None:
        if self.layers is not None and not 0 < self.layers <= _MOST_LAYERS:
            raise LettertagError(f"layers must be from 1 to {_MOST_LAYERS}, not {self.layers}.")
