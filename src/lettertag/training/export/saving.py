"""Building the runtime's form of a trained network, and writing the model folder."""

import json
import string
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import safetensors.numpy

from lettertag.arrays import Array
from lettertag.runtime import folder as files
from lettertag.runtime.config import Architecture, ModelConfig
from lettertag.runtime.decoder import Network
from lettertag.runtime.graphs import Graph
from lettertag.runtime.model import encode_words, network_of
from lettertag.runtime.tables import EncodedTable, Tables, Vectors, flatten
from lettertag.runtime.vectors import WordIndex
from lettertag.runtime.words import WordInputs
from lettertag.training.export.card import model_card
from lettertag.training.export.graphs import context_graph, word_graph
from lettertag.training.network import TrainableNetwork

_TYPICAL_WORDS = 5000


class Exported(NamedTuple):
    tables: Tables
    vectors: Vectors
    graphs: dict[str, bytes]
    weights: dict[str, Array]

    def network(self, config: ModelConfig) -> Network:
        context = self.graphs.get(files.INT8_CONTEXT_GRAPH, self.graphs[files.CONTEXT_GRAPH])
        inputs, words = WordInputs(config, self.vectors), Graph(self.graphs[files.WORD_GRAPH])
        return network_of(inputs, self.tables, words, Graph(context))


def _first(words: Iterable[str], count: int) -> list[str]:
    return list(islice(dict.fromkeys(words), count))


def export_model(
    network: TrainableNetwork, vectors: Vectors, *, storable: Iterable[str], typical: Iterable[str]
) -> Exported:
    """
    Args:
        vectors: Those to save, in place of the network's own.
        storable: The first of these words are stored already encoded.
        typical: The first of these words decide the range of the int8 values.
    """
    recipe = network.recipe
    graphs = {
        files.WORD_GRAPH: word_graph(network),
        files.CONTEXT_GRAPH: context_graph(network),
    }
    word_encoder, inputs = Graph(graphs[files.WORD_GRAPH]), WordInputs(network.config, vectors)
    chosen = _first(chain(storable, string.punctuation), recipe.saving.table_words)
    # In the order of their hashes, since that of their frequencies would tell of the text.
    stored = [chosen[number] for number in WordIndex.build(chosen).rows.tolist()]
    rows = encode_words(word_encoder, inputs, stored, "encoded")
    table = EncodedTable(WordIndex.build(stored), rows, np.ones(1, np.float32))
    if recipe.saving.int8:
        sample = _first(typical, min(recipe.saving.table_words, _TYPICAL_WORDS))
        values = np.abs(encode_words(word_encoder, inputs, sample, "encoded"))
        limit = max(float(np.quantile(values, 0.9999)), 1e-3)
        graphs[files.INT8_CONTEXT_GRAPH] = context_graph(network, limit)
        # The int8 LSTM rounds its input to the same steps, so nothing more is lost.
        table = EncodedTable(table.index, np.empty(0, np.int8), table.step * (limit / 127.5))
        table = replace(table, rows=table.rounded(rows))
    transitions = network.crf.transitions().detach().cpu().numpy()
    weights = {
        name: tensor.cpu().numpy()
        for name, tensor in network.state_dict().items()
        if not name.startswith("embeddings.")  # They are with the other vectors.
    }
    return Exported(Tables(transitions, table), vectors, graphs, weights)


class Trained(NamedTuple):
    config: ModelConfig
    architecture: Architecture
    exported: Exported
    words: list[str]
    record: dict[str, Any]
    split: dict[str, Any] | None

    def write(self, folder: Path) -> None:
        tables, vectors, graphs, weights = self.exported
        encoder = Path(self.architecture.encoder).name  # A full path would say who trained it.
        architecture = msgspec.structs.replace(self.architecture, encoder=encoder)
        documents = {
            files.CONFIG: msgspec.to_builtins(self.config, order="deterministic"),
            files.ARCHITECTURE: msgspec.to_builtins(architecture),
            files.VOCABULARY: self.words or None,
            files.TRAINING: self.record,
            files.SPLIT: self.split,
        }
        for name, content in documents.items():
            if content is not None:
                indent = 1 if name == files.TRAINING else None
                text = json.dumps(content, indent=indent, separators=(",", ":"))
                (folder / name).write_bytes(text.encode("ascii"))
        for name, graph in graphs.items():
            (folder / name).write_bytes(graph)
        arrays_of = {
            files.TABLES: flatten(tables),
            files.VECTORS: vectors.flatten(),
            files.WEIGHTS: weights,
        }
        for name, arrays in arrays_of.items():
            contiguous = {key: np.asarray(array, order="C") for key, array in arrays.items()}
            (folder / name).write_bytes(safetensors.numpy.save(contiguous))
        (folder / files.CARD).write_bytes(model_card(self.config, self.record).encode())
        files.seal(folder)
