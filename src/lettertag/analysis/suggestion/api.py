"""`lettertag.suggest`."""

import dataclasses
import logging
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from lettertag.analysis.suggestion.doubt import Doubts, PoolDoubt, key_of
from lettertag.analysis.suggestion.shortlist import Shortlist
from lettertag.errors import LettertagError
from lettertag.formats import ReadOptions
from lettertag.formats.in_memory import Data, as_documents
from lettertag.formats.to_tag import Inputs
from lettertag.inputs import suffix_of
from lettertag.runtime import batching
from lettertag.runtime.tagger import Tagger, estimate_words, load, to_tag
from lettertag.text.document import Document
from lettertag.text.markups import HTML_SUFFIXES, Markup

log = logging.getLogger(__name__)
PathLike = str | os.PathLike[str]


def open_pool(
    paths: list[Path], reading: ReadOptions, markup: Markup, *, sentences: bool
) -> Inputs:
    """A file that stands alone is a list of texts, one a line. Each of several files is a text."""
    is_list = len(paths) == 1 and not paths[0].is_dir() and suffix_of(paths[0]) not in HTML_SUFFIXES
    if is_list and reading.documents == "auto" and not sentences:
        reading = dataclasses.replace(reading, documents="line")
    return Inputs(paths, reading, markup)


def _sentences_of(document: Document, tagger: Tagger) -> Iterator[Document]:
    text, line, at = document.text, document.line, 0
    found = document.words if document.presplit else tagger.tokenizer.split(text, document.file)
    if len(found) == 1:
        yield document
        return
    for sentence in (sentence for sentence in found if sentence.words):
        start, end = sentence.starts[0], sentence.starts[-1] + len(sentence.words[-1])
        if line and not document.source:
            line, at = line + text.count("\n", at, start), start
        words = [sentence.untagged(-start)] if document.presplit else None
        yield Document(text[start:end], words, file=document.file, line=sentence.line or line)


def _keys_of(labelled: Iterable[Document], tagger: Tagger) -> set[bytes]:
    parts = (part for whole in labelled for part in (whole, *_sentences_of(whole, tagger)))
    return set(map(key_of, parts))


def suggest(
    pool: PathLike | Iterable[str | Document],
    model: Tagger | PathLike | None = None,
    n: int = 50,
    *,
    exclude: Data = (),
    sentences: bool = False,
) -> list[Document]:
    """Choose the texts that are most worth labelling, and give them with the model's predictions.

    The most useful come first. See docs/improving.md.

    Args:
        pool: The texts to choose from: a file or folder in any format, or any number of texts or
            documents. Their own labels are ignored.
        model: The model whose doubts decide, as a tagger or named as for `load`.
        n: How many texts to choose.
        exclude: The texts that are labelled already, in any form that `train` takes.
        sentences: True chooses single sentences rather than whole texts.
    """
    if n < 1:
        raise LettertagError(f"Ask for at least one text, not {n}.")
    tagger = model if isinstance(model, Tagger) else load(model)
    if isinstance(pool, str | os.PathLike):
        markup = tagger.options.reading.markup
        pool = open_pool([Path(pool)], ReadOptions(), markup, sentences=sentences)
    done = _keys_of(as_documents(exclude, "the texts to exclude"), tagger)
    texts = to_tag(pool, "suggest")
    if sentences:
        texts = (part for whole in texts for part in _sentences_of(whole, tagger))
    groups = batching.grouped(texts, estimate_words, tagger.decoder.block_words)
    shortlist, in_pool = Shortlist(n), PoolDoubt()
    for doubts in batching.ordered_map(partial(Doubts, tagger), groups, tagger.options.threads):
        in_pool.add(doubts)
        for number, gain in enumerate(doubts.most_gains):
            if gain > shortlist.bar and (key := key_of(doubts.documents[number])) not in done:
                shortlist.add(key, partial(doubts.candidate, number))
    chosen = shortlist.best(n, in_pool.worth)
    if len(chosen) < n:
        hint = "" if sentences else " --sentences chooses among their sentences."
        log.warning("The pool has only %d different texts to choose from.%s", len(chosen), hint)
    return list(tagger.tag_afresh(chosen))
