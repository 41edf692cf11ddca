"""BioCreative II gene mentions: `GENE.eval` or `ALTGENE.eval`, with the sentences in `*.in`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lettertag.formats.offsets import Marked, OffsetReader
from lettertag.formats.source import Source
from lettertag.text.document import Document

_MENTION = re.compile(r"([^\s|]++)\|([0-9]{1,9}) ([0-9]{1,9})(?:\|(.*))?")


def is_biocreative(source: Source) -> bool:
    return source.suffix == ".eval" and bool(_MENTION.fullmatch(source.head_lines[0]))


def read_biocreative(source: Source) -> Iterator[Document]:
    """Offsets count only characters that are not spaces, and include the end."""
    beside = [*source.path.parent.glob("*.in"), *source.path.parent.glob("*.in.gz")]
    if len(beside) != 1:
        raise source.error(None, "put exactly one .in file, with the sentences, in its folder.")
    mentions = defaultdict(list)
    for line, content in enumerate(source.lines(), 1):
        if match := _MENTION.fullmatch(content):
            mentions[match[1]].append((int(match[2]), int(match[3]), line))
        elif content.strip():
            raise source.error(line, "expected 'identifier|start end|text'. Mend it.")
    reader = OffsetReader(source)
    for content in filter(None, Source(beside[0], source.options, source.notes).lines()):
        identifier, _, text = content.partition(" ")
        places = [at for at, char in enumerate(text) if not char.isspace()]
        marks = []
        for first, last, line in mentions.pop(identifier, []):
            if not first <= last < len(places):
                raise source.error(line, "the offsets do not fit the sentence. Mend them.")
            start, end = places[first], places[last] + 1
            marks.append(Marked(((start, end),), "GENE", line, text[start:end]))
        ignored = source.options.ignore_labels
        yield reader.unlabelled(text, None) if ignored else reader.document(text, marks, None)
    for identifier, ((*_, line), *_) in mentions.items():
        raise source.error(line, f"{beside[0]} has no sentence {identifier}. Check the two files.")
    reader.finish()
