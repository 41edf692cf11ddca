"""Which columns of a table are to be redacted."""

from collections.abc import Sequence

from lettertag.formats import names
from lettertag.formats.source import Source

NO_CHOICE = "nothing is called `text` or the like. Name what to redact with --text-column."


def chosen_names(source: Source) -> list[str]:
    first = source.options.text_column
    return [] if first is None else [str(first), *source.options.more_text_columns]


def chosen_places(source: Source, header: Sequence[str], line: int | None) -> list[int]:
    """Every column of a chosen name, or with no choice of a usual one. A name may be repeated."""
    places = set()
    for choice in chosen_names(source):
        if (first := names.find_chosen(header, choice)) is None:
            raise source.error(line, names.no_such_column(choice, header))
        alike = (at for at, name in enumerate(header) if names.find_chosen([name], choice) == 0)
        places |= {first} if choice.isdigit() else {first, *alike}
    if not chosen_names(source):
        places = {at for at, name in enumerate(header) if names.find((name,), names.TEXTS)}
    if not places:
        raise source.error(line, NO_CHOICE)
    return sorted(places)
