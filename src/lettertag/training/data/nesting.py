"""Which layers of nested spans a model learns, and what each layer is to tag."""

import logging
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate, combinations, groupby
from operator import itemgetter

from msgspec.structs import replace

from lettertag.errors import LettertagError
from lettertag.runtime.config import MOST_LAYERS, Nesting
from lettertag.text.annotation import TextSpans
from lettertag.text.document import Document
from lettertag.text.layers import in_layers
from lettertag.text.schemes import Chunk
from lettertag.text.spans import Span
from lettertag.training.recipe import Recipe

log = logging.getLogger(__name__)
_FEWEST_SHARE = 0.005
"""With less of the spans, a layer would cost more speed than it could add to F1."""
_SAME_ENDS_SHARE = 0.02
_TELLING_NUMBER = 10
"""A file that lacks nested spans where this many are to be expected was not labelled for them."""


def _nested(document: Document) -> list[Span]:
    return list(a.nested) if isinstance(a := document.annotation, TextSpans) else []


def _same_ends(
    documents: Iterable[Document], known: list[tuple[str, str]]
) -> list[tuple[str, str]]:
    """The pairs of labels that often share their words, in one order for the whole model."""
    labels: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    for document in documents:
        for _, spans in groupby(document.all_spans, lambda span: (span.start, span.end)):
            labels.update(own := [span.label for span in spans])
            pairs.update(combinations(own, 2))
    pairs.update(dict.fromkeys(known, labels.total()))
    inwards: Counter[str] = Counter()
    for (outer, inner), n in pairs.items():
        inwards.update({outer: -n, inner: n})
    ranked = sorted(inwards, key=lambda label: (inwards[label], label))
    return [
        (a, b)
        for a, b in combinations(ranked, 2)
        if pairs[a, b] + pairs[b, a] > _SAME_ENDS_SHARE * min(labels[a], labels[b])
    ]


def choose_nesting(
    documents: list[Document], recipe: Recipe, parent: Nesting | None
) -> Nesting | None:
    """None for a flat model. `parent` is that of a model whose labels are kept."""
    wanted, architecture = recipe.starting.layers, recipe.architecture
    sizes: Counter[int] = Counter()
    for document in documents if any(map(_nested, documents)) else ():
        layers = in_layers((span.start, span.end, span.label) for span in document.all_spans)
        sizes.update(dict(enumerate(map(len, layers))))
    from_here_in = list(accumulate(sizes[depth] for depth in reversed(range(len(sizes)))))[::-1]
    inherited = parent.n_layers if parent else 1
    is_able = architecture.scheme == "bioes" and architecture.forbid_illegal
    if wanted == "auto":
        n_worthwhile = sum(n >= _FEWEST_SHARE * sizes.total() for n in from_here_in)
        n_layers = min(max(n_worthwhile, inherited), MOST_LAYERS) if is_able else 1
    elif wanted > 1 and not is_able:
        raise LettertagError("Nested spans need scheme=bioes and forbid_illegal=true. Set those.")
    else:
        n_layers = min(wanted, max(len(sizes), inherited))
    if n_layers < len(sizes) and wanted == "auto":
        remedy = f"--set layers={min(len(sizes), MOST_LAYERS)} learns them"
        log.warning(
            "Spans that lie %s others: %d. They are not learned, %s.",
            "within" if n_layers == 1 else f"within {n_layers} or more",
            from_here_in[n_layers],
            f"being so few; {remedy}" if is_able else "since this recipe has one layer",
        )
    if n_layers == 1:
        return None
    return Nesting(n_layers, _same_ends(documents, parent.same_ends if parent else []))


def are_flat(documents: list[Document]) -> list[bool]:
    """For each, whether its file was labelled in one layer, and so says nothing of the others."""
    files: defaultdict[str | None, list[Document]] = defaultdict(list)
    for document in documents:
        files[document.file].append(document)
    counts = {
        file: (sum(len(d.spans) for d in own), sum(len(_nested(d)) for d in own))
        for file, own in files.items()
    }
    n_nested, n_outer = (sum(own[at] for own in counts.values() if own[1]) for at in (1, 0))
    flat = {
        file
        for file, (outer, nested) in counts.items()
        if not nested and outer * n_nested >= _TELLING_NUMBER * n_outer
    }
    return [d.file in flat and not (d.annotation and d.annotation.n_layers > 1) for d in documents]


def with_open_insides(documents: list[Document]) -> list[Document]:
    """What the spans of a flat file hold is unknown, and so is not scored."""

    def opened(document: Document, is_flat: bool) -> Document:
        old = document.annotation
        if old is None or not is_flat or not document.spans:
            return document
        unknown = sorted([*document.unknown, *((s.start, s.end) for s in document.spans)])
        new = (
            old
            if isinstance(old, TextSpans)
            else TextSpans.of(document.text, document.marks, like=old)
        )
        return document.with_annotation(replace(new, unknown=unknown))

    return list(map(opened, documents, are_flat(documents)))


def layers_of(chunks: list[Chunk], nesting: Nesting) -> list[list[Chunk]]:
    """What each layer tags: the spans of its depth, and those above it that hold no other.

    Args:
        chunks: All of a sentence's spans, each after any that holds it.
    """
    ordered: list[Chunk] = []
    for _, same in groupby(sorted(chunks, key=lambda c: (c[0], -c[1])), itemgetter(0, 1)):
        own = list(same)
        ordered += sorted(own, key=lambda c: sum((o[2], c[2]) in nesting.same_ends for o in own))
    by_depth = in_layers(ordered)
    layers: list[list[Chunk]] = []
    for depth in range(nesting.n_layers):
        own = by_depth[depth] if depth < len(by_depth) else []
        starts = [start for start, _, _ in own]
        above = layers[-1] if layers else []
        childless = [c for c in above if bisect_left(starts, c[0]) == bisect_left(starts, c[1])]
        layers.append(sorted(own + childless))
    return layers
