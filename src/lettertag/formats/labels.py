"""Keeping, dropping and renaming labels as they are read."""

from lettertag.formats.source import Source


class LabelFilter:
    def __init__(self, source: Source) -> None:
        self._source, self._options = source, source.options
        self._seen: set[str] = set()
        self.is_active = bool(
            self._options.rename or self._options.drop or self._options.keep is not None
        )

    def __call__(self, label: str) -> str | None:
        """The label's new name, or None to drop it. `keep` and `drop` take either name."""
        new = self._options.rename.get(label, label)
        self._seen.update((label, new))
        keep, drop = self._options.keep, self._options.drop
        kept = keep is None or label in keep or new in keep
        return new if kept and label not in drop and new not in drop and new != "O" else None

    def note_unused(self) -> None:
        options = self._options
        for name in sorted({*(options.keep or ()), *options.drop, *options.rename} - self._seen):
            self._source.note("labels named in an option that the file lacks", None, repr(name))
