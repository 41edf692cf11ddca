"""Building the runtime's form of a trained network, and writing the model folder."""

import json
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import safetensors.numpy

from lettertag.crf.kernels import Array
from lettertag.runtime import folder as files
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoder import Network
from lettertag.runtime.graphs import Graph
from lettertag.runtime.model import Tables, encode_words, network_of
from lettertag.runtime.vectors import WordIndex
from lettertag.training import export
from lettertag.training.card import model_card
from lettertag.training.network import TrainableNetwork
from lettertag.training.vocabulary import Vocabulary


class Exported(NamedTuple):
    tables: Tables
    graphs: dict[str, bytes]
    weights: dict[str, Array]
    words: dict[str, list[str]]

    def network(self, config: ModelConfig) -> Network:
        context = self.graphs.get(files.INT8_CONTEXT_GRAPH, self.graphs[files.CONTEXT_GRAPH])
        return network_of(config, self.tables, Graph(self.graphs[files.WORD_GRAPH]), Graph(context))


def export_model(network: TrainableNetwork, vocabulary: Vocabulary, words: list[str]) -> Exported:
    """`words` are the training words, the most frequent first."""
    recipe, vectors = network.recipe, network.current_vectors()
    graphs = {
        files.WORD_GRAPH: export.word_graph(network),
        files.CONTEXT_GRAPH: export.context_graph(network),
    }
    frequent = dict.fromkeys(chain(words, vocabulary.pretrained_words[: recipe.table_words]))
    stored = list(islice(frequent, recipe.table_words))
    table = encode_words(
        Graph(graphs[files.WORD_GRAPH]), network.inputs, vectors, stored, "encoded"
    )
    if recipe.int8:
        limit = float(np.quantile(np.abs(table[:5000]), 0.9999))
        graphs[files.INT8_CONTEXT_GRAPH] = export.context_graph(network, max(limit, 1e-3))
        table = table.astype(np.float16)
    transitions = network.crf.transitions().detach().cpu().numpy()
    # Learned word vectors are in the tables already.
    weights = {k: v.cpu().numpy() for k, v in network.state_dict().items() if k != "embedding"}
    return Exported(
        Tables(transitions, vocabulary.vector_index, vectors, WordIndex.build(stored), table),
        graphs,
        weights,
        {"training": words, "vectors": vocabulary.pretrained_words},
    )


class Trained(NamedTuple):
    config: ModelConfig
    exported: Exported
    record: dict[str, Any]
    split: dict[str, Any] | None

    def write(self, folder: Path) -> None:
        tables, graphs, weights, words = self.exported
        documents = {
            files.CONFIG: msgspec.to_builtins(self.config, order="deterministic"),
            files.VOCABULARY: words,
            files.TRAINING: self.record,
            files.SPLIT: self.split,
        }
        for name, content in documents.items():
            if content is not None:
                indent = 1 if name == files.TRAINING else None
                (folder / name).write_text(json.dumps(content, indent=indent), "ascii")
        for name, graph in graphs.items():
            (folder / name).write_bytes(graph)
        for name, arrays in (files.TABLES, tables.flatten()), (files.WEIGHTS, weights):
            contiguous = {key: np.asarray(array, order="C") for key, array in arrays.items()}
            (folder / name).write_bytes(safetensors.numpy.save(contiguous))
        (folder / files.CARD).write_text(model_card(self.config, self.record), "utf-8")
        files.seal(folder)
