"""The usual word encoder, compiled: `nn.WordEncoder` with IntNet, concatenation and a projection.

Each group of channels is padded with zeros to whole registers.
"""

import math
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import kernel, plain
from lettertag.compiled.lanes import (
    LANES,
    Scratch,
    aligned,
    load,
    maximum,
    padded,
    spread,
    store,
    total,
    widened,
)
from lettertag.compiled.matrices import multiply, packed
from lettertag.runtime.config import Architecture

_GROUP_CHARS = 72  # More than any word has. The features of so many stay in the nearest caches.
_EPSILON = np.float32(1e-5)  # PyTorch's, in both kinds of normalisation.


class _Block(NamedTuple):
    norm: Array
    """Each channel's scale, and its shift."""
    bottleneck: Array
    """With the normalisation that follows it folded in."""
    convolution: Array


class _Weights(NamedTuple):
    first: Array
    """What each character adds to the first convolution, at each tap in turn."""
    n_taps: int
    blocks: tuple[_Block, ...]
    from_chars: Array
    from_vectors: Array
    """The two parts of the projection."""
    norm: Array
    """Each output's scale, its shift, and 1 unless it is padding."""
    width: np.float32


class _Work(NamedTuple):
    features: Array
    """A row for each character of a group of words, as in the next three."""
    normed: Array
    product: Array
    windows: Array
    pooled: Array
    """A row for each word, as in the next."""
    projected: Array


def _convolve_first(taps: Array, n_taps: int, ids: Array, bounds: Array, features: Array) -> None:
    n_ids, left = len(taps) // n_taps, (n_taps - 1) // 2
    for word in range(len(bounds) - 1):
        start, end = bounds[word], bounds[word + 1]
        for char in range(start, end):
            for at in range(0, taps.shape[1], LANES):
                sums = spread(np.float32(0))
                for other in range(max(char - left, start), min(char - left + n_taps, end)):
                    sums = sums + load(taps, (other - char + left) * n_ids + ids[other], at)
                store(features, char - bounds[0], at, maximum(sums, 0.0))


def _add_block(block: _Block, n_taps: int, bounds: Array, work: _Work) -> None:
    norm, bottleneck, convolution = block
    features, normed, product, windows, _, _ = work
    n_chars, in_width, narrow = bounds[-1] - bounds[0], norm.shape[1], len(bottleneck)
    for char in range(n_chars):
        for at in range(0, in_width, LANES):
            scaled = load(features, char, at) * load(norm, 0, at) + load(norm, 1, at)
            store(normed, char, at, maximum(scaled, 0.0))
    multiply(normed, n_chars, bottleneck, product)
    for word in range(len(bounds) - 1):
        start, end = bounds[word] - bounds[0], bounds[word + 1] - bounds[0]
        for char in range(start, end):
            for tap in range(n_taps):
                other = char + tap - (n_taps - 1) // 2
                for at in range(narrow):
                    seen = spread(np.float32(0))
                    if start <= other < end:
                        seen = maximum(load(product, other, at * LANES), 0.0)
                    store(windows, char, (tap * narrow + at) * LANES, seen)
    multiply(windows, n_chars, convolution, product)
    for char in range(n_chars):
        for at in range(0, LANES * len(convolution), LANES):
            store(features, char, in_width + at, load(product, char, at))


def _normalise(norm: Array, width: np.float32, projected: Array, encoded: Array) -> None:
    """Add the projection's other part to `encoded`, and apply layer normalisation."""
    for word in range(len(encoded)):
        sums = squares = spread(np.float32(0))
        for at in range(0, encoded.shape[1], LANES):
            store(encoded, word, at, load(encoded, word, at) + load(projected, word, at))
            sums = sums + load(encoded, word, at)
        mean = total(sums) / width
        for at in range(0, encoded.shape[1], LANES):
            centred = (load(encoded, word, at) - mean) * load(norm, 2, at)
            squares = squares + centred * centred
        deviation = np.float32(math.sqrt(total(squares) / width + _EPSILON))
        for at in range(0, encoded.shape[1], LANES):
            scaled = (load(encoded, word, at) - mean) / deviation * load(norm, 0, at)
            store(encoded, word, at, scaled + load(norm, 1, at))


@kernel
def _encode(
    weights: _Weights, ids: Array, bounds: Array, vectors: Array, work: _Work, encoded: Array
) -> None:
    taps, n_taps, blocks, from_chars, from_vectors, norm, width = weights
    features, _, _, _, pooled, projected = work
    first = 0
    while first < len(encoded):
        stop = first + 1
        while stop < len(encoded) and bounds[stop + 1] - bounds[first] <= _GROUP_CHARS:
            stop += 1
        group = bounds[first : stop + 1]
        _convolve_first(taps, n_taps, ids, group, features)
        for block in blocks:
            _add_block(block, n_taps, group, work)
        for word in range(first, stop):
            for at in range(0, features.shape[1], LANES):
                tops = spread(np.float32(-np.inf))
                for char in range(bounds[word], bounds[word + 1]):
                    tops = maximum(tops, load(features, char - bounds[first], at))
                store(pooled, word, at, tops)
        first = stop
    multiply(pooled, len(encoded), from_chars, projected)
    multiply(vectors, len(encoded), from_vectors, encoded)
    _normalise(norm, width, projected, encoded)


def _numbers(tensors: dict[str, Array], pattern: str) -> list[int]:
    return list(takewhile(lambda number: pattern.format(number) in tensors, count()))


def _side_by_side(tensors: dict[str, Array], name: str) -> Array:
    """A `CharConv`'s kernels as one. Shape (out_width, n_taps, in_width)."""
    kernels = [tensors[f"{name}.kernels.{n}"] for n in _numbers(tensors, name + ".kernels.{}")]
    widest = max(one.shape[1] for one in kernels)
    margins = [
        ((widest - 1) // 2 - (k.shape[1] - 1) // 2, widest // 2 - k.shape[1] // 2) for k in kernels
    ]
    return np.vstack(
        [np.pad(k, [(0, 0), m, (0, 0)]) for k, m in zip(kernels, margins, strict=True)]
    )


def _batch_norm(tensors: dict[str, Array], name: str) -> Array:
    scale = tensors[f"{name}.weight"] / np.sqrt(tensors[f"{name}.running_var"] + _EPSILON)
    return np.stack([scale, tensors[f"{name}.bias"] - tensors[f"{name}.running_mean"] * scale])


def _in_groups(columns: Array, widths: list[int]) -> Array:
    """With each group of columns padded."""
    if columns.shape[1] != sum(widths):
        raise ValueError("the layers of the word encoder differ in width")
    return widened(np.hstack(list(map(widened, np.hsplit(columns, np.cumsum(widths)[:-1])))))


class CompiledIntNet:
    """Takes the tensors of the word encoder, and the sizes of its two inputs."""

    @staticmethod
    def fits(architecture: Architecture) -> bool:
        return (
            architecture.encoder in ("intnet5", "intnet9")
            and architecture.encoder_options.get("n_blocks") != 0
            and architecture.combiner == "concat"
            and not architecture.project_chars
            and architecture.projection_width > 0
        )

    def __init__(self, tensors: dict[str, Array], n_ids: int, vector_width: int) -> None:
        first = _side_by_side(tensors, "char_encoder.first")
        n_taps, widths, blocks = first.shape[1], [len(first)], []
        by_tap = np.einsum("ci,oti->tco", tensors["char_embedding.weight"], first, dtype=float)
        by_tap[(n_taps - 1) // 2] += tensors["char_encoder.first.bias"]
        for number in _numbers(tensors, "char_encoder.bottlenecks.{}.2.weight"):
            entry, unit = f"char_encoder.bottlenecks.{number}", f"char_encoder.units.{number}"
            scale, shift = _batch_norm(tensors, f"{unit}.norm")
            bottleneck = _in_groups(tensors[f"{entry}.2.weight"] * scale[:, None], widths)
            taps = _side_by_side(tensors, f"{unit}.conv")
            taps = _in_groups(taps.reshape(len(taps), -1), [len(shift)] * n_taps)
            norm = _in_groups(_batch_norm(tensors, f"{entry}.0"), widths)
            convolution = packed(taps, tensors[f"{unit}.conv.bias"])
            blocks.append(_Block(norm, packed(bottleneck, shift), convolution))
            widths.append(len(taps))
        from_vectors, from_chars = np.hsplit(tensors["projection.1.weight"], [vector_width])
        bias = tensors["projection.1.bias"]
        last = [tensors["projection.2.weight"], tensors["projection.2.bias"], np.ones(len(bias))]
        self.width = len(bias)
        weights = _Weights(
            widened(by_tap.reshape(n_taps * n_ids, len(first))),
            n_taps,
            tuple(blocks),
            packed(_in_groups(from_chars, widths), bias),
            packed(from_vectors, np.zeros(len(bias))),
            widened(np.stack(last)),
            np.float32(len(bias)),
        )
        self._weights = plain(weights)
        n_features = sum(map(padded, widths))
        narrow = LANES * max(len(block.bottleneck) for block in blocks)
        product = max(narrow, *map(padded, widths))
        by_char = [
            (_GROUP_CHARS, size) for size in (n_features, n_features, product, n_taps * narrow)
        ]
        by_word = n_features, padded(self.width)

        def work(n_words: int) -> _Work:
            shapes = by_char + [(n_words, size) for size in by_word]
            return plain(_Work(*(aligned(shape, np.float32) for shape in shapes)))

        self._room = Scratch(work)

    def __call__(self, ids: Array, bounds: Array, vectors: Array) -> Array:
        """Takes the words' characters end to end, where each word starts, and their vectors."""
        encoded = np.empty((len(vectors), padded(self.width)), np.float32)
        work = self._room.at_least(len(vectors))
        _encode(self._weights, ids, bounds, vectors, work, encoded)
        return encoded[:, : self.width]
