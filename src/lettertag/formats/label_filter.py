"""Keeping, dropping and renaming labels as they are read."""

from lettertag.formats.source import Source


class LabelFilter:
    def __init__(self, source: Source) -> None:
        self._source, self._options = source, source.options
        self._seen: set[str] = set()
        self.is_active = self._options.chooses_labels
        keep, rename = self._options.keep, self._options.rename
        self.kept = None if keep is None else frozenset({*keep, *(rename.get(k, k) for k in keep)})
        """The only labels that what is read says anything about, if the user chose some."""

    def __call__(self, label: str) -> str | None:
        if not self.is_active:
            return None if label == "O" else label
        self._seen.update((label, self._options.rename.get(label, label)))
        return self._options.new_label(label)

    def note_unused(self) -> None:
        options = self._options
        for name in sorted({*(options.keep or ()), *options.drop, *options.rename} - self._seen):
            self._source.note("labels named in an option that the file lacks", None, repr(name))
