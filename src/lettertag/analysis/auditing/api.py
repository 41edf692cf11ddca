"""`lettertag.audit`. Importing this module does not yet import PyTorch."""

import logging
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import count, repeat
from pathlib import Path

import numpy as np

from lettertag.analysis.auditing.suspects import Opinion, Suspect, suspects_in
from lettertag.errors import LettertagError, require_extra
from lettertag.formats.in_memory import Data
from lettertag.runtime.batching import grouped
from lettertag.runtime.tagger import Tagger
from lettertag.text.document import Document, kind_of
from lettertag.text.schemes import UNKNOWN
from lettertag.text.sentence import Sentence
from lettertag.training import train
from lettertag.training.data.files import labelled_documents
from lettertag.training.progress import Progress
from lettertag.training.vectors.sources import VectorSources

log = logging.getLogger(__name__)
_TRAINING_WORDS = 220_000
"""For each fold's model. Trained for longer, it would learn the errors too."""
_FEWEST_EPOCHS, _MOST_EPOCHS = 3, 10
_FEWEST_SENTENCES = 20


def _deal(sentences: list[Sentence], n_folds: int, seed: int) -> list[int]:
    """Each sentence's fold. Copies stay together, or a wrong label would vouch for itself.

    Those whose rarest tag is the same are dealt in turn, so that every model meets that tag.
    """
    keys = [" ".join(sentence.words).casefold() for sentence in sentences]
    uses = Counter(tag for sentence in sentences for tag in sentence.tags)
    rarest = {
        key: min((uses[tag], tag) for tag in sentence.tags)
        for key, sentence in zip(keys, sentences, strict=True)
    }
    shuffled = list(rarest)
    random.Random(seed).shuffle(shuffled)
    turns = dict(zip(sorted(shuffled, key=rarest.__getitem__), count()))
    return [turns[key] % n_folds for key in keys]


def _opinions(tagger: Tagger, sentences: list[Sentence]) -> Iterator[Opinion]:
    states = dict(zip(tagger.config.states, count()))
    for group in grouped([s.spellings for s in sentences], len, tagger.decoder.block_words):
        marginals = np.split(tagger.decoder.marginals(group), np.cumsum(list(map(len, group)))[:-1])
        yield from map(Opinion, tagger.tag_words(group), marginals, repeat(states))


def audit(
    data: Data,
    *,
    folds: int = 3,
    epochs: int | None = None,
    vectors: VectorSources = None,
    lang: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    quiet: bool = False,
) -> list[Suspect]:
    """Find the places where labels may be wrong or missing, the most suspect first.

    Each sentence is judged by a model that was trained on the other folds, and those models are
    then deleted. It needs the `train` extra. See docs/improving.md.

    Args:
        data: The labelled data, in any form that `train` takes.
        folds: Into how many parts the sentences are dealt. One model is trained for each.
        epochs: For how many epochs each model is trained. The default is from 3 to 10, the fewer
            the more data there is.
        seed: The seed of the random numbers that deal the folds and train the models.

    The other arguments are as for `train`.
    """
    require_extra("train", "Auditing", "torch", "onnx", "safetensors")
    if folds < 2:
        raise LettertagError(f"Auditing needs at least 2 folds, not {folds}.")
    documents, progress = labelled_documents(data, "audited"), Progress(quiet=quiet)
    placed = [(document, s) for document in documents for s in document.sentences if s.tags]
    sentences, kind = [sentence for _, sentence in placed], kind_of(documents)
    dealt = _deal(sentences, folds, seed)
    others = [
        [s for s, own in zip(sentences, dealt, strict=True) if own != n] for n in range(folds)
    ]
    n_judged = min(map(dealt.count, range(folds)))
    if not n_judged or len(dealt) < _FEWEST_SENTENCES or any(_n_tags(some) < 2 for some in others):
        raise LettertagError(
            f"{documents[0].file or 'The data'} has too few labelled sentences for {folds} folds: "
            "each is judged by what the others teach. Label more, or check the file with "
            "lettertag check."
        )
    if n_nested := sum(len(document.all_spans) - len(document.spans) for document in documents):
        log.warning("%d spans lie within others, and are not audited.", n_nested)
    suspects: list[Suspect] = []
    for fold, taught in enumerate(others):
        n_words = sum(len(sentence.words) for sentence in taught)
        progress.say(f"Fold {fold + 1} of {folds}: training on {n_words:,} words.")
        with tempfile.TemporaryDirectory(prefix="lettertag-") as folder:
            tagger = train(
                [Document.from_words([s.spellings], [s.tags], kind) for s in taught],
                output=Path(folder, "model"),
                settings=_settings(n_words, epochs),
                vectors=vectors,
                lang=lang,
                seed=seed,
                threads=threads,
                device=device,
                quiet=True,
            )
        judged = [pair for pair, own in zip(placed, dealt, strict=True) if own == fold]
        opinions = _opinions(tagger, [sentence for _, sentence in judged])
        for (document, sentence), opinion in zip(judged, opinions, strict=True):
            suspects += suspects_in(document, sentence, opinion)
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _n_tags(sentences: list[Sentence]) -> int:
    return len({tag for sentence in sentences for tag in sentence.tags} - {UNKNOWN})


def _settings(n_words: int, epochs: int | None) -> dict[str, object]:
    usual = min(max(round(_TRAINING_WORDS / n_words), _FEWEST_EPOCHS), _MOST_EPOCHS)
    quick = {"learning_rate": 4e-3, "table_words": 2000, "learn_conventions": False}
    return quick | {"epochs": usual if epochs is None else epochs}
