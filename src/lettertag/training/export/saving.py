"""Building the runtime's form of a trained network, and writing the model folder."""

import json
import string
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import safetensors.numpy

from lettertag.runtime import folder as files
from lettertag.runtime.config import Architecture, ModelConfig
from lettertag.runtime.decoding.decoder import Network
from lettertag.runtime.lexicon import TRUST, Evidence
from lettertag.runtime.network.graphs import Graph
from lettertag.runtime.network.lstm import LstmWeights
from lettertag.runtime.network.parts import Parts
from lettertag.runtime.rules.definition import Rules
from lettertag.runtime.tables import EncodedTable, Tables, Vectors, flatten
from lettertag.runtime.words.table import WordInputs
from lettertag.runtime.words.vectors import WordIndex
from lettertag.training.export.card import model_card
from lettertag.training.export.graphs import context_graph, word_graph
from lettertag.training.network import TrainableNetwork

_TYPICAL_WORDS = 5000


class Exported(NamedTuple):
    tables: Tables
    vectors: Vectors
    graphs: dict[str, bytes]
    parts: Parts
    int8: LstmWeights | None
    evidence: Evidence | None

    def network(self) -> Network:
        return self.parts.network(self.tables, self.int8)._replace(add_evidence=self.evidence)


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
    weights = {
        name: tensor.cpu().numpy()
        for name, tensor in network.state_dict().items()
        if not name.startswith(("embeddings.", "lexicon."))  # Those are saved in other forms.
    }
    evidence = None
    if network.lexicon:
        weights[TRUST], evidence = network.lexicon.as_array(), network.lexicon.evidence()
    inputs = WordInputs(network.config, vectors)
    parts = Parts(recipe.architecture, inputs, weights, lambda name: Graph(graphs[name]))
    encode = parts.word_encoder()
    table = EncodedTable(WordIndex.build([]), np.empty(0, np.float32), np.ones(1, np.float32))
    if recipe.saving.int8:
        sample = _first(typical, min(recipe.saving.table_words, _TYPICAL_WORDS))
        limit = max(float(np.quantile(np.abs(encode(sample)), 0.9999)), 1e-3)
        table = EncodedTable(table.index, np.empty(0, np.int8), table.step * (limit / 127.5))
    table = table.holding(
        _first(chain(storable, string.punctuation), recipe.saving.table_words), encode
    )
    transitions = network.crf.transitions().detach().cpu().numpy()
    int8 = parts.quantised(table) if recipe.saving.int8 else None
    return Exported(Tables(transitions, table), vectors, graphs, parts, int8, evidence)


class Trained(NamedTuple):
    config: ModelConfig
    architecture: Architecture
    exported: Exported
    words: list[str]
    record: dict[str, Any]
    split: dict[str, Any] | None
    rules: Rules

    def write(self, folder: Path) -> None:
        tables, vectors, graphs, parts, int8, _ = self.exported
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
        if self.rules:
            (folder / files.RULES).write_bytes(self.rules.to_json())
        for name, graph in graphs.items():
            (folder / name).write_bytes(graph)
        arrays_of = {
            files.TABLES: flatten(tables),
            files.VECTORS: vectors.flatten(),
            files.WEIGHTS: parts.weights,
        }
        if int8:
            arrays_of[files.INT8_CONTEXT] = flatten(int8)
        for name, arrays in arrays_of.items():
            contiguous = {key: np.asarray(array, order="C") for key, array in arrays.items()}
            (folder / name).write_bytes(safetensors.numpy.save(contiguous))
        (folder / files.CARD).write_bytes(model_card(self.config, self.record).encode())
        files.seal(folder)
