"""Finding and opening a model."""

import json
import logging
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import msgspec

from lettertag import hub
from lettertag.arrays import Array
from lettertag.crf.moves import is_bioes
from lettertag.errors import LettertagError
from lettertag.runtime import folder as files
from lettertag.runtime import format_1
from lettertag.runtime.catalogue import BUILT_IN
from lettertag.runtime.config import Architecture, ModelConfig
from lettertag.runtime.decoding.decoder import Network
from lettertag.runtime.network.graphs import Graph
from lettertag.runtime.network.lstm import LstmWeights
from lettertag.runtime.network.parts import Parts
from lettertag.runtime.rules.definition import Rules, TermList
from lettertag.runtime.tables import Tables, Vectors, assemble
from lettertag.runtime.words.table import WordInputs
from lettertag.staging import staged

BUILT_IN_FOLDER = Path(__file__).resolve().parents[1] / "models"

log = logging.getLogger(__name__)
_pickled_models: WeakValueDictionary[tuple[str, str], Model] = WeakValueDictionary()
"""Those still open, so that a copy made in this process or a fork needs no folder."""


class _Place(NamedTuple):
    folder: Path
    name: str
    address: str | Path
    """Finds the same folder from another working directory, or the same commit on the hub."""

    @property
    def is_built_in(self) -> bool:
        return self.folder.resolve().parent == BUILT_IN_FOLDER


def _locate(model: str | os.PathLike[str]) -> _Place:
    name = os.fspath(model)
    has_namesake = name in BUILT_IN and Path(name, files.MANIFEST).exists()
    if name in BUILT_IN and (isinstance(model, str) or not has_namesake):
        if has_namesake and Path.cwd() != BUILT_IN_FOLDER:
            log.warning("Using the built-in %s. For the folder here, write ./%s.", name, name)
        return _Place(BUILT_IN_FOLDER / name, name, name)
    if isinstance(model, str) and hub.is_hub_id(name):
        snapshot = hub.fetch(name, files.ALL)
        return _Place(snapshot, name, f"{hub.split_revision(name)[0]}@{snapshot.name}")
    resolved = Path(name).resolve()
    return _Place(Path(name), resolved.name, resolved)


def _reopen(address: str | Path, name: str, checksum: str) -> Model:
    if known := _pickled_models.get((name, checksum)):
        return known
    model = Model(address)
    if model.checksum != checksum:
        raise LettertagError(
            f"The model {address} has changed since this tagger was pickled. "
            "Put the old one back, or load the new one."
        )
    model.name = name
    return model


def _from_contents(place: _Place, contents: files.Contents) -> Model:
    model = Model.__new__(Model)
    model._open(place, contents)
    return model


class Model:
    """A folder, a built-in name or an id on the Hugging Face hub, read into memory.

    Attributes:
        checksum: Identifies the content, apart from the card.
        files: Each file's bytes, by name, in the current format.
        pickles_content: Set it to make a pickle carry the files, and so outlive the folder.
    """

    pickles_content = False

    def __init__(self, model: str | os.PathLike[str]) -> None:
        place = _locate(model)
        shares = place.is_built_in and not (place.folder / files.VECTORS).exists()
        self._open(place, files.read(place.folder, BUILT_IN_FOLDER if shares else place.folder))

    def _open(self, place: _Place, contents: files.Contents) -> None:
        self._place, self._contents = place, contents
        self.folder, self.name, self.is_built_in = place.folder, place.name, place.is_built_in
        self.format_version, self.files, self.checksum = contents
        try:
            if self.format_version == 1:
                self.files = format_1.migrated(self.files)
            self.config = msgspec.convert(self._read_json(files.CONFIG), ModelConfig)
            self.architecture = msgspec.convert(self._read_json(files.ARCHITECTURE), Architecture)
            self.rules = msgspec.convert(json.loads(self.files.get(files.RULES, b"{}")), Rules)
            self.tables: Tables = assemble(Tables, files.view_arrays(self.files[files.TABLES]))
            self.vectors = Vectors.assemble(files.view_arrays(self.files[files.VECTORS]))
            self._inputs = WordInputs(self.config, self.vectors)
        except (ValueError, KeyError, IndexError, TypeError, RecursionError) as error:
            raise files.damaged(self.folder, error) from error
        if self.tables.transitions.shape != (len(self.config.states) + 1,) * 2:
            raise files.damaged(self.folder, "its states and transitions differ in number")
        if self.config.nesting and not is_bioes(self.tables.transitions):
            raise files.damaged(self.folder, "its states are not those of nested spans")

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        if self.pickles_content:
            return _from_contents, (self._place, self._contents)
        _pickled_models[self.name, self.checksum] = self
        return _reopen, (self._place.address, self.name, self.checksum)

    def copy_to(self, target: Path, rules: Rules | None = None) -> None:
        """Write a folder that stands alone, in place of any model that is there.

        Args:
            rules: To save in place of its own.
        """
        files.check_target(target, overwrite=True)
        with staged(target, overwrite=True, folder=True) as draft:
            for name, content in self._contents.files.items():
                (draft / name).write_bytes(content)
            if rules and rules != self.rules:
                (draft / files.RULES).write_bytes(rules.to_json())
                files.seal(draft)

    @property
    def parts(self) -> Parts:
        weights = files.view_arrays(self.files[files.WEIGHTS])
        return Parts(self.architecture, self._inputs, weights, self._open_graph)

    def network(self, *, int8: bool, lexicon: Sequence[TermList] = (), jit: bool = True) -> Network:
        """`lexicon` extends the model's own lists."""
        parts, quantised = self.parts, None
        if int8 and files.INT8_CONTEXT in self.files:
            quantised = assemble(LstmWeights, files.view_arrays(self.files[files.INT8_CONTEXT]))
        elif int8 and files.FORMAT_1_INT8_GRAPH in self.files:
            quantised = parts.quantised(self.tables.encoded)
        network = parts.network(self.tables, quantised)
        if not (lexicon or self.rules.lexicon):
            return network
        from lettertag.runtime.lexicon import Evidence

        evidence = Evidence.of(self.rules.lexicon, lexicon, parts.weights, jit=jit)
        return network._replace(add_evidence=evidence)

    def word_features(self, words: Sequence[str], name: str) -> Array | None:
        """The word encoder's output `characters` or `gate`, or None if the model has none."""
        if name not in self._word_graph.outputs:
            return None
        return self._inputs.through_graph(words, self._word_graph, name)

    @cached_property
    def _word_graph(self) -> Graph:
        return self._open_graph(files.WORD_GRAPH)

    @cached_property
    def training_words(self) -> list[str] | None:
        """The most frequent first. Only format 1, or `save_vocabulary`, saves them."""
        return self._read_json(files.VOCABULARY) if files.VOCABULARY in self.files else None

    @cached_property
    def training(self) -> dict[str, Any]:
        """The record of the run that made the model."""
        record: dict[str, Any] = self._read_json(files.TRAINING)
        return record

    def _read_json(self, name: str) -> Any:
        # Not msgspec, which refuses the lone surrogates that words may hold.
        return json.loads(self.files[name])

    def _open_graph(self, name: str) -> Graph:
        try:
            return Graph(self.files[name])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise files.damaged(self.folder, f"{name} does not load ({error})") from error
