"""An opened model folder."""

import json
import os
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from lettertag.crf.kernels import Array
from lettertag.runtime import folder as files
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoder import Network
from lettertag.runtime.graphs import Graph
from lettertag.runtime.vectors import VectorRows, WordIndex
from lettertag.runtime.words import WordInputs, WordTable


class Tables(NamedTuple):
    """The arrays that tagging needs."""

    transitions: Array
    vector_index: WordIndex
    vectors: VectorRows
    table_index: WordIndex
    table: Array

    def flatten(self) -> dict[str, Array]:
        parts = {"vector_index": self.vector_index, "vectors": self.vectors}
        return {"transitions": self.transitions, "table": self.table} | {
            f"{name}.{field}": array
            for name, part in (parts | {"table_index": self.table_index}).items()
            for field, array in vars(part).items()
        }

    @classmethod
    def assemble(cls, arrays: dict[str, Array]) -> "Tables":
        def part(name: str, kind: Any) -> Any:
            return kind(*(arrays[f"{name}.{field.name}"] for field in fields(kind)))

        return cls(
            arrays["transitions"],
            part("vector_index", WordIndex),
            part("vectors", VectorRows),
            part("table_index", WordIndex),
            arrays["table"],
        )


def encode_words(
    graph: Graph, inputs: WordInputs, vectors: VectorRows, words: Sequence[str], output: str
) -> Array:
    return inputs.encode(words, vectors, lambda c, v: graph.run(output, chars=c, vectors=v))


def network_of(config: ModelConfig, tables: Tables, words: Graph, context: Graph) -> Network:
    inputs = WordInputs(config, tables.vector_index)
    return Network(
        WordTable(
            tables.table_index,
            tables.table,
            lambda new: encode_words(words, inputs, tables.vectors, new, "encoded"),
        ),
        lambda encoded, lengths: context.run("scores", words=encoded, lengths=lengths),
        tables.transitions,
    )


class Model:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self._names = files.verify(self.folder)
        try:
            self.config = msgspec.convert(self._read_json(files.CONFIG), ModelConfig)
            self._tables = Tables.assemble(files.map_arrays(self.folder / files.TABLES))
        except (ValueError, KeyError) as error:
            raise files.damaged(self.folder, error) from error
        self._word_graph = self._open_graph(files.WORD_GRAPH)

    def network(self, *, int8: bool) -> Network:
        int8 = int8 and files.INT8_CONTEXT_GRAPH in self._names
        context = self._open_graph(files.INT8_CONTEXT_GRAPH if int8 else files.CONTEXT_GRAPH)
        return network_of(self.config, self._tables, self._word_graph, context)

    def touch_tables(self) -> None:
        """Map the pages that tagging reads at random, which in one sweep costs far less."""
        for array in self._tables.flatten().values():
            array.reshape(-1).view(np.uint8)[::65_536].sum()

    def word_features(self, words: Sequence[str], name: str) -> Array | None:
        """The word encoder's output `characters` or `gate`, or None if the model has none."""
        if name not in self._word_graph.outputs:
            return None
        inputs = WordInputs(self.config, self._tables.vector_index)
        return encode_words(self._word_graph, inputs, self._tables.vectors, words, name)

    @cached_property
    def vocabulary(self) -> dict[str, list[str]]:
        """The `training` words, the most frequent first, and those with pretrained `vectors`."""
        return self._read_json(files.VOCABULARY)

    @cached_property
    def training(self) -> dict[str, Any]:
        """The record of the run that made the model."""
        return self._read_json(files.TRAINING)

    def _read_json(self, name: str) -> dict[str, Any]:
        # Not msgspec, which refuses the lone surrogates that words may hold.
        content: dict[str, Any] = json.loads((self.folder / name).read_bytes())
        return content

    def _open_graph(self, name: str) -> Graph:
        try:
            return Graph((self.folder / name).read_bytes())
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise files.damaged(self.folder, f"{name} does not load ({error})") from error
