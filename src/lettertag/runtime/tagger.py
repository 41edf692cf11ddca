"""The tagger that users call."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from lettertag.errors import LettertagError
from lettertag.runtime import batching
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoder import Decoder, Network
from lettertag.runtime.model import Model
from lettertag.text import schemes
from lettertag.text.document import Document, Sentence, spans_of, with_words, without_labels
from lettertag.text.tokenizer import Tokenizer


def available_threads(threads: int | None) -> int:
    """`threads`, or without it the number of cores that this process may use."""
    if threads is None:
        can_ask = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if can_ask else os.cpu_count() or 1
    if threads < 1:
        raise LettertagError(f"threads must be at least 1, not {threads}.")
    return threads


class Tagger:
    """Labels text. A document gets the same answer alone, in any batch and from any thread."""

    model: Model
    """The folder behind a tagger that `load` or `train` gave."""

    def __init__(
        self, config: ModelConfig, network: Network, *, threads: int = 1, jit: bool = True
    ) -> None:
        self.config = config
        self.tokenizer = Tokenizer(config.conventions)
        self._decoder = Decoder(config, network, jit=jit)
        self._threads = threads

    @property
    def labels(self) -> list[str]:
        """The span labels, or the plain tags, that the model can give."""
        if not self.config.has_spans:
            return list(self.config.states)
        return sorted({label for *_, label in schemes.decode(self.config.states)})

    @property
    def uses_context(self) -> bool:
        return self.config.context_weight > 0

    def tag(self, text: str | Document) -> Document:
        """Tag raw text, or a document's own words. Labels that the document has are ignored."""
        return self._tag_documents([self._as_document(text)])[0]

    def tag_many(self, texts: Iterable[str | Document]) -> Iterator[Document]:
        """Tag texts or documents lazily and in order. Much faster than calling `tag` on each."""
        if isinstance(texts, str | Document):
            raise LettertagError("tag_many takes several texts or documents. For one, use tag.")
        groups = batching.grouped(
            map(self._as_document, texts),
            lambda document: sum([len(sentence.words) for sentence in document.sentences]),
            self._decoder.block_words,
        )
        return chain.from_iterable(batching.ordered_map(self._tag_documents, groups, self._threads))

    def tag_afresh(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Tag documents as if they had never been labelled, as scoring requires.

        Words that came with the data are kept. Other text is split anew by this model's tokenizer,
        so that no annotation has a say in where words end.
        """
        return self.tag_many(without_labels(doc, self.tokenizer.split) for doc in documents)

    def tag_words(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """One list of tags for each list of words. Each sentence is a document of its own."""
        groups = batching.grouped(sentences, _count_words, self._decoder.block_words)
        return list(
            chain.from_iterable(batching.ordered_map(self._tag_sentences, groups, self._threads))
        )

    def _as_document(self, text: str | Document) -> Document:
        if isinstance(text, Document):
            return text
        if not isinstance(text, str):
            raise LettertagError(
                f"Expected a str or a Document, not {type(text).__name__}. "
                "For lists of words, use tag_words."
            )
        return Document(text, self.tokenizer.split(text), presplit=False)

    def _tag_sentences(self, sentences: list[Sequence[str]]) -> list[list[str]]:
        try:
            states = self._decoder.decode(sentences, with_probabilities=False).states
        except (TypeError, AttributeError) as error:
            if all(isinstance(word, str) for words in sentences for word in words):
                raise
            raise LettertagError("tag_words takes lists of words, each a str.") from error
        tags = map(self.config.states.__getitem__, states.tolist())
        tagged = [list(islice(tags, len(words))) for words in sentences]
        if self.config.has_spans:
            return list(map(schemes.as_bio, tagged))
        return tagged

    def _tag_documents(self, documents: list[Document]) -> list[Document]:
        has_spans = self.config.has_spans
        decoded = self._decoder.decode(
            [sentence.words for document in documents for sentence in document.sentences],
            [
                number if len(document.sentences) > 1 else -1
                for number, document in enumerate(documents)
                for _ in document.sentences
            ],
            with_probabilities=has_spans,
        )
        all_tags = list(map(self.config.states.__getitem__, decoded.states.tolist()))
        probabilities, steps = decoded.probabilities.tolist(), decoded.steps.tolist()
        tagged, at = [], 0
        for document in documents:
            text, sentences, spans = document.text, [], []
            for sentence in document.sentences:
                tags = all_tags[at : at + len(sentence.words)]
                if has_spans and (chunks := schemes.decode(tags)):
                    tags = schemes.as_bio(tags)
                    scores = [
                        round(probabilities[at + a] * math.prod(steps[at + a + 1 : at + b]), 5)
                        for a, b, _ in chunks
                    ]
                    spans += spans_of(sentence, text, chunks, scores)
                sentences.append(Sentence(sentence.words[:], tags, sentence.place, sentence.line))
                at += len(tags)
            tagged.append(with_words(document, sentences, spans, self._borrowed_cuts(document)))
        return tagged

    def _borrowed_cuts(self, document: Document) -> tuple[int, ...]:
        if not document.forced_cuts:
            return document.borrowed_cuts
        own = {
            start for sentence in self.tokenizer.split(document.text) for start in sentence.starts
        }
        return tuple(cut for cut in document.forced_cuts if cut not in own)


def _count_words(sentence: Sequence[str]) -> int:
    if isinstance(sentence, str):
        raise LettertagError('tag_words takes a list of sentences, like [["Hello", "Oslo"]].')
    return len(sentence)


class _SavedTagger(Tagger):
    """Pickles as its folder and options, so that it can be handed to other processes."""

    def __init__(self, folder: str, threads: int, int8: bool, context: bool, jit: bool) -> None:
        self.model = Model(folder)
        config = self.model.config
        if not context:
            config = replace(config, context_weight=0.0)
        super().__init__(config, self.model.network(int8=int8), threads=threads, jit=jit)
        self._arguments = (str(self.model.folder.resolve()), threads, int8, context, jit)
        if jit:  # Load the compiled loops and grow the buffers now, not during the first call.
            self.model.touch_tables()
            self.tag(Document.from_words([["."] * 32] * 16))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), self._arguments


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    threads: int | None = None,
    int8: bool = True,
    context: bool = True,
    jit: bool = True,
) -> Tagger:
    """Open a model folder.

    Args:
        threads: How many to use on large inputs; all cores by default.
        int8: False runs the BiLSTM in float32.
        context: False tags each sentence without regard to the rest of its document.
        jit: False skips loading the compiled CRF, which suits a process that tags a few words.
    """
    if model is None:
        raise LettertagError(
            "Name a model folder (--model). To make one: lettertag train FILE --output FOLDER"
        )
    return _SavedTagger(os.fspath(model), available_threads(threads), int8, context, jit)
