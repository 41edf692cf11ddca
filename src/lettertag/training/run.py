"""One training run, from documents to the files of a model."""

import time
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from lettertag import __version__
from lettertag.runtime.config import SUREST, ModelConfig
from lettertag.runtime.decoder import Network
from lettertag.runtime.model import Model
from lettertag.runtime.tagger import Tagger
from lettertag.runtime.words import respeller
from lettertag.scoring import Metric, Scores, evaluate
from lettertag.scoring.calibration import fit_calibration
from lettertag.text.convention_learning import learn_conventions
from lettertag.text.conventions import Conventions
from lettertag.text.document import Document
from lettertag.text.tokenizer import Tokenizer
from lettertag.training import licences, privacy
from lettertag.training.checkpoint import Checkpoint
from lettertag.training.data.examples import Examples
from lettertag.training.data.soft_labels import SoftLabels
from lettertag.training.data.split import Split, count_words, fingerprint
from lettertag.training.devices import find_device, isolated_torch
from lettertag.training.encoder_choice import is_custom
from lettertag.training.export.graphs import check_encoder
from lettertag.training.export.saving import Trained, export_model
from lettertag.training.finetune import rehearsal
from lettertag.training.finetune.start import Start
from lettertag.training.finetune.transfer import take_weights
from lettertag.training.loop import History, Loop, uses_bfloat16
from lettertag.training.network import TrainableNetwork
from lettertag.training.privacy import by_frequency
from lettertag.training.progress import Progress, duration
from lettertag.training.vectors.vocabulary import choose_alphabet, choose_vocabulary

_SHARED_BATCH = 400  # On fewer words, threads spend longer waiting for each other than they save.
_FEW_DEV_WORDS = 5000
_FEWEST_NEW_WORDS = 5000  # Fewer are repeated, or the rehearsal would drown them.
_CONTEXT_WEIGHTS = (2.0, 3.5, 5.0)


def _count_own_words(documents: list[Document]) -> Counter[str]:
    return Counter(word for document in documents for s in document.sentences for word in s.words)


class Run:
    def __init__(
        self,
        split: Split,
        start: Start,
        soft: SoftLabels | None,
        *,
        seed: int,
        threads: int,
        progress: Progress,
    ) -> None:
        self._split, self._start, self._soft = split, start, soft
        self._seed, self._threads, self._progress = seed, threads, progress
        parent = start.base if start.keeps_labels else None
        self._conventions = parent.config.conventions if parent else Conventions()
        if start.recipe.learn_conventions and not parent:
            self._conventions = learn_conventions(split.train)
        self._savable = start.savable_words(_count_own_words(split.train))
        self._conventions = privacy.with_hashed_lexicon(self._conventions, self._savable)
        tokenizer = Tokenizer(self._conventions)
        self._documents = [
            doc.with_annotation(doc.annotation, tokenizer.split) for doc in split.train
        ]
        self._seen = _count_own_words(self._documents)
        self._dev, self._kept = split.dev, list[str]()
        self._unlabelled_dev = [doc.with_annotation(None, tokenizer.split) for doc in split.dev]
        if parent:
            self._keep_labels_of(parent)
        n_words = count_words(split.train) + (len(self._soft.scores) if self._soft else 0)
        self._recipe = start.recipe.sized_for(n_words, is_pretrained=start.takes_network)
        if self._recipe.batching == "similar" and int(self._recipe.batch_size) < _SHARED_BATCH:
            self._threads = 1
        more_states = parent.config.states if parent else []
        self._examples = Examples(self._documents, self._recipe, self._soft, more_states)
        if Metric.parse(self._recipe.metric).label is not None:  # Refuses one that dev lacks.
            evaluate(split.dev, split.dev, metric=self._recipe.metric, quiet=True)

    def _keep_labels_of(self, parent: Model) -> None:
        tagger = Tagger(parent.config, parent.network(int8=True))
        own = rehearsal.labels_in(self._split.train + self._split.dev, parent.config.has_spans)
        self._kept = sorted(set(tagger.labels) - own)
        self._progress.say(f"Fully labelled in the new data: {', '.join(sorted(own))}.")
        self._progress.say(f"Kept from {self._start.name}: {', '.join(self._kept) or 'none'}.")
        if not self._kept:
            return
        if parent.config.has_spans:
            self._documents = rehearsal.with_kept_spans(self._documents, tagger, {*self._kept})
            self._dev = rehearsal.with_kept_spans(self._dev, tagger, {*self._kept})
        self._documents *= max(_FEWEST_NEW_WORDS // count_words(self._documents), 1)
        self._soft = self._soft or rehearsal.rehearsal(parent, by_frequency(self._seen), self._seed)

    @property
    def _keeps_last(self) -> bool:
        """A few held-out sentences would choose by chance, and a falling rate ends at its best."""
        is_few = self._split.record is not None and count_words(self._dev) < _FEW_DEV_WORDS
        return is_few and self._recipe.schedule == "linear"

    def _identity(self) -> dict[str, Any]:
        data = {
            "the training data's checksum": fingerprint(self._split.train),
            "the dev data's checksum": fingerprint(self._split.dev),
            "the soft labels' checksum": self._soft and self._soft.fingerprint(),
            "the encoder's checksum": self._recipe.encoder_code(),
            "seed": self._seed,
        }
        settings: dict[str, Any] = msgspec.to_builtins(self._recipe)
        return data | self._start.identity() | settings

    def train(self, checkpoint_path: Path, device_name: str) -> Trained:
        checkpoint = Checkpoint(checkpoint_path, self._identity())
        try:
            return self._train(checkpoint, device_name)
        except KeyboardInterrupt:
            if not checkpoint.path.exists():
                checkpoint.save({}, [])
            self._progress.say("Interrupted. To go on, run the same command with --resume.")
            raise

    def _train(self, checkpoint: Checkpoint, device_name: str) -> Trained:
        device, recipe, examples = find_device(device_name), self._recipe, self._examples
        base = self._start.base if self._start.takes_network else None
        self._describe_data()
        shown, seen = map(self._respelled, (examples.counts, self._seen))
        vocabulary = choose_vocabulary(
            self._start.sources,
            self._start.inherited_words(self._savable, self._progress),
            [word for word, _ in shown.most_common()],
            seen,
            recipe,
            seed=self._seed,
            progress=self._progress,
        )
        listed = None
        if recipe.save_vocabulary:
            earlier = base.training_words if base and self._start.keeps_labels else None
            listed = list(dict.fromkeys((earlier or []) + by_frequency(self._seen)))
        has_shapes = recipe.char_masking > 0 or recipe.word_masking > 0
        config = ModelConfig(
            states=examples.states,
            has_spans=examples.has_spans,
            alphabet=choose_alphabet(seen, recipe, base.config.alphabet if base else []),
            word_edges=recipe.word_edges,
            char_shapes=base.config.char_shapes if base else has_shapes,
            zero_digits=recipe.zero_digits,
            case_fallback=recipe.case_fallback,
            conventions=self._conventions,
        )
        with isolated_torch(self._threads, self._seed, device):
            network = TrainableNetwork(recipe, config, vocabulary.vectors, examples)
            if base:
                take_weights(network, base, examples, keeps_labels=self._start.keeps_labels)
            network.to(device)
            if is_custom(recipe):
                check_encoder(network)
            loop = Loop(network, examples, self._seed, self._progress, keeps_last=self._keeps_last)
            history = loop.run(
                lambda: self._score_dev(config, network.for_tagging()),
                checkpoint,
            )
            exported = export_model(
                network,
                vocabulary.for_saving(network.embeddings.current()),
                chain(listed or [], vocabulary.storable_words),
                chain(examples.words, vocabulary.storable_words),
            )
        config, scores = self._choose_context(config, exported.network(config))
        if self._split.dev is not self._split.train:
            config = replace(config, calibration=fit_calibration(scores, SUREST))
        record = self._record(network, history, scores) | {"best_epoch": loop.best_epoch(history)}
        record["holds"] = privacy.disclosures(
            config,
            exported.vectors,
            fewest=recipe.min_saved_count,
            n_extra=vocabulary.n_extra,
            n_listed=len(listed or ()),
        )
        self._describe_result(config, record, scores)
        architecture = replace(recipe.architecture, encoder=Path(recipe.encoder).name)
        return Trained(config, architecture, exported, listed, record, self._split.record)

    def _respelled(self, counts: Counter[str]) -> Counter[str]:
        respell = respeller(self._conventions.respellings, self._recipe.zero_digits)
        merged: Counter[str] = Counter()
        for word, n in zip(respell(list(counts)), counts.values(), strict=True):
            merged[word] += n
        return merged

    def _describe_data(self) -> None:
        train, dev, held_out = self._split
        source = f", held out as whole {held_out['unit']}" if held_out else ""
        soft = f" and {len(self._soft.scores):,} model-labelled ones" if self._soft else ""
        self._progress.say(
            f"Training on {count_words(train):,} words{soft}; dev has {count_words(dev):,}{source}."
        )

    def _describe_result(self, config: ModelConfig, record: dict[str, Any], dev: Scores) -> None:
        for warning in dev.warnings:
            self._progress.say(f"On the dev data: {warning}")
        self._progress.say(f"Of its text, the model holds: {'; '.join(record['holds'])}.")
        self._progress.say(
            f"Kept epoch {record['best_epoch']}: dev {record['dev']['metric']} "
            f"{100 * dev.score:.2f}, document context {'on' if config.context_weight else 'off'}, "
            f"{duration(record['seconds'])} in all."
        )

    def _score_dev(self, config: ModelConfig, network: Network) -> Scores:
        predicted = Tagger(config, network).tag_many(self._unlabelled_dev)
        return evaluate(self._dev, predicted, metric=self._recipe.metric, quiet=True)

    def _choose_context(self, config: ModelConfig, network: Network) -> tuple[ModelConfig, Scores]:
        """Context stays off unless it helps on the dev data."""
        candidates = [config]
        if self._recipe.context and any(len(doc.sentences) > 1 for doc in self._unlabelled_dev):
            candidates += [replace(config, context_weight=w) for w in _CONTEXT_WEIGHTS]
        tried = ((candidate, self._score_dev(candidate, network)) for candidate in candidates)
        return max(tried, key=lambda pair: pair[1].score)

    def _record(self, network: TrainableNetwork, history: History, dev: Scores) -> dict[str, Any]:
        inherited = self._start.inherited_licences()
        return {
            "lettertag": __version__,
            "training_words": count_words(self._split.train),
            **self._start.record(),
            "inherits": inherited,
            "licence": licences.passed_on(inherited, self._start.base),
            "kept_labels": self._kept,
            "soft_labels": self._soft and f"{len(self._soft.scores):,} words, by {self._soft.by}",
            # A full path would say who trained it.
            "recipe": msgspec.to_builtins(self._recipe)
            | {"encoder": Path(self._recipe.encoder).name},
            "seed": self._seed,
            "threads": self._threads,
            "device": network.device.type,
            "precision": "bfloat16" if uses_bfloat16(self._recipe, network.device) else "float32",
            "parameters": network.count_parameters(),
            "seconds": time.perf_counter() - self._progress.started,
            "history": history,
            # Warnings may quote the text or name its files.
            "dev": {key: value for key, value in dev.as_dict().items() if key != "warnings"},
        }
