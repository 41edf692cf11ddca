"""From the user's documents to those that the network is trained and scored on."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from lettertag.runtime.config import Nesting
from lettertag.runtime.model import Model
from lettertag.runtime.tagger import Tagger
from lettertag.text.convention_learning import learn_conventions
from lettertag.text.conventions import Conventions
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence
from lettertag.text.tokenizer import Tokenizer
from lettertag.training.data.files import complete_only_for
from lettertag.training.data.gaps import informative_sentences
from lettertag.training.data.nesting import choose_nesting, with_open_insides
from lettertag.training.data.soft_labels import SoftLabels
from lettertag.training.data.split import Split
from lettertag.training.finetune import rehearsal
from lettertag.training.finetune.start import Start
from lettertag.training.privacy import by_frequency, with_hashed_lexicon, without_rare_abbreviations
from lettertag.training.progress import Progress

log = logging.getLogger(__name__)


class Teaching(NamedTuple):
    """What distillation adds to the user's labelled documents."""

    teacher: str
    """Its folder or id."""
    labels: SoftLabels
    raw: list[Document]
    """The user's further text, which is among what the teacher labelled."""


class PreparedData(NamedTuple):
    conventions: Conventions
    train: list[Document]
    dev: list[Document]
    soft: SoftLabels | None
    seen: Counter[str]
    """How often each word is in the user's own text, with no copies or made-up sentences."""
    kept_labels: list[str]
    """Those of the model to start from that the new data does not use."""
    nesting: Nesting | None = None
    is_rehearsed: bool = False
    """Whether `soft` is the parent's, to keep those labels."""


def _word_counts(sentences: Iterable[Sentence]) -> Counter[str]:
    return Counter(word for sentence in sentences for word in sentence.spellings)


def _conventions_of(parent: Model, split: Split, start: Start) -> Conventions:
    conventions = parent.config.conventions
    if not conventions.lexicon:  # Only format 1 saved it as text, with its rare words.
        return conventions
    split_text = Tokenizer(conventions).split
    sentences = (s for d in split.train for s in d.with_annotation(None, split_text).sentences)
    savable = start.savable_words(_word_counts(sentences))
    if n_dropped := len(conventions.lexicon - savable):
        log.warning(
            "Leaving %d words that may be rare in %s's text out of the tokenizer's lexicon. "
            "--set min_saved_count=1 keeps them.",
            n_dropped,
            parent.name,
        )
    return with_hashed_lexicon(conventions, savable)


def choose_conventions(split: Split, start: Start) -> Conventions:
    if start.parent:
        return _conventions_of(start.parent, split, start)
    if not start.recipe.saving.learn_conventions:
        return Conventions()
    counts = _word_counts(s for doc in split.train if doc.presplit for s in doc.sentences)
    savable = start.savable_words(counts)
    conventions = without_rare_abbreviations(learn_conventions(split.train), savable)
    return with_hashed_lexicon(conventions, savable)


def prepare_data(
    split: Split, start: Start, teaching: Teaching | None, seed: int, progress: Progress
) -> PreparedData:
    conventions = choose_conventions(split, start)
    tokenizer = Tokenizer(conventions)
    train = [doc.with_annotation(doc.annotation, tokenizer.split) for doc in split.train]
    seen = _word_counts(s for doc in train for s in informative_sentences(doc))
    if teaching:
        seen += _word_counts(s for doc in teaching.raw for s in doc.sentences)
    dev, inherited = split.dev, start.parent and start.parent.config.nesting
    if nesting := choose_nesting(train, start.recipe, inherited or None):
        both = with_open_insides(train + dev)
        train, dev = both[: len(train)], both[len(train) :]
    data = PreparedData(
        conventions, train, dev, teaching.labels if teaching else None, seen, [], nesting
    )
    return _keeping_labels_of(start.parent, start, data, seed, progress) if start.parent else data


def _keeping_labels_of(
    parent: Model, start: Start, data: PreparedData, seed: int, progress: Progress
) -> PreparedData:
    tagger = Tagger(parent.config, parent.network(int8=True))
    own = rehearsal.labels_in(data.train + data.dev, parent.config.has_spans)
    kept = sorted(set(tagger.labels) - own)
    progress.say(f"Fully labelled in the new data: {', '.join(sorted(own))}.")
    progress.say(f"Kept from {parent.name}: {', '.join(kept) or 'none'}.")
    if not kept:
        return data
    train, dev = data.train, data.dev
    if parent.config.has_spans:
        train, dev = (complete_only_for(part, frozenset(own)) for part in (train, dev))
    data = data._replace(train=train, dev=dev, kept_labels=kept)
    if data.soft or start.recipe.stopping.epochs == 0:
        return data
    soft = rehearsal.rehearsal_labels(parent, {*kept}, by_frequency(data.seen), seed)
    return data._replace(train=rehearsal.repeated(train), soft=soft, is_rehearsed=True)
