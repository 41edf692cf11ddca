"""The tagger that users call."""

import os
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate, chain, compress, pairwise, starmap

import numpy as np
import xxhash
from msgspec.structs import replace

from lettertag.compiled import interpreted
from lettertag.cores import available_threads
from lettertag.errors import LettertagError
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.runtime import batching
from lettertag.runtime.catalogue import DEFAULT_MODEL, MULTILINGUAL_CODES, MULTILINGUAL_MODEL
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoding.decoder import Decoder, Network, Sentences
from lettertag.runtime.decoding.nested import NestedReader
from lettertag.runtime.decoding.spans import Labelled, SpanReader
from lettertag.runtime.folder import damaged
from lettertag.runtime.model import Model
from lettertag.runtime.options import Options
from lettertag.runtime.rules.definition import Names, Patterns, Rules, Terms
from lettertag.runtime.rules.matches import NO_MATCHES, Matches
from lettertag.text import schemes
from lettertag.text.accents import composed
from lettertag.text.annotation import TextSpans, WordTags
from lettertag.text.document import Document
from lettertag.text.languages import LanguageWatch
from lettertag.text.markups import Markup
from lettertag.text.shown import Reading
from lettertag.text.spans import Span, in_reading_order
from lettertag.text.tokenizer import Tokenizer

_CHARS_A_WORD = 4  # A low guess, so that a group of raw texts is seldom more than one block.
_TRIAL = "Warmups in Zoëviḷle~\n\n" * 2
_MISSING = {"None", "nan", "np.float64(nan)", "np.float32(nan)", "<NA>", "NaT"}
"""What pandas and NumPy put in an empty cell. Their spellings spare importing pandas."""


class Tagger:
    """Labels text. `load` and `train` give one.

    A document gets the same answer alone, in any batch and from any thread. A tagger can be shared
    by threads, and handed to a pool of processes.
    """

    model: Model
    """The folder behind a tagger that `load` or `train` gave."""

    def __init__(
        self, config: ModelConfig, network: Network, options: Options | None = None
    ) -> None:
        self.config, self.options = config, (options := options or Options())
        self.tokenizer = Tokenizer(config.conventions, options.reading)
        self.decoder = Decoder(config, network)
        self._reader = SpanReader(config, options.min_score)
        self._nested = None
        if config.nesting:
            self._nested = NestedReader(config, config.nesting, options.min_score)
        self._annotation = self._nested.annotation if self._nested else _flat_annotation
        self._needs_scores = config.has_spans and options.min_score > 0
        self._threads, self._is_interpreted = options.threads, not options.jit
        self._matcher = None
        if options.rules.find_spans:
            from lettertag.runtime.rules.matcher import Matcher

            self._matcher = Matcher(options.rules, config, jit=options.jit)
        self.language_watch = LanguageWatch([])

    @property
    def labels(self) -> list[str]:
        """The span labels, or the plain tags, that the model and the rules can give."""
        if not self.config.has_spans:
            return list(self.config.states)
        return sorted({*self._reader.labels, *(self._matcher.labels if self._matcher else ())})

    @cached_property
    def checksum(self) -> str:
        """A string that identifies the model's content and the options that change its answers."""
        usual, own = Options(rules=self.model.rules), replace(self.options, threads=1, jit=True)
        digest = xxhash.xxh3_64_hexdigest(ascii(own).encode())
        return self.model.checksum if own == usual else f"{self.model.checksum}-{digest}"

    @property
    def uses_context(self) -> bool:
        """Whether a word's labels elsewhere in its document count towards its label."""
        return self.config.context_weight > 0

    def tag(self, text: str | Document) -> Document:
        """Tag one text, and give a new document with the model's labels.

        Args:
            text: Raw text, or a document. A document keeps the words that it came with, and its own
                labels play no part.
        """
        return self._tag_documents([_as_document(text)])[0]

    def tag_many(self, texts: Iterable[str | Document]) -> Iterator[Document]:
        """Tag many texts lazily and in order. This is much faster than calling `tag` on each.

        Args:
            texts: Any number of texts or documents, such as a column of a DataFrame. A missing
                value, such as None or NaN, gives an empty document.
        """
        documents = to_tag(texts, "tag_many")
        groups = batching.grouped(
            documents, estimate_words, self.decoder.block_words, self._threads
        )
        return chain.from_iterable(batching.ordered_map(self._tag_documents, groups, self._threads))

    def tag_afresh(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Tag as `tag_many` does, but split raw text anew even if another tagger has split it.

        Args:
            documents: The documents to tag. Words that came with the data are still kept.
        """
        return self.tag_many(
            d if d.presplit else Document(d.text, file=d.file, line=d.line, source=d.source)
            for d in documents
        )

    def tag_words(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """Tag sentences that are split into words already, and give a list of tags for each.

        Span tags are BIO, and give only the outermost of nested spans.

        Args:
            sentences: A list of words for each sentence. Each is tagged with no regard to the
                others.
        """
        groups = batching.grouped(sentences, _count_words, self.decoder.block_words, self._threads)
        return list(
            chain.from_iterable(batching.ordered_map(self._tag_sentences, groups, self._threads))
        )

    def _label(
        self, sentences: Sentences, documents: list[int], with_scores: bool, matches: Matches
    ) -> Labelled:
        if (distinct := composed(sentences.distinct)) is not sentences.distinct:
            sentences = sentences._replace(distinct=distinct)
        if self._nested and with_scores:
            layers = self.decoder.decode_layers(sentences, documents)
            return self._nested.read(layers, sentences.bounds)
        decoded = self.decoder.decode(
            sentences, documents, with_probabilities=with_scores, claims=matches.claims
        )
        return self._reader.read(decoded, sentences.bounds)

    def _tag_lists(
        self, labelled: Labelled, bounds: list[int], matches: Matches = NO_MATCHES
    ) -> list[list[str]]:
        tags = self._reader.tags[labelled.tags[bounds[0] : bounds[-1]]].tolist()
        for first, stop, label in matches.chunks:
            tags[first:stop] = schemes.encode([(0, stop - first, label)], stop - first)
        return [tags[start - bounds[0] : stop - bounds[0]] for start, stop in pairwise(bounds)]

    def _tag_sentences(self, word_lists: list[Sequence[str]]) -> list[list[str]]:
        try:
            with interpreted(self._is_interpreted):
                if self._nested and (self._matcher or self._needs_scores):
                    # Which spans are outermost then depends on all the layers.
                    tagged = self._tag_split([Document.from_words([own]) for own in word_lists])
                    return [document.sentences[0].tags for document in tagged]
                sentences, matches = Sentences.of(word_lists), NO_MATCHES
                if self._matcher:
                    matches = self._matcher.in_words([Document.from_words(word_lists)])
                labelled = self._label(sentences, [], self._needs_scores, matches)
        except (TypeError, AttributeError) as error:
            if all(isinstance(word, str) for words in word_lists for word in words):
                raise
            raise LettertagError("tag_words takes lists of words, each a str.") from error
        return self._tag_lists(labelled, sentences.bounds.tolist(), matches)

    def _tag_documents(self, documents: list[Document]) -> list[Document]:
        self.language_watch.see(documents)
        have_words = [document.has_words for document in documents]
        with interpreted(self._is_interpreted):
            if not any(have_words):
                return self._tag_raw(documents)
            split = iter(self._tag_split(list(compress(documents, have_words))))
            others = [document for document in documents if not document.has_words]
            raw = iter(self._tag_raw(others) if others else ())
        return [next(split if has_words else raw) for has_words in have_words]

    def _tag_raw(self, documents: list[Document]) -> list[Document]:
        texts, files = [d.text for d in documents], [d.file for d in documents]
        layout, distinct, word_ids = self.tokenizer.read(texts, files)
        matches = self._matcher.in_texts(texts, layout) if self._matcher else NO_MATCHES
        sentences = Sentences(distinct, word_ids, np.array(layout.bounds))
        labelled = self._label(sentences, layout.first_words, self.config.has_spans, matches)
        if not self.config.has_spans:
            return [
                document.with_annotation(
                    _plain(self._tag_lists(labelled, layout.bounds_in(number))),
                    partial(layout.sentences, number),
                )
                for number, document in enumerate(documents)
            ]
        starts, ends = layout.places[0].data, layout.places[1].data
        found, tagged = labelled.spans[::-1], []
        for number, document in enumerate(documents):
            at, after = layout.offsets[number], layout.first_words[number + 1]
            text, spans, shown = document.text, [], layout.shown.get(number)
            while found and found[-1][0] < after:
                first, last, label, score = found.pop()
                start, end = starts[first] - at, ends[last] - at
                if shown:
                    start, end = shown.given(start, end)
                spans.append(Span(start, end, text[start:end], label, score))
            annotation = self._annotation(spans, matches.spans.get(number))
            # Few callers ask for the words, so they are found again then rather than kept.
            tagged.append(document.with_annotation(annotation, self.tokenizer.split))
        return tagged

    def _tag_split(self, documents: list[Document]) -> list[Document]:
        sentences = Sentences.of([s.shown_words for d in documents for s in d.words])
        bounds = sentences.bounds.tolist()
        firsts = list(accumulate([len(document.words) for document in documents], initial=0))
        matches = self._matcher.in_words(documents) if self._matcher else NO_MATCHES
        first_words = [bounds[at] for at in firsts]
        labelled = self._label(sentences, first_words, self.config.has_spans, matches)
        if not self.config.has_spans:
            tag_lists = self._tag_lists(labelled, bounds)
            return [
                document.with_annotation(_plain(tag_lists[first:stop]))
                for document, (first, stop) in zip(documents, pairwise(firsts), strict=True)
            ]
        found, tagged, at = labelled.spans[::-1], [], 0
        for number, document in enumerate(documents):
            text, spans = document.text, []
            for sentence in document.words:
                words, after = sentence.words, at + len(sentence.words)
                while found and found[-1][0] < after:
                    first, last, label, score = found.pop()
                    starts = sentence.starts
                    start, end = starts[first - at], starts[last - at] + len(words[last - at])
                    spans.append(Span(start, end, text[start:end], label, score))
                at = after
            tagged.append(
                document.with_annotation(self._annotation(spans, matches.spans.get(number)))
            )
        return tagged


def _flat_annotation(spans: list[Span], matches: list[Span] | None) -> TextSpans:
    spans = in_reading_order(spans + matches) if matches else spans
    return TextSpans(spans, author="model", is_prediction=True)


_plain = partial(WordTags, kind="plain", author="model", is_prediction=True)


def to_tag(texts: Iterable[str | Document], taker: str) -> Iterator[Document]:
    """The documents for what a user gave to the function named `taker`."""
    if isinstance(texts, str | Document):
        raise LettertagError(f"{taker} takes several texts or documents. For one, use tag.")
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        raise LettertagError(
            f"{taker} takes texts, not a {type(texts).__name__}. "
            f'Give one column of a table, as in {taker}(table["text"]).'
        )
    return starmap(_as_item, enumerate(texts))


def _as_document(text: str | Document) -> Document:
    if isinstance(text, Document):
        return text
    if not isinstance(text, str):
        raise LettertagError(
            f"Expected a str or a Document, not {type(text).__name__}. "
            "For lists of words, use tag_words."
        )
    return Document(text)


def estimate_words(document: Document) -> int:
    if document.has_words:
        return sum([len(sentence.words) for sentence in document.words])
    return len(document.text) // _CHARS_A_WORD


def _as_item(number: int, text: str | Document) -> Document:
    """One of many, so a missing value passes as empty, and an error says which it is."""
    if not isinstance(text, str | Document) and repr(text) in _MISSING:
        return Document("")
    try:
        document = _as_document(text)
        if len(document.text) > MAX_DOCUMENT_CHARS and not document.presplit:
            raise LettertagError(f"The text {TOO_LONG}")
    except LettertagError as error:
        raise LettertagError(f"Item {number}, counting from 0: {error}") from error
    return document


def _count_words(sentence: Sequence[str]) -> int:
    if isinstance(sentence, str):
        raise LettertagError('tag_words takes a list of sentences, like [["Hello", "Oslo"]].')
    return len(sentence)


class SavedTagger(Tagger):
    """Pickles as its address, checksum and options, so that it can be handed to other processes."""

    def __init__(self, model: Model, options: Options) -> None:
        self.model = model
        config = model.config if options.context else replace(model.config, context_weight=0.0)
        options = replace(options, rules=options.rules + model.rules)
        try:
            lists = options.rules.lexicon
            network = model.network(int8=options.int8, lexicon=lists, jit=options.jit)
            super().__init__(config, network, options)
            # This also loads every kernel and library that tagging needs, before the first call.
            self.tag(_TRIAL if options.jit else ".")
        except (ValueError, LookupError) as error:
            raise damaged(model.folder, f"its parts do not work together ({error})") from error
        is_default = model.is_built_in and model.folder.name == DEFAULT_MODEL
        others = {MULTILINGUAL_MODEL: list(MULTILINGUAL_CODES)} if is_default else {}
        self.language_watch = LanguageWatch(config.languages, others)

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return _unpickle, (pickle.dumps((self.model, self.options)),)


@lru_cache(maxsize=4)
def _unpickle(arguments: bytes) -> Tagger:
    """A pool sends the tagger with every task, and a worker opens it once."""
    return SavedTagger(*pickle.loads(arguments))


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    threads: int | None = None,
    int8: bool = True,
    context: bool = True,
    min_score: float = 0.0,
    jit: bool = True,
    markup: Markup = "auto",
    wrapped: bool | None = None,
    patterns: Patterns | None = None,
    terms: Terms | None = None,
    match_case: bool = False,
    detect: Names | None = None,
    phone_regions: Names | None = None,
    lexicon: Terms | None = None,
) -> Tagger:
    """Open a model, and give its tagger.

    What the rules `patterns`, `terms` and `detect` find wins over the model. See docs/rules.md.

    Args:
        model: A folder, the name of a built-in model, or `owner/name` on the Hugging Face hub,
            where `owner/name@revision` pins a branch, tag or commit. The default is `en-ner`.
        threads: How many threads to use on large inputs. The default is one for each core.
        int8: False runs the BiLSTM in float32, which is slower.
        context: False tags each sentence without regard to the rest of its document.
        min_score: Spans with a lower score than this are left out, which trades recall for
            precision.
        jit: False runs the compiled loops as Python. The tagger then opens sooner and tags far more
            slowly, which suits a process that tags only a few words.
        markup: `html` reads raw text as a browser shows it, which `auto` does only for .html files.
            `none` leaves even entities such as `&amp;` alone. Offsets always count the text as
            given.
        wrapped: True reads each single line end as a space, and False as the end of a sentence. By
            default this is judged from each text.
        patterns: For each label, a regular expression or a list of them. Each match is a span.
        terms: For each label, a list of words and phrases, or the path of a file with one a line.
            Each mention of one is a span.
        match_case: True finds a term only in its own capital and small letters.
        detect: The detectors to run, of `email`, `url`, `phone`, `ip`, `card` and `iban`.
        phone_regions: The countries whose national phone numbers are found, such as `["US", "GB"]`.
            The default is US.
        lexicon: More entries for the lists that the model was trained with, given as for `terms`.
            See docs/lexicon.md.
    """
    if not 0 <= min_score <= 1:
        raise LettertagError(f"min_score must be from 0 to 1, not {min_score}.")
    options = Options(
        threads=available_threads(threads),
        int8=int8,
        context=context,
        min_score=min_score,
        jit=jit,
        reading=Reading(markup, wrapped),
        rules=Rules.of(
            patterns=patterns,
            terms=terms,
            match_case=match_case,
            detect=detect,
            phone_regions=phone_regions,
            lexicon=lexicon,
        ),
    )
    return SavedTagger(Model(DEFAULT_MODEL if model is None else model), options)
