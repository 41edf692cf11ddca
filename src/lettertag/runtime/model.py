"""Finding and opening a model."""

import json
import os
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import xxhash

from lettertag import hub
from lettertag.arrays import Array
from lettertag.runtime import folder as files
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoder import Network
from lettertag.runtime.graphs import Graph
from lettertag.runtime.tables import Tables, Vectors, assemble, flatten
from lettertag.runtime.words import WordInputs, WordTable
from lettertag.staging import staged

DEFAULT_MODEL = "en-ner"
BUILT_IN = (DEFAULT_MODEL, "en-pos")
BUILT_IN_FOLDER = Path(__file__).resolve().parents[1] / "models"


def encode_words(graph: Graph, inputs: WordInputs, words: Sequence[str], output: str) -> Array:
    return inputs.encode(words, lambda c, v: graph.run(output, chars=c, vectors=v))


def network_of(inputs: WordInputs, tables: Tables, words: Graph, context: Graph) -> Network:
    return Network(
        WordTable(tables.encoded, lambda new: encode_words(words, inputs, new, "encoded")),
        lambda encoded, lengths: context.run("scores", words=encoded, lengths=lengths),
        tables.transitions,
    )


def _locate(model: str | os.PathLike[str]) -> Path:
    name = os.fspath(model)
    if name in BUILT_IN and not Path(name, files.MANIFEST).exists():
        return BUILT_IN_FOLDER / name
    if isinstance(model, str) and hub.is_hub_id(name):
        return hub.fetch(name, files.ALL)
    return Path(name)


class Model:
    """A folder, a built-in name or an id on the Hugging Face hub, opened."""

    def __init__(self, model: str | os.PathLike[str]) -> None:
        self.folder = _locate(model)
        is_built_in = self.folder.resolve().parent == BUILT_IN_FOLDER
        self._address = self.folder.name if is_built_in else self.folder.resolve()
        is_fetched = isinstance(model, str) and hub.is_hub_id(model)
        self.name = os.fspath(model) if is_fetched else self.folder.resolve().name
        self.paths = files.verify(self.folder, BUILT_IN_FOLDER if is_built_in else self.folder)
        try:
            self.config = msgspec.convert(self._read_json(files.CONFIG), ModelConfig)
            self.tables: Tables = assemble(Tables, files.map_arrays(self.paths[files.TABLES]))
            self.vectors = Vectors.assemble(files.map_arrays(self.paths[files.VECTORS]))
            self._inputs = WordInputs(self.config, self.vectors)
        except (ValueError, KeyError, IndexError, RecursionError) as error:
            raise files.damaged(self.folder, error) from error
        if self.tables.transitions.shape != (len(self.config.states) + 1,) * 2:
            raise files.damaged(self.folder, "its states and transitions differ in number")
        self._word_graph = self._open_graph(files.WORD_GRAPH)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self._address,)

    @property
    def checksum(self) -> str:
        return xxhash.xxh3_64_hexdigest((self.folder / files.MANIFEST).read_bytes())

    def copy_to(self, target: Path) -> None:
        """Write a folder that stands alone, in place of any model that is there."""
        files.check_target(target, overwrite=True)
        others = {name: self.folder / name for name in (files.MANIFEST, files.CARD)}
        with staged(target, overwrite=True, folder=True) as draft:
            for name, path in (self.paths | others).items():
                if path.is_file():
                    shutil.copyfile(path, draft / name)

    def network(self, *, int8: bool) -> Network:
        int8 = int8 and files.INT8_CONTEXT_GRAPH in self.paths
        context = self._open_graph(files.INT8_CONTEXT_GRAPH if int8 else files.CONTEXT_GRAPH)
        return network_of(self._inputs, self.tables, self._word_graph, context)

    def touch_tables(self) -> None:
        """Map the pages that tagging reads at random, which in one sweep costs far less."""
        for array in (flatten(self.tables) | self.vectors.flatten()).values():
            array.reshape(-1).view(np.uint8)[::65_536].sum()

    def word_features(self, words: Sequence[str], name: str) -> Array | None:
        """The word encoder's output `characters` or `gate`, or None if the model has none."""
        if name not in self._word_graph.outputs:
            return None
        return encode_words(self._word_graph, self._inputs, words, name)

    @cached_property
    def vocabulary(self) -> dict[str, list[str]]:
        """The `training` words, the most frequent first, and those with pretrained `vectors`."""
        return {"training": self._read_json(files.VOCABULARY), "vectors": self.vectors.words}

    @cached_property
    def training(self) -> dict[str, Any]:
        """The record of the run that made the model."""
        record: dict[str, Any] = self._read_json(files.TRAINING)
        return record

    def _read_json(self, name: str) -> Any:
        # Not msgspec, which refuses the lone surrogates that words may hold.
        return json.loads(self.paths[name].read_bytes())

    def _open_graph(self, name: str) -> Graph:
        try:
            return Graph(self.paths[name].read_bytes())
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise files.damaged(self.folder, f"{name} does not load ({error})") from error
