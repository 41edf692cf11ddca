"""Nested spans in the formats that have a tag for each word: a further column for each layer."""

from collections.abc import Collection, Container, Iterable
from itertools import chain, count, islice, takewhile

from lettertag.errors import LettertagError
from lettertag.formats import names
from lettertag.formats.options import WriteOptions
from lettertag.text import schemes
from lettertag.text.document import Document
from lettertag.text.layers import Inside, in_layers, insides
from lettertag.text.spans import SetAside

Columns = list[list[str]]
"""A sentence's tags in each layer, or nothing if it has no labels."""
_LEFT_OUT = "spans left out, since one tag a word cannot hold them"


def _further_names(name: str) -> Iterable[str]:
    return (f"{name}_layer_{number}" for number in count(2))


def layer_names(name: str, n_layers: int) -> list[str]:
    """Those of the columns or fields that we write."""
    return [name, *islice(_further_names(name), n_layers - 1)]


def layers_beside(name: str, known: Container[str]) -> list[str]:
    """The further layers that we wrote beside a column, which are read with it."""
    return list(takewhile(known.__contains__, _further_names(name)))


def left_behind(added: Collection[str], given: Collection[str]) -> list[str]:
    """The given fields that go with labels that ours replace, and would pass for a part of ours."""
    if names.PREDICTED in added:
        beside = layers_beside(names.PREDICTED, given)
    else:
        beside = [*names.BESIDE_SPANS] if "spans" in added and "spans" in given else []
    return [name for name in beside if name in given and name not in added]


def count_layers(documents: Iterable[Document], options: WriteOptions) -> int:
    """As many as were asked for, or else as the documents' model or file has."""
    annotations = [*filter(None, (document.annotation for document in documents))]
    if (options.layers or 1) > 1 and any(annotation.kind == "plain" for annotation in annotations):
        raise LettertagError("Plain tags have no layers. Leave out --layers.")
    return options.layers or max((annotation.n_layers for annotation in annotations), default=1)


def tag_columns(document: Document, options: WriteOptions, n_layers: int) -> list[Columns]:
    """For each sentence. The spans that find no room are noted."""
    found, unfit = insides(document, with_set_aside=True)
    for item in unfit:
        reason = item.reason if isinstance(item, SetAside) else "is no run of words"
        line = isinstance(item, SetAside) and item.line
        detail = f"{item.label} {item.text!r} {reason}"
        options.notes.add(_LEFT_OUT, document.file, line or document.line, detail)
    scheme, result = options.scheme, []
    is_respelt = scheme != "BIO" and document.kind == "spans"
    for number, sentence in enumerate(document.sentences):
        tags = sentence.tags
        columns = [schemes.respell(tags, scheme) if is_respelt else tags] if tags else []
        if schemes.UNKNOWN in (written := sentence.written_tags or ()):
            columns = [schemes.respell_openly(written, scheme)]
        result.append(columns)
        if not tags or (n_layers == 1 and number not in found):
            continue
        inside = found.get(number) or Inside([], [])
        layers = in_layers([*schemes.decode(tags), *inside.chunks])
        blank = [tag if tag == schemes.UNKNOWN else schemes.OUTSIDE for tag in tags]
        for at in inside.unknown:
            blank[at] = schemes.UNKNOWN
        for depth in range(1, n_layers):
            spelt = schemes.encode(chain(*layers[depth : depth + 1]), len(tags), scheme)
            pairs = zip(spelt, blank, strict=True)
            columns.append([other if tag == schemes.OUTSIDE else tag for tag, other in pairs])
        for first, stop, label in chain(*layers[n_layers:]):
            quote = " ".join(sentence.words[first:stop])
            detail = f"{label} {quote!r} overlaps another span; --layers {len(layers)} makes room"
            options.notes.add(_LEFT_OUT, document.file, sentence.line or document.line, detail)
    return result


def tag_columns_as_read(document: Document, options: WriteOptions, n_layers: int) -> list[Columns]:
    """For each sentence as its file has it, though a changed span may cut or join them."""
    if [len(s.words) for s in document.sentences] != [len(s.words) for s in document.words]:
        problem = "a span cuts a word or joins sentences, which this file cannot hold. Use jsonl."
        raise LettertagError.at(document.file or "A document", document.line, problem)
    return tag_columns(document, options, n_layers)
