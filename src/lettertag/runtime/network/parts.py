"""Putting a network together from a model's parts, each in its quickest form."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lettertag.arrays import Array
from lettertag.runtime import batching
from lettertag.runtime import folder as files
from lettertag.runtime.config import Architecture
from lettertag.runtime.decoding.decoder import Network
from lettertag.runtime.network.graphs import Graph
from lettertag.runtime.network.intnet import CompiledIntNet
from lettertag.runtime.network.lstm import Int8Lstm, LstmWeights
from lettertag.runtime.tables import EncodedTable, Tables
from lettertag.runtime.words.table import WordInputs, WordTable


def _tensors_of(weights: dict[str, Array], part: str) -> dict[str, Array]:
    """Those of one of the network's modules, under their names within it."""
    names = (name for name in weights if name.startswith(f"{part}."))
    return {name.removeprefix(f"{part}."): weights[name] for name in names}


class Parts(NamedTuple):
    """What a saved model and one that has just been trained both have."""

    architecture: Architecture
    inputs: WordInputs
    weights: dict[str, Array]
    graph: Callable[[str], Graph]
    """Opens one by its file's name."""

    def word_encoder(self) -> Callable[[Sequence[str]], Array]:
        inputs = self.inputs
        if not CompiledIntNet.fits(self.architecture):
            graph = self.graph(files.WORD_GRAPH)
            return lambda words: inputs.through_graph(words, graph, "encoded")
        tensors = _tensors_of(self.weights, "word_encoder")
        intnet = CompiledIntNet(tensors, inputs.alphabet.size, inputs.vector_width)
        return lambda words: intnet(*inputs.prepare(words))

    def quantised(self, encoded: EncodedTable) -> LstmWeights | None:
        """None for a context encoder that runs only in float32."""
        if not LstmWeights.fits(self.architecture):
            return None
        return LstmWeights.of(_tensors_of(self.weights, "context_encoder"), encoded.step[0])

    def network(self, tables: Tables, int8: LstmWeights | None) -> Network:
        table = WordTable(tables.encoded, self.word_encoder())
        if int8:
            lstm = Int8Lstm(int8, in_width=tables.encoded.rows.shape[1])
            return Network(table, lstm, tables.transitions)
        graph = self.graph(files.CONTEXT_GRAPH)
        return Network(
            lambda words: table(words) * tables.encoded.step,
            batching.padding(
                lambda words, lengths: graph.run("scores", words=words, lengths=lengths)
            ),
            tables.transitions,
        )
