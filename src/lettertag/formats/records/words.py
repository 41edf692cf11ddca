"""Records with a list of words and a list of tags, as Hugging Face's datasets have them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from lettertag.errors import LettertagError
from lettertag.formats import losses, names
from lettertag.formats.layers import count_layers, layer_names, layers_beside, tag_columns
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import Record, records_of
from lettertag.formats.records.fields import Fields, carried, json_lines, merged, other_fields
from lettertag.formats.records.shapes import are_tagged_words, are_texts, is_flat
from lettertag.formats.records.spaced import spaced_tags
from lettertag.formats.records.tools.base import LabelNames, checked_keys, more_keys
from lettertag.formats.records.unread import UnreadFields, are_span_tags
from lettertag.formats.source import Source
from lettertag.formats.split_words import Found, documents_from
from lettertag.text.annotation import Author
from lettertag.text.document import Document
from lettertag.text.schemes import UNKNOWN, parse_tag
from lettertag.text.sentence import Sentence

_CONTENT = names.WORDS + names.TEXTS
_IGNORED = (-100, -1)
"""What transformers and datasets give a word that has no tag."""
_MODELS_OWN = ("[CLS]", "[SEP]", "[PAD]", "<s>", "</s>", "<pad>")


def words_key(source: Source, fields: Fields) -> str | None:
    """The field with a list of words, of sentences of words, or of words with their tags."""
    for key in names.find_keys(fields, source.options.content_column, _CONTENT):
        if isinstance(value := fields[key], list):
            if is_flat(value):
                if names.find_key([key], names.WORDS) or not are_texts(value):
                    return key
            elif are_tagged_words(value) or all(map(is_flat, value)):
                return key
    return None


def _part(words: list[Any], choice: str | int | None, usual: tuple[str, ...]) -> list[Any]:
    """One field of each of the words, which are objects."""
    key = next(iter(names.find_keys(words[0], choice, usual)), None)
    return [word.get(key) if isinstance(word, dict) else None for word in words]


def sentences_in(value: list[Any]) -> list[list[str]]:
    if value and isinstance(value[0], dict):
        value = _part(value, None, _CONTENT)
    sentences = value if value and isinstance(value[0], list) else [value]
    return [list(map(str, sentence)) for sentence in sentences]


def tags_key(source: Source, record: Record, words: str) -> str | None:
    """A list with a usual name, or else one of span tags. Parts of speech come last."""
    fields, choice = record.fields, source.options.tag_column
    if are_tagged_words(fields[words]) and (choice is None or choice not in fields):
        return words
    found = checked_keys(source, record, fields, choice, names.TAGS)
    if choice is not None:
        return found[0]
    usual = next((key for key in found if _are_tags(fields[key], len(fields[words]))), None)
    if usual and not names.find_key([usual], names.SYNTAX):
        return usual
    others = (key for key in fields if key not in found and key != words)
    return next((k for k in others if is_flat(fields[k]) and are_span_tags(fields[k])), usual)


def _are_tags(value: Any, n_words: int) -> bool:
    if isinstance(value, str):
        return len(tags := spaced_tags(value)) == n_words and all(map(parse_tag, tags))
    return isinstance(value, list) and not (value and isinstance(value[0], list | dict))


class WordRecords:
    def __init__(self, source: Source, label_names: LabelNames, sample: list[Record]) -> None:
        self._source, self._label_names = source, label_names
        self._unread = UnreadFields(source)
        self._keys: tuple[str, ...] = ()
        """The words' and the tags', in the latest record that had both."""
        self._fields: tuple[str, ...] = ()
        self._beside: list[str] = []
        """The fields of the further layers, where we wrote any."""
        if (words := words_key(source, (last := sample[-1]).fields)) and not last.problem:
            self._remember(last, words, tags_key(source, last, words))

    def _remember(self, record: Record, words: str, tags: str | None) -> None:
        if tags is not None:
            self._keys, self._fields = (words, tags), tuple(record.fields)

    def read(self, records: Iterable[Record]) -> Iterator[Document]:
        author: Author = "model" if self._keys[1:] == (names.PREDICTED,) else "person"
        found = self._found(records)
        options = self._source.options
        if options.tag_column is None and self._keys:
            self._beside = layers_beside(self._keys[1], self._fields)
        more = self._more_tags if options.more_tag_columns or self._beside else None
        return documents_from(
            self._source, found, list, one_word_a_line=False, author=author, more_tags=more
        )

    def _more_tags(self, record: Record) -> list[list[str]]:
        fields, words_at = record.fields, record.content_keys[0]
        given = fields[words_at]
        words = sentences_in(given)[0]
        if record.content_keys[1:2] == (words_at,):
            keys = more_keys(self._source, record, given[0])
            layers = [(words_at, _part(given, key, ())) for key in keys]
        else:
            keys = self._beside or more_keys(self._source, record, fields)
            layers = [(key, spaced_tags(fields.get(key))) for key in keys]
            record.content_keys = tuple(dict.fromkeys([*record.content_keys, *keys]))
        return [
            self._tagged(words, tags, key, record.line).tags if tags else [] for key, tags in layers
        ]

    def _found(self, records: Iterable[Record]) -> Iterator[Found]:
        source = self._source
        previous: object = None
        for record in records:
            sentence, record.has_words = Sentence([], [], line=record.line), True
            try:
                sentence = sentence if record.problem else self._sentence(record)
            except LettertagError as error:
                if not source.options.mark_bad:
                    raise
                record.problem = str(error)
            if not (sentence.words or source.options.ignore_labels):
                source.note("records skipped, having no words", record.line)
                continue
            key = None if record.problem else names.find_key(record.fields, names.DOCUMENT_IDS)
            document_id = record.fields[key] if key else object()
            yield sentence, document_id != previous, record
            previous = document_id

    def _content_keys(self, record: Record) -> tuple[str, ...]:
        fields = record.fields
        if tuple(fields) == self._fields and all(
            isinstance(fields[key], list) for key in self._keys
        ):
            return self._keys
        if (words := words_key(self._source, fields)) is None:
            problem = "expected a list of words in `tokens`, or --word-column."
            raise self._source.error(record.line, problem)
        self._remember(record, words, tags := tags_key(self._source, record, words))
        return (words,) if tags is None else (words, tags)

    def _sentence(self, record: Record) -> Sentence:
        source, fields, line = self._source, record.fields, record.line
        words_at, *tags_at = record.content_keys = self._content_keys(record)
        words: Any = fields[words_at]
        tags: Any = spaced_tags(fields[tags_at[0]]) if tags_at else None
        if are_tagged_words(words):
            if tags is words:
                checked_keys(source, record, words[0], source.options.tag_column, ())
                tags = _part(words, source.options.tag_column, names.TAGS)
            words = _part(words, None, _CONTENT)
        if not is_flat(words):
            raise source.error(line, f"expected a list of words in {words_at!r}. Mend it.")
        words = list(map(str, words))
        if source.options.ignore_labels:
            return Sentence(words, [], line=line)
        record.content_keys += (*self._beside,)
        if tags_at != [names.PREDICTED]:
            self._unread.note(record, "", is_labelled=tags is not None, has_spans=bool(tags))
        if tags in (None, []):
            if tags_at and words:
                source.note("sentences that nobody has labelled", line)
            return Sentence(words, [], line=line)
        return self._tagged(words, tags, tags_at[0], line)

    def _tagged(self, words: list[str], tags: Any, key: str, line: int | None) -> Sentence:
        source = self._source
        if not isinstance(tags, list):
            raise source.error(line, f"expected a list of tags in {key!r}. Mend it.")
        if len(tags) != len(words):
            raise source.error(
                line, f"there are {len(words)} words but {len(tags)} tags. Give one tag a word."
            )
        known = source.options.labels or self._label_names.get(key, ())
        if (kinds := set(map(type, tags))) <= {str}:
            return Sentence(words, list(tags), line=line)
        if kinds == {int} and min(tags) >= 0 and max(tags) < len(known):
            return Sentence(words, [known[tag] for tag in tags], line=line)
        return self._with_gaps(words, tags, known, line)

    def _with_gaps(
        self, words: list[str], tags: list[Any], known: Sequence[str], line: int | None
    ) -> Sentence:
        """A transformer's own tokens are no words, and its pieces are joined again."""
        sentence = Sentence([], [], line=line)
        for word, tag in zip(words, tags, strict=True):
            if tag in _IGNORED and word.startswith("##") and sentence.words:
                sentence.words[-1] += word[2:]
            elif not (tag in _IGNORED and word in _MODELS_OWN):
                sentence.words.append(word)
                sentence.tags.append(self._name(tag, known, line))
        if UNKNOWN in sentence.tags:
            self._source.note("sentences in which some or all words have no tag", line)
        if set(sentence.tags) == {UNKNOWN}:
            sentence.tags = []
        return sentence

    def _name(self, tag: Any, known: Sequence[str], line: int | None) -> str:
        if isinstance(tag, str):
            return tag
        if tag is None or tag in _IGNORED:
            return UNKNOWN
        if not isinstance(tag, int):
            raise self._source.error(line, "expected tags that are strings or integers. Mend it.")
        if not 0 <= tag < len(known):
            raise self._source.error(
                line,
                f"the integer tag {tag} has no name. "
                "Name all tags in order, as in --labels O,B-PER,I-PER.",
            )
        return known[tag]


def token_records(document: Document, options: WriteOptions, number: int) -> Iterator[Fields]:
    """One record a sentence. `number` tells a document of several from its neighbours."""
    losses.note_word_format_losses(document, options)
    records = records_of(document.source)
    if len(records) == len(document.sentences):
        others = [carried(record, document, options) for record in records]
    else:
        others = [other_fields(document, options)] * len(document.sentences)
    layers = tag_columns(document, options, count_layers([document], options))
    for sentence, fields, columns in zip(document.sentences, others, layers, strict=True):
        ours: Fields = {"tokens": sentence.shown_words}
        if columns:
            key = names.PREDICTED if losses.is_prediction(document) and records else "tags"
            ours |= zip(layer_names(key, len(columns)), columns, strict=True)
        if len(document.sentences) > 1 and len(records) < 2:
            ours["document_id"] = number
        yield merged(fields, ours)


def write_tokens(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
    numbers = count(1)
    return json_lines(documents, options, lambda d, o: token_records(d, o, next(numbers)))
