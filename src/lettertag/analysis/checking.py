"""Checking labelled files for the faults that spoil training and scores."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from lettertag.errors import place
from lettertag.formats import Corpus
from lettertag.formats.notes import Notes
from lettertag.formats.origins import ColumnOrigin, TableOrigin
from lettertag.scoring.matching import scheme_of, written_tags
from lettertag.text import schemes
from lettertag.text.convention_learning import learn_conventions
from lettertag.text.document import Document, kind_of
from lettertag.text.sentence import edges_inside_words
from lettertag.text.tokenizer import Tokenizer

_UNLABELLED = "no label"


@dataclass
class Findings:
    """What was found in one file."""

    file: str
    format: str
    scheme: str
    n_documents: int
    n_sentences: int
    n_words: int
    labels: dict[str, int]
    notes: Notes = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        problems = {
            kind: {"count": count, "places": self.notes.places[kind]}
            for kind, count in self.notes.counts.items()
        }
        return {key: v for key, v in vars(self).items() if key != "notes"} | {"problems": problems}


def _line_of(document: Document, sentence: int, word: int = 0) -> int | None:
    line, origin = document.sentences[sentence].line, document.source
    if line and isinstance(origin, ColumnOrigin):
        rows = origin.sentences[sentence].words
        return line + rows[word] - rows[0]
    return line + word if line and isinstance(origin, TableOrigin) else line or document.line


def _labelled_runs(
    documents: Iterable[Document], has_spans: bool
) -> Iterator[tuple[Document, int, int, int, str]]:
    """Each span or plainly tagged word: its document, sentence, first word, end and label."""
    for document in documents:
        for number, sentence in enumerate(document.sentences):
            plain = ((at, at + 1, tag) for at, tag in enumerate(sentence.tags))
            for run in schemes.decode(sentence.tags) if has_spans else plain:
                yield document, number, *run


def _note_illegal(documents: list[Document], scheme: schemes.Scheme, notes: Notes) -> None:
    for document in documents:
        for number, sentence in enumerate(document.sentences):
            tags = written_tags(sentence)
            for first, stop, _ in schemes.split_by_legality(tags, scheme)[1]:
                detail = f"{' '.join(sentence.words[first:stop])!r} is {' '.join(tags[first:stop])}"
                line = _line_of(document, number, first)
                notes.add(f"illegal sequences in {scheme}", document.file, line, detail)


def _are_alike(label: str, other: str, *, by_spelling: bool) -> bool:
    ours, theirs = (re.sub(r"[\s_\-]+", "", name.casefold()) or name for name in (label, other))
    if ours == theirs or not by_spelling:
        return ours == theirs
    short, long = sorted((ours, theirs), key=len)
    if len(short) >= 3 and (long.startswith(short) or sorted(short) == sorted(long)):
        return True
    return abs(len(ours) - len(theirs)) <= 2 and bool(
        difflib.get_close_matches(ours, [theirs], cutoff=0.8 if len(long) > 3 else 1)
    )


def _note_similar_labels(
    counts: Counter[str], firsts: dict[str, tuple[Notes, str | None, int | None]], has_spans: bool
) -> None:
    """Plain tags such as NN and NNS are alike on purpose, so only their case is compared."""
    ranked = [label for label, _ in counts.most_common()]
    for rank, label in enumerate(ranked):
        for usual in ranked[:rank]:
            if _are_alike(label, usual, by_spelling=has_spans):
                notes, file, line = firsts[label]
                detail = f"{label!r} ({counts[label]:,}) and {usual!r} ({counts[usual]:,})"
                notes.add("labels that differ only in case or spelling", file, line, detail)
                break


def _note_inconsistent(documents: list[Document], notes: Notes) -> None:
    """A phrase with several labels, or one that is mostly labelled and sometimes not."""
    uses: defaultdict[tuple[str, ...], defaultdict[str, list[tuple[str | None, int | None]]]]
    uses = defaultdict(lambda: defaultdict(list))
    for document, number, first, stop, label in _labelled_runs(documents, True):
        phrase = tuple(document.sentences[number].words[first:stop])
        uses[phrase][label].append((document.file, _line_of(document, number, first)))
    lengths: defaultdict[str, set[int]] = defaultdict(set)
    for phrase in uses:
        lengths[phrase[0]].add(len(phrase))
    for document in documents:
        for number, sentence in enumerate(document.sentences):
            for at, (word, tag) in enumerate(zip(sentence.words, sentence.tags, strict=False)):
                for length in lengths.get(word, ()) if tag == schemes.OUTSIDE else ():
                    phrase = tuple(sentence.words[at : at + length])
                    if phrase in uses and set(sentence.tags[at : at + length]) == {tag}:
                        where = document.file, _line_of(document, number, at)
                        uses[phrase][_UNLABELLED].append(where)
    for phrase, by_label in sorted(uses.items(), key=lambda use: -sum(map(len, use[1].values()))):
        if 2 * len(by_label.get(_UNLABELLED, ())) > sum(map(len, by_label.values())):
            del by_label[_UNLABELLED]  # An ordinary word that is now and then a name.
        if len(by_label) > 1:
            ranked = sorted(by_label.items(), key=lambda pair: -len(pair[1]))
            ways = (f"{label} {len(at)} times (line {at[0][1] or '?'})" for label, at in ranked)
            detail = f"{' '.join(phrase)!r} has {', '.join(ways)}"
            notes.add("phrases labelled in different ways", *ranked[-1][1][0], detail)


def _note_unreachable(documents: list[Document], tokenizer: Tokenizer, notes: Notes) -> None:
    for document in documents:
        cuts = set(edges_inside_words(tokenizer.split(document.text), document.spans))
        for span in document.spans if cuts else ():
            if span.start in cuts or span.end in cuts:
                around = document.text[max(span.start - 15, 0) : span.end + 15]
                kind = "spans that the tokenizer cannot reach, as they cut a word"
                notes.add(kind, document.file, document.line, f"{span.text!r} in {around!r}")


def _note_shared(documents: list[Document], earlier: dict[str, str], notes: Notes) -> None:
    """`earlier` has the place of each sentence of the files before, and gains this file's."""
    own: dict[str, str] = {}
    for document in documents:
        for number, sentence in enumerate(document.sentences):
            key, line = "".join(sentence.words), _line_of(document, number)
            if key in earlier:
                detail = f"also at {earlier[key]}: {' '.join(sentence.words)!r}"
                notes.add("sentences shared with an earlier file", document.file, line, detail)
            elif key not in own:
                own[key] = place(document.file or "", line)
    earlier.update(own)


def check(corpora: Sequence[Corpus]) -> list[Findings]:
    """Check each file, and the files against each other. The first is the training data."""
    results, tokenizer, any_spans = [], None, False
    sentences: dict[str, str] = {}
    all_counts: Counter[str] = Counter()
    firsts: dict[str, tuple[Notes, str | None, int | None]] = {}
    for corpus in corpora:
        documents = list(corpus)
        notes, has_spans = corpus.notes, kind_of(documents) == "spans"
        any_spans |= has_spans
        counts: Counter[str] = Counter()
        for document, number, first, _, label in _labelled_runs(documents, has_spans):
            counts[label] += 1
            if label not in firsts:
                firsts[label] = notes, document.file, _line_of(document, number, first)
        all_counts += counts
        scheme = "plain tags"
        if not any(document.is_labelled for document in documents):
            scheme = "no labels"
        elif not all(document.presplit for document in documents):
            scheme = "offsets"
            tokenizer = tokenizer or Tokenizer(learn_conventions(documents))
            _note_unreachable(documents, tokenizer, notes)
        elif found := scheme_of(documents):
            scheme = found
            _note_illegal(documents, found, notes)
        if has_spans:
            _note_inconsistent(documents, notes)
        _note_shared(documents, sentences, notes)
        lengths = [len(sentence.words) for doc in documents for sentence in doc.sentences]
        sizes = len(documents), len(lengths), sum(lengths)
        labels = dict(counts.most_common())
        results.append(Findings(str(corpus.path), corpus.format, scheme, *sizes, labels, notes))
    _note_similar_labels(all_counts, firsts, any_spans)
    return results
