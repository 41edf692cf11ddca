"""Faults within sentences, and between them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lettertag.errors import place
from lettertag.formats.notes import Notes
from lettertag.formats.origins import ColumnOrigin, TableOrigin
from lettertag.scoring.matching import written_columns
from lettertag.text import schemes
from lettertag.text.document import Document
from lettertag.text.sentence import edges_inside_words
from lettertag.text.tokenizer import Tokenizer

_UNLABELLED = "no label"


def line_of(document: Document, sentence: int, word: int = 0) -> int | None:
    line, origin = document.sentences[sentence].line, document.source
    if line and isinstance(origin, ColumnOrigin):
        rows = origin.sentences[sentence].words
        return line + rows[word] - rows[0]
    return line + word if line and isinstance(origin, TableOrigin) else line or document.line


def labelled_runs(documents: Iterable[Document]) -> Iterator[tuple[Document, int, int, int, str]]:
    """Each span or plainly tagged word: its document, sentence, first word, end and label."""
    for document in documents:
        for number, sentence in enumerate(document.sentences):
            plain = ((at, at + 1, tag) for at, tag in enumerate(sentence.tags))
            for run in schemes.decode(sentence.tags) if document.kind == "spans" else plain:
                yield document, number, *run


def note_illegal(documents: list[Document], scheme: schemes.Scheme, notes: Notes) -> None:
    for document in documents:
        for number, sentence, tags in written_columns(document):
            for first, stop, _ in schemes.split_by_legality(tags, scheme)[1]:
                detail = f"{' '.join(sentence.words[first:stop])!r} is {' '.join(tags[first:stop])}"
                line = line_of(document, number, first)
                notes.add(f"illegal sequences in {scheme}", document.file, line, detail)


def note_inconsistent(documents: list[Document], notes: Notes) -> None:
    """A phrase with several labels, or one that is mostly labelled and sometimes not."""
    uses: defaultdict[tuple[str, ...], defaultdict[str, list[tuple[str | None, int | None]]]]
    uses = defaultdict(lambda: defaultdict(list))
    for document, number, first, stop, label in labelled_runs(documents):
        phrase = tuple(document.sentences[number].words[first:stop])
        uses[phrase][label].append((document.file, line_of(document, number, first)))
    lengths: defaultdict[str, set[int]] = defaultdict(set)
    for phrase in uses:
        lengths[phrase[0]].add(len(phrase))
    for document in documents:
        for number, sentence in enumerate(document.sentences):
            for at, (word, tag) in enumerate(zip(sentence.words, sentence.tags, strict=False)):
                for length in lengths.get(word, ()) if tag == schemes.OUTSIDE else ():
                    phrase = tuple(sentence.words[at : at + length])
                    if phrase in uses and set(sentence.tags[at : at + length]) == {tag}:
                        where = document.file, line_of(document, number, at)
                        uses[phrase][_UNLABELLED].append(where)
    for phrase, by_label in sorted(uses.items(), key=lambda use: -sum(map(len, use[1].values()))):
        if 2 * len(by_label.get(_UNLABELLED, ())) > sum(map(len, by_label.values())):
            del by_label[_UNLABELLED]  # An ordinary word that is now and then a name.
        if len(by_label) > 1:
            ranked = sorted(by_label.items(), key=lambda pair: -len(pair[1]))
            ways = (f"{label} {len(at)} times (line {at[0][1] or '?'})" for label, at in ranked)
            detail = f"{' '.join(phrase)!r} has {', '.join(ways)}"
            notes.add("phrases labelled in different ways", *ranked[-1][1][0], detail)


def note_unreachable(documents: list[Document], tokenizer: Tokenizer, notes: Notes) -> None:
    for document in documents:
        cuts = set(edges_inside_words(tokenizer.split(document.text), document.all_spans))
        for span in document.all_spans if cuts else ():
            if span.start in cuts or span.end in cuts:
                around = document.text[max(span.start - 15, 0) : span.end + 15]
                kind = "spans that the tokenizer cannot reach, as they cut a word"
                notes.add(kind, document.file, document.line, f"{span.text!r} in {around!r}")


def note_shared(documents: list[Document], earlier: dict[str, str], notes: Notes) -> None:
    """`earlier` has the place of each sentence of the files before, and gains this file's."""
    own: dict[str, str] = {}
    for document in documents:
        for number, sentence in enumerate(document.sentences):
            key, line = "".join(sentence.words), line_of(document, number)
            if key in earlier:
                detail = f"also at {earlier[key]}: {' '.join(sentence.words)!r}"
                notes.add("sentences shared with an earlier file", document.file, line, detail)
            elif key not in own:
                own[key] = place(document.file or "", line)
    earlier.update(own)
