"""Sentences whose words stand in one string, and their tags in another: `Ada left`, `B-PER O`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from lettertag.formats import names
from lettertag.formats.origins import Record
from lettertag.formats.source import Source
from lettertag.text.schemes import parse_tag
from lettertag.text.tag_kinds import has_prefixes

SAMPLE_ROWS, _SAMPLE_CHARS = 50, 100_000
_FEWEST_WITH_PLAIN_TAGS = 5  # In fewer, a text's category may have as many words by chance.


def spaced_words(text: str) -> list[str]:
    return [word for word in text.split(" ") if word]


def spaced_tags(tags: Any) -> Any:
    """Divided at spaces, or else at commas. Anything but a string stays as it is."""
    if not isinstance(tags, str):
        return tags
    return tags.split() if " " in tags.strip() else tags.replace(",", " ").split() or tags.split()


def are_spaced(
    sample: Iterable[tuple[Any, Any]], split: Callable[[str], list[str]] = spaced_words
) -> bool:
    """Whether most of these texts have several words, and a tag for each."""
    pairs = [(text, spaced_tags(tags)) for text, tags in sample]
    fitting = [
        tags
        for text, tags in pairs
        if isinstance(text, str)
        and isinstance(tags, list)
        and 1 < len(tags) == len(split(text))
        and all(isinstance(tag, str) for tag in tags)
    ]
    return 2 * len(fitting) >= len(pairs) > 0 and (
        len(fitting) >= _FEWEST_WITH_PLAIN_TAGS
        or has_prefixes(Counter(chain.from_iterable(fitting)))
    )


def _are_tags(tags: Any) -> bool:
    return isinstance(tags, list) and len(tags) > 1 and all(parse_tag(str(tag)) for tag in tags)


def with_lists(source: Source, records: Iterator[Record]) -> Iterator[Record]:
    """Splits such strings. Chinese may have a tag for each character. Text to tag stays raw."""
    options, sample = source.options, list(islice(records, 1))
    fields = sample[0].fields if sample else {}
    if not options.ignore_labels:
        words = names.find_keys(fields, options.content_column, names.WORDS + names.TEXTS)
    else:
        words = (
            [] if options.text_column else names.find_keys(fields, options.word_column, names.WORDS)
        )
    tags = names.find_keys(fields, options.tag_column, names.TAGS)
    if options.tag_column is None:
        tags += [key for key, value in fields.items() if _are_tags(spaced_tags(value))]
    if words and tags:
        while (
            isinstance(text := sample[-1].fields.get(words[0]), str)
            and len(text) < _SAMPLE_CHARS
            and len(sample) < SAMPLE_ROWS
            and (record := next(records, None))
        ):
            sample.append(record)
        pairs = [(r.fields.get(words[0]), r.fields.get(tags[0])) for r in sample]
        for split in spaced_words, list:
            if are_spaced(pairs, split):
                return (_split(r, words[0], tags[0], split) for r in chain(sample, records))
    return chain(sample, records)


def _split(
    record: Record, words_key: str, tags_key: str, split: Callable[[str], list[str]]
) -> Record:
    fields = record.fields
    words, tags = fields.get(words_key), spaced_tags(fields.get(tags_key))
    words = split(words) if isinstance(words, str) else words
    record.fields = fields | {words_key: words, tags_key: tags or None}
    return record
