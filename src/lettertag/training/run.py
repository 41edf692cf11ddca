"""One training run, from documents to the files of a model."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from msgspec.structs import replace

from lettertag import __version__
from lettertag.errors import LettertagError
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoder import Network
from lettertag.runtime.tagger import Tagger
from lettertag.scoring import Metric, Scores, evaluate
from lettertag.text.annotation import split_anew
from lettertag.text.document import without_labels
from lettertag.text.learning import learn_conventions
from lettertag.text.tokenizer import Tokenizer
from lettertag.training.checkpoint import Checkpoint
from lettertag.training.data import Split, count_words, fingerprint
from lettertag.training.encoder_choice import is_custom
from lettertag.training.examples import Examples
from lettertag.training.export import check_encoder
from lettertag.training.loop import History, Loop, best_epoch, uses_bfloat16
from lettertag.training.network import TrainableNetwork
from lettertag.training.progress import Progress, duration
from lettertag.training.recipe import Recipe
from lettertag.training.saving import Trained, export_model
from lettertag.training.vector_files import read_vectors
from lettertag.training.vocabulary import Vocabulary, build_vocabulary

_SHARED_BATCH = 400  # On fewer words, threads spend longer waiting for each other than they save.
_CONTEXT_WEIGHTS = (2.0, 3.5, 5.0)


def _find_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).add(1).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise LettertagError(f"The device {name!r} is not available. Use --device cpu.") from error


@contextmanager
def _isolated_torch(threads: int, seed: int) -> Iterator[None]:
    """Leave the caller's thread count and random state as they were."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)


class Run:
    def __init__(
        self,
        split: Split,
        recipe: Recipe,
        vectors: Path | None,
        *,
        seed: int,
        threads: int,
        progress: Progress,
    ) -> None:
        self._split, self._vectors = split, vectors
        self._seed, self._threads, self._progress = seed, threads, progress
        self._recipe = recipe.sized_for(count_words(split.train))
        if self._recipe.batching == "similar" and int(self._recipe.batch_size) < _SHARED_BATCH:
            self._threads = 1
        self._conventions = learn_conventions(split.train)
        tokenizer = Tokenizer(self._conventions)
        documents = [split_anew(document, tokenizer) for document in split.train]
        self._examples = Examples(documents, self._recipe)
        self._unlabelled_dev = [without_labels(doc, tokenizer.split) for doc in split.dev]
        label = Metric.parse(recipe.metric).label
        if label is not None:  # Refuses a label that the dev data lacks.
            evaluate(split.dev, split.dev, metric=recipe.metric, quiet=True)

    def checkpoint_for(self, output: Path) -> Checkpoint:
        data = {
            "the training data's checksum": fingerprint(self._split.train),
            "the dev data's checksum": fingerprint(self._split.dev),
            "the encoder's checksum": self._recipe.encoder_code(),
            "vectors": self._vectors and str(self._vectors.resolve()),
        }
        return Checkpoint(output, data | {"seed": self._seed} | msgspec.to_builtins(self._recipe))

    def train(self, checkpoint: Checkpoint, device_name: str) -> Trained:
        device, recipe, examples = _find_device(device_name), self._recipe, self._examples
        self._describe_data()
        vocabulary = self._build_vocabulary()
        config = ModelConfig(
            states=examples.states,
            has_spans=examples.has_spans,
            alphabet=vocabulary.alphabet,
            word_edges=recipe.word_edges,
            char_shapes=recipe.char_masking > 0 or recipe.word_masking > 0,
            zero_digits=recipe.zero_digits,
            case_fallback=recipe.case_fallback,
            conventions=self._conventions,
        )
        with _isolated_torch(self._threads, self._seed):
            network = TrainableNetwork(recipe, config, vocabulary, examples).to(device)
            if is_custom(recipe):
                check_encoder(network)
            loop = Loop(network, examples, self._seed, self._progress)
            history = loop.run(lambda: self._score_dev(config, network.for_tagging()), checkpoint)
            exported = export_model(network, vocabulary, examples.words)
        config, scores = self._choose_context(config, exported.network(config))
        record = self._record(network, history, scores)
        for warning in scores.warnings:
            self._progress.say(f"On the dev data: {warning}")
        context = "on" if config.context_weight else "off"
        self._progress.say(
            f"Kept epoch {record['best_epoch']}: dev {record['dev']['metric']} "
            f"{100 * scores.score:.2f}, document context {context}, "
            f"{duration(record['seconds'])} in all."
        )
        return Trained(config, exported, record, self._split.record)

    def _describe_data(self) -> None:
        train, dev, held_out = self._split
        source = f", held out as whole {held_out['unit']}" if held_out else ""
        self._progress.say(
            f"Training on {count_words(train):,} words; dev has {count_words(dev):,}{source}."
        )

    def _build_vocabulary(self) -> Vocabulary:
        counts, pretrained = self._examples.counts, None
        if self._vectors:
            wanted = {word.lower() for word in counts}
            pretrained = read_vectors(self._vectors, self._recipe.max_vectors, wanted)
        rng = np.random.default_rng(self._seed)
        vocabulary = build_vocabulary(counts, pretrained, self._recipe, rng)
        if pretrained:
            running, distinct = vocabulary.coverage
            self._progress.say(
                f"Vectors: {len(pretrained.words):,} words, {vocabulary.vectors.width} wide; "
                f"coverage of the training words {running:.1%} ({distinct:.1%} of distinct ones)."
            )
        return vocabulary

    def _score_dev(self, config: ModelConfig, network: Network) -> Scores:
        predicted = Tagger(config, network).tag_many(self._unlabelled_dev)
        return evaluate(self._split.dev, predicted, metric=self._recipe.metric, quiet=True)

    def _choose_context(self, config: ModelConfig, network: Network) -> tuple[ModelConfig, Scores]:
        """Context stays off unless it helps on the dev data."""
        candidates = [config]
        if self._recipe.context and any(len(doc.sentences) > 1 for doc in self._unlabelled_dev):
            candidates += [replace(config, context_weight=w) for w in _CONTEXT_WEIGHTS]
        tried = ((candidate, self._score_dev(candidate, network)) for candidate in candidates)
        return max(tried, key=lambda pair: pair[1].score)

    def _record(self, network: TrainableNetwork, history: History, dev: Scores) -> dict[str, Any]:
        def name_of(path: str | Path | None) -> str | None:
            return Path(path).name if path else None  # A full path would say who trained it.

        bfloat16 = uses_bfloat16(self._recipe, network.embedding.device)
        return {
            "lettertag": __version__,
            "training_file": name_of(self._split.train[0].file),
            "dev_file": None if self._split.record else name_of(self._split.dev[0].file),
            "training_words": count_words(self._split.train),
            "vectors": name_of(self._vectors),
            "recipe": msgspec.to_builtins(self._recipe)
            | {"encoder": name_of(self._recipe.encoder)},
            "seed": self._seed,
            "threads": self._threads,
            "precision": "bfloat16" if bfloat16 else "float32",
            "parameters": network.count_parameters(),
            "seconds": time.perf_counter() - self._progress.started,
            "best_epoch": best_epoch(history),
            "history": history,
            "dev": dev.as_dict(),
        }
