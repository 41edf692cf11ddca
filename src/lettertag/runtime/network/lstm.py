"""The context encoder in int8: a compiled BiLSTM, and the layer that scores its states.

All scales are fixed when the model is saved, so a sentence's scores do not depend on its batch.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import kernel, plain
from lettertag.compiled.lanes import (
    LANES,
    Lanes,
    Scratch,
    aligned,
    load,
    maximum,
    minimum,
    padded,
    prefetch,
    spread,
    store,
)
from lettertag.compiled.matrices import ZERO, Quantised, multiply
from lettertag.runtime.batching import runs
from lettertag.runtime.config import Architecture

_SLOTS = 24
"""How many sentences are read side by side."""
_STRETCH_WORDS = 16_384
"""So many words share the products of their inputs, which should stay in the processor's cache."""
_STATE_STEPS = 127


@dataclass(frozen=True)
class Direction:
    """Both layers give the gates in PyTorch's order: i, f, c, o."""

    inputs: Quantised
    recurrent: Quantised


@dataclass(frozen=True)
class LstmWeights:
    """Its layers read whole numbers: a word's codes, and states in steps of 1/127."""

    ahead: Direction
    back: Direction
    output: Quantised
    """Reads both directions' states, each padded to whole registers."""
    output_rest: Quantised
    """What rounding took from `output`, which would otherwise cause most of the error."""

    @staticmethod
    def fits(architecture: Architecture) -> bool:
        """Only the papers' recipes have these parts, and they run in float32."""
        return not (
            architecture.peepholes or architecture.narrow_width or architecture.sentence_edges
        )

    @classmethod
    def of(cls, weights: dict[str, Array], word_step: float) -> LstmWeights:
        """From the tensors of `nn.ContextEncoder`, and the size of a step in a word's codes."""
        directions = [
            Direction(
                Quantised.of(weight * word_step, bias),
                Quantised.of(recurrent / _STATE_STEPS, np.zeros_like(bias)),
            )
            for weight, recurrent, bias in zip(
                weights["lstm.weight"], weights["lstm.recurrent"], weights["lstm.bias"], strict=True
            )
        ]
        halves = np.stack(np.hsplit(weights["output.0.weight"] / _STATE_STEPS, 2), axis=1)
        halves = np.pad(halves, [(0, 0), (0, 0), (0, -halves.shape[2] % LANES)])
        exact, bias = halves.reshape(len(halves), -1), weights["output.0.bias"]
        output = Quantised.of(exact, bias)
        rest = Quantised.of(exact - output.scales[:, None] * output.codes, np.zeros_like(bias))
        return cls(directions[0], directions[1], output, rest)


def _by_register(layer: Quantised) -> Array:
    """Packed so that the four gates of 16 units are neighbours. Those with a sigmoid are halved."""

    def arranged(array: Array) -> Array:
        gates = array.reshape(4, len(array) // 4, -1)
        gates = np.pad(gates, [(0, 0), (0, -gates.shape[1] % LANES), (0, 0)])
        by_register = gates.reshape(4, -1, LANES, gates.shape[2]).swapaxes(0, 1)
        return by_register.reshape(-1, *array.shape[1:])

    halving = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), len(layer.bias) // 4)
    parts = layer.codes, layer.scales * halving, layer.bias * halving
    return Quantised(*map(arranged, parts)).packed()


def _tanh(x: Lanes) -> Lanes:
    """A rational function that is never more than 0.0002 off."""
    x = minimum(maximum(x, -4.8), 4.8)
    square = x * x
    above = (square * 0.05255562 + 7.975201) * square + 77.87909
    below = (square + 33.90345) * square + 77.89089
    return x * above / below  # type: ignore[no-any-return]


class _Work(NamedTuple):
    inputs: Array
    """The codes of each distinct word of a stretch."""
    projected: Array
    """What each of those adds to the gates."""
    hidden: Array
    """Both directions' states at each word of the stretch."""
    states: Array
    """A row for each slot, as in the next four."""
    cells: Array
    gates: Array
    corrections: Array
    places: Array
    """The slot's word, and the one at which its sentence is over."""
    rows: Array
    """Each word's row in `projected`."""

    @classmethod
    def of(cls, in_width: int, width: int, n_columns: int, n_words: int) -> _Work:
        work = cls(
            inputs=aligned((n_words, in_width), np.uint8),
            projected=aligned((n_words, 4 * width), np.float32),
            hidden=aligned((n_words, 2 * width), np.uint8),
            states=aligned((_SLOTS, width), np.uint8),
            cells=aligned((_SLOTS, width), np.float32),
            gates=aligned((_SLOTS, 4 * width), np.float32),
            corrections=aligned((_SLOTS, n_columns), np.float32),
            places=np.empty((_SLOTS, 2), np.int64),
            rows=np.empty(n_words, np.int32),
        )
        return plain(work)


def _recur(matrix: Array, bounds: Array, direction: int, work: _Work) -> None:
    """Read a stretch of sentences one way. A finished sentence's slot takes the next one."""
    _, projected, hidden, states, cells, gates, _, places, rows = work
    width, zeros = cells.shape[1], spread(np.float32(0))
    n_busy = sentence = 0
    while True:
        while n_busy < _SLOTS and sentence < len(bounds) - 1:
            places[n_busy, direction] = bounds[sentence] - bounds[0] - direction
            places[n_busy, 1 - direction] = bounds[sentence + 1] - bounds[0] - direction
            for unit in range(0, width, LANES):
                store(cells, n_busy, unit, zeros)
                store(states, n_busy, unit, zeros + ZERO)
            n_busy += bounds[sentence + 1] > bounds[sentence]
            sentence += 1
        if not n_busy:
            return
        multiply(states, n_busy, matrix, gates)
        n_kept = 0
        for slot in range(n_busy):
            word, end = places[slot, 0], places[slot, 1]
            row, coming = rows[word], rows[places[min(slot + 2, n_busy - 1), 0]]
            for unit in range(0, width, LANES):
                at = 4 * unit
                for gate in range(4):
                    prefetch(projected, coming, at + gate * LANES)
                # Each gate is twice its sigmoid: 2 σ(x) = 1 + tanh(x / 2).
                admit = 1.0 + _tanh(load(gates, slot, at) + load(projected, row, at))
                at += LANES
                keep = 1.0 + _tanh(load(gates, slot, at) + load(projected, row, at))
                at += LANES
                news = _tanh(load(gates, slot, at) + load(projected, row, at))
                store(cells, n_kept, unit, (keep * load(cells, slot, unit) + admit * news) * 0.5)
            for unit in range(0, width, LANES):
                at = 4 * unit + 3 * LANES
                show = 1.0 + _tanh(load(gates, slot, at) + load(projected, row, at))
                state = show * _tanh(load(cells, n_kept, unit)) * (_STATE_STEPS / 2) + (ZERO + 0.5)
                store(states, n_kept, unit, state)
                store(hidden, word, direction * width + unit, state)
            places[n_kept, 0], places[n_kept, 1] = word + 1 - 2 * direction, end
            n_kept += places[n_kept, 0] != end
        n_busy = n_kept


@kernel
def _score(
    matrices: tuple[Array, ...],
    codes: Array,
    word_ids: Array,
    bounds: Array,
    work: _Work,
    row_of_id: Array,
    scores: Array,
) -> None:
    """Score a stretch of sentences. `row_of_id` is all 0, before and after."""
    inputs, projected, hidden, _, _, _, corrections, _, rows = work
    first, n_words, n_distinct = bounds[0], bounds[-1] - bounds[0], 0
    for word in range(n_words):
        number = word_ids[first + word]
        if not row_of_id[number]:
            for at in range(0, codes.shape[1], LANES):
                store(inputs, n_distinct, at, load(codes, number, at) + ZERO)
            n_distinct += 1
            row_of_id[number] = n_distinct
        rows[word] = row_of_id[number] - 1
    for word in range(n_words):
        row_of_id[word_ids[first + word]] = 0
    for direction in range(2):
        multiply(inputs, n_distinct, matrices[direction], projected)
        _recur(matrices[2 + direction], bounds, direction, work)
    for start in range(0, n_words, _SLOTS):
        states, n_rows = hidden[start:], min(n_words - start, _SLOTS)
        multiply(states, n_rows, matrices[4], scores[first + start :])
        multiply(states, n_rows, matrices[5], corrections)
        for row in range(n_rows):
            word = first + start + row
            for at in range(0, scores.shape[1], LANES):
                store(scores, word, at, load(scores, word, at) + load(corrections, row, at))


class Int8Lstm:
    def __init__(self, weights: LstmWeights, *, in_width: int) -> None:
        ahead, back, output = weights.ahead, weights.back, weights.output
        layers = ahead.inputs, back.inputs, ahead.recurrent, back.recurrent
        width = len(ahead.inputs.codes) // 4
        shapes = [(4 * width, in_width)] * 2 + [(4 * width, width)] * 2
        self._in_width, width = padded(in_width), padded(width)
        shapes += [(len(output.codes), 2 * width)] * 2
        codes = [layer.codes for layer in (*layers, output, weights.output_rest)]
        if [(array.shape, array.dtype) for array in codes] != [(s, np.dtype("i1")) for s in shapes]:
            raise ValueError("the layers of the BiLSTM do not fit")  # No kernel would notice.
        self._matrices = (*map(_by_register, layers), output.packed(), weights.output_rest.packed())
        self._n_columns = padded(len(output.codes))
        self._room = Scratch(partial(_Work.of, self._in_width, width, self._n_columns))

    def __call__(self, codes: Array, word_ids: Array, bounds: Array) -> Array:
        """A `Network.score`, for words that are encoded in int8."""
        if codes.shape[1] != self._in_width:
            narrow, codes = codes, np.zeros((len(codes), self._in_width), np.int8)
            codes[:, : narrow.shape[1]] = narrow
        scores = np.empty((len(word_ids), self._n_columns), np.float32)
        row_of_id = np.zeros(len(codes), np.int32)
        for first, stop in runs(bounds, _STRETCH_WORDS):
            stretch = bounds[first : stop + 1]
            work = self._room.at_least(stretch.item(-1) - stretch.item(0))
            _score(self._matrices, codes, word_ids, stretch, work, row_of_id, scores)
        return scores
