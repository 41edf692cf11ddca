"""The tagger that users call."""

import os
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise

from msgspec.structs import replace

from lettertag.cores import available_threads
from lettertag.errors import LettertagError
from lettertag.runtime import batching
from lettertag.runtime.answers import AnswerReader
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoder import Decoder, Network
from lettertag.runtime.folder import damaged
from lettertag.runtime.model import DEFAULT_MODEL, Model
from lettertag.text import schemes
from lettertag.text.annotation import Annotation, TextSpans, WordTags
from lettertag.text.document import Document
from lettertag.text.spans import Span
from lettertag.text.tokenizer import Tokenizer

_MISSING = {"None", "nan", "np.float64(nan)", "np.float32(nan)", "<NA>", "NaT"}


class Tagger:
    """Labels text. A document gets the same answer alone, in any batch and from any thread."""

    model: Model
    """The folder behind a tagger that `load` or `train` gave."""

    def __init__(
        self,
        config: ModelConfig,
        network: Network,
        *,
        threads: int = 1,
        min_score: float = 0.0,
        jit: bool = True,
    ) -> None:
        self.config = config
        self.tokenizer = Tokenizer(config.conventions)
        self._decoder = Decoder(config, network, jit=jit)
        self._reader = AnswerReader(config, min_score)
        self._threads, self._needs_scores = threads, config.has_spans and min_score > 0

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
        """Tag raw text, or a document. It keeps words that it came with, and loses its labels."""
        return self._tag_documents([self._as_document(text)])[0]

    def tag_many(self, texts: Iterable[str | Document]) -> Iterator[Document]:
        """Tag texts or documents lazily and in order. Much faster than calling `tag` on each.

        A missing value, such as None or NaN, gives an empty document.
        """
        if isinstance(texts, str | Document):
            raise LettertagError("tag_many takes several texts or documents. For one, use tag.")
        if isinstance(texts, Mapping) or hasattr(texts, "columns"):
            raise LettertagError(
                f"tag_many takes texts, not a {type(texts).__name__}. "
                'Give one column of a table, as in tag_many(table["text"]).'
            )
        groups = batching.grouped(
            (self._as_document("" if _is_missing(text) else text) for text in texts),
            lambda document: sum([len(sentence.words) for sentence in document.words]),
            self._decoder.block_words,
        )
        return chain.from_iterable(batching.ordered_map(self._tag_documents, groups, self._threads))

    def tag_afresh(self, documents: Iterable[Document]) -> Iterator[Document]:
        """As `tag_many`, but raw text is split anew even if another tagger has found its words."""
        return self.tag_many(d.with_annotation(None, self.tokenizer.split) for d in documents)

    def tag_words(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """One list of tags for each list of words. Each sentence is a document of its own."""
        groups = batching.grouped(sentences, _count_words, self._decoder.block_words)
        return list(
            chain.from_iterable(batching.ordered_map(self._tag_sentences, groups, self._threads))
        )

    def _as_document(self, text: str | Document) -> Document:
        if isinstance(text, Document):
            return text if text.has_words else text.with_annotation(None, self.tokenizer.split)
        if not isinstance(text, str):
            raise LettertagError(
                f"Expected a str or a Document, not {type(text).__name__}. "
                "For lists of words, use tag_words."
            )
        return Document(text).with_annotation(None, self.tokenizer.split)

    def _tag_sentences(self, sentences: list[Sequence[str]]) -> list[list[str]]:
        try:
            decoded = self._decoder.decode(sentences, with_probabilities=self._needs_scores)
        except (TypeError, AttributeError) as error:
            if all(isinstance(word, str) for words in sentences for word in words):
                raise
            raise LettertagError("tag_words takes lists of words, each a str.") from error
        bounds = list(accumulate(map(len, sentences), initial=0))
        tags = self._reader.read(decoded, bounds).tags
        return [tags[start:stop] for start, stop in pairwise(bounds)]

    def _tag_documents(self, documents: list[Document]) -> list[Document]:
        word_lists = [sentence.words for document in documents for sentence in document.words]
        decoded = self._decoder.decode(
            word_lists,
            [
                number if len(document.words) > 1 else -1
                for number, document in enumerate(documents)
                for _ in document.words
            ],
            with_probabilities=self.config.has_spans,
        )
        tags, found = self._reader.read(decoded, list(accumulate(map(len, word_lists), initial=0)))
        found.reverse()
        tagged, at = [], 0
        for document in documents:
            text, spans, tag_lists = document.text, [], []
            for sentence in document.words:
                words, after = sentence.words, at + len(sentence.words)
                while found and found[-1][0] < after:
                    first, stop, label, score = found.pop()
                    starts, last = sentence.starts, stop - at - 1
                    start, end = starts[first - at], starts[last] + len(words[last])
                    spans.append(Span(start, end, text[start:end], label, score))
                tag_lists.append(tags[at:after])
                at = after
            annotation: Annotation
            if self.config.has_spans:
                annotation = TextSpans(spans, author="model", is_prediction=True)
            else:
                annotation = WordTags(tag_lists, kind="plain", author="model", is_prediction=True)
            tagged.append(document.with_annotation(annotation))
        return tagged


def _is_missing(value: object) -> bool:
    """None, or what pandas puts in an empty cell: NaN, NA or NaT."""
    return not isinstance(value, str | Document) and repr(value) in _MISSING


def _count_words(sentence: Sequence[str]) -> int:
    if isinstance(sentence, str):
        raise LettertagError('tag_words takes a list of sentences, like [["Hello", "Oslo"]].')
    return len(sentence)


class _SavedTagger(Tagger):
    """Pickles as its address, checksum and options, so that it can be handed to other processes."""

    def __init__(
        self, model: Model, threads: int, int8: bool, context: bool, min_score: float, jit: bool
    ) -> None:
        self.model = model
        config = model.config if context else replace(model.config, context_weight=0.0)
        network = model.network(int8=int8)
        super().__init__(config, network, threads=threads, min_score=min_score, jit=jit)
        self._arguments = (model, threads, int8, context, min_score, jit)
        # This also loads the compiled loops and grows the buffers before the first call.
        trial = [["."] * 31 + ["Warm~up"]] * 16 if jit else [["."]]
        try:
            self.tag(Document.from_words(trial))
        except Exception as error:  # Parts that do not fit each other can fail in any way.
            raise damaged(model.folder, f"its parts do not work together ({error})") from error

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return _unpickle, (pickle.dumps(self._arguments),)


@lru_cache(maxsize=4)
def _unpickle(arguments: bytes) -> Tagger:
    """A pool sends the tagger with every task, and a worker opens it once."""
    return _SavedTagger(*pickle.loads(arguments))


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    threads: int | None = None,
    int8: bool = True,
    context: bool = True,
    min_score: float = 0.0,
    jit: bool = True,
) -> Tagger:
    """Open a model.

    Args:
        model: A folder, `owner/name` or `owner/name@revision` on the Hugging Face hub, or one of
            the built-in models: `en-ner`, the default, and `en-pos`.
        threads: How many to use on large inputs; all cores by default.
        int8: False runs the BiLSTM in float32.
        context: False tags each sentence without regard to the rest of its document.
        min_score: Leave out spans with a lower score, trading recall for precision.
        jit: False skips loading the compiled CRF, which suits a process that tags a few words.
    """
    if not 0 <= min_score <= 1:
        raise LettertagError(f"min_score must be from 0 to 1, not {min_score}.")
    opened = Model(DEFAULT_MODEL if model is None else model)
    return _SavedTagger(opened, available_threads(threads), int8, context, min_score, jit)
