"""One training run, from prepared data to the contents of a model."""

from collections import Counter
from itertools import chain
from typing import Any

import torch
from msgspec import UNSET
from msgspec.structs import replace

from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoding.decoder import Network
from lettertag.runtime.folder import check_target
from lettertag.runtime.tagger import Tagger, load
from lettertag.runtime.words.table import respeller
from lettertag.scoring import Scores
from lettertag.staging import staged
from lettertag.text.languages import languages_of
from lettertag.training.checkpoint import Checkpoint
from lettertag.training.data.examples import Examples
from lettertag.training.data.files import count_label_sets
from lettertag.training.data.listed_spans import split_entries
from lettertag.training.data.split import count_words, fingerprint
from lettertag.training.dev_scoring import DevScorer
from lettertag.training.devices import isolated_torch
from lettertag.training.encoder_choice import is_custom
from lettertag.training.export.graphs import check_encoder
from lettertag.training.export.saving import Trained, export_model
from lettertag.training.finetune import rehearsal
from lettertag.training.finetune.transfer import take_weights
from lettertag.training.lexicon import LexiconScores, checksum_of
from lettertag.training.loop import Loop
from lettertag.training.network import TrainableNetwork
from lettertag.training.plan import Plan
from lettertag.training.preparation import Teaching, prepare_data
from lettertag.training.privacy import disclosures, rule_disclosures, vocabulary_to_save
from lettertag.training.record import describe_data, describe_result, make_record
from lettertag.training.vectors.vocabulary import Vocabulary, choose_alphabet, choose_vocabulary

_SHARED_BATCH = 400  # On fewer words, threads spend longer waiting for each other than they save.
_FEW_DEV_WORDS = 5000


def train_and_save(plan: Plan, teaching: Teaching | None = None) -> Tagger:
    trained = Run(plan, teaching).train()
    check_target(plan.output, overwrite=plan.overwrite)  # Minutes have passed.
    with staged(plan.output, overwrite=plan.overwrite, folder=True) as draft:
        trained.write(draft)
    plan.checkpoint.unlink(missing_ok=True)
    plan.progress.say(f"Saved the model in {plan.output}.")
    return load(plan.output, threads=plan.threads)


class Run:
    def __init__(self, plan: Plan, teaching: Teaching | None) -> None:
        start = plan.start
        self._data = data = prepare_data(plan.split, start, teaching, plan.seed, plan.progress)
        n_words = count_words(plan.split.train) + (len(data.soft.scores) if data.soft else 0)
        recipe = rehearsal.adapted(start.recipe) if data.is_rehearsed else start.recipe
        self._recipe = recipe = recipe.sized_for(
            n_words, is_pretrained=start.takes_network, n_label_sets=count_label_sets(data.train)
        )
        settings = recipe.optimisation
        if settings.batching == "similar" and int(settings.batch_size) < _SHARED_BATCH:
            plan = plan._replace(threads=1)
        self._plan, self._teachers = plan, [teaching.teacher] if teaching else []
        more_states = start.parent.config.states if start.parent else []
        self._examples = Examples(
            data.train,
            recipe,
            data.soft,
            more_states,
            is_partial=plan.is_partial,
            nesting=data.nesting,
            entries=split_entries(plan.rules.lexicon, data.conventions, plan.seed),
        )
        self._scorer = DevScorer(
            data.dev, data.conventions, recipe.stopping.metric, is_partial=plan.is_partial
        )

    def train(self) -> Trained:
        checkpoint = Checkpoint(self._plan.checkpoint, self._identity())
        try:
            return self._train(checkpoint)
        except KeyboardInterrupt:
            if not checkpoint.path.exists():
                checkpoint.save({}, [])
            self._plan.progress.say("Interrupted. To go on, run the same command with --resume.")
            raise

    def _identity(self) -> dict[str, Any]:
        data = {
            "the training data's checksum": fingerprint(self._plan.split.train),
            "the dev data's checksum": fingerprint(self._plan.split.dev),
            "the soft labels' checksum": self._data.soft and self._data.soft.fingerprint(),
            "the encoder's checksum": self._recipe.encoder_code(),
            "the lists' checksum": checksum_of(self._plan.rules.lexicon),
            "seed": self._plan.seed,
            "partial": self._plan.is_partial,
        }
        return data | self._plan.start.identity() | self._recipe.settings()

    def _train(self, checkpoint: Checkpoint) -> Trained:
        plan, data, recipe, examples = self._plan, self._data, self._recipe, self._examples
        describe_data(plan, data)
        config, vocabulary = self._choose_inputs()
        listed = (
            vocabulary_to_save(data.seen, plan.start.parent)
            if recipe.saving.save_vocabulary
            else []
        )
        with isolated_torch(plan.threads, plan.seed, torch.device(plan.device)):
            network = self._build_network(config, vocabulary)
            loop = Loop(network, examples, plan.seed, plan.progress, keeps_last=self._keeps_last)
            history = loop.run(
                lambda: self._scorer.score(config, network.for_tagging()), checkpoint
            )
            exported = export_model(
                network,
                vocabulary.for_saving(network.embeddings.current()),
                storable=chain(listed, vocabulary.storable_words),
                typical=chain(examples.words, vocabulary.storable_words),
            )
        tuned, scores = self._tune(config, exported.network())
        inherited = plan.start.parent and plan.start.parent.config.nesting
        if inherited and (nesting := tuned.nesting) and nesting is config.nesting:
            # The dev data had nothing to say of the nested spans' scores.
            tuned = replace(tuned, nesting=replace(nesting, calibration=inherited.calibration))
        record = make_record(plan, data, network, self._teachers, scores)
        n_extra = record["extra_vectors"] = vocabulary.n_extra
        fewest = record["fewest_occurrences"] = plan.start.fewest_occurrences
        record |= {
            "holds": disclosures(
                tuned, exported.vectors, fewest=fewest, n_extra=n_extra, n_listed=len(listed)
            )
            + rule_disclosures(plan.rules),
            "history": history,
            "best_epoch": loop.best_epoch(history),
        }
        describe_result(plan, tuned, record, scores)
        return Trained(
            tuned, recipe.architecture, exported, listed, record, plan.split.record, plan.rules
        )

    def _tune(self, config: ModelConfig, network: Network) -> tuple[ModelConfig, Scores]:
        split, parent, context = (
            self._plan.split,
            self._plan.start.parent,
            self._recipe.saving.context,
        )
        if parent and self._data.kept_labels and count_words(split.dev) < _FEW_DEV_WORDS:
            # A few spans of the new labels must not decide for the kept ones.
            weight = parent.config.context_weight if context else 0.0
            config = replace(config, context_weight=weight, calibration=parent.config.calibration)
            return config, self._scorer.score(config, network)
        return self._scorer.tune(
            config, network, context=context, calibrate=split.dev is not split.train
        )

    def _choose_inputs(self) -> tuple[ModelConfig, Vocabulary]:
        """The characters and words that the network knows."""
        start, recipe, progress = self._plan.start, self._recipe, self._plan.progress
        architecture, base = recipe.architecture, start.base if start.takes_network else None
        shown, seen = map(self._respelled, (self._examples.counts, self._data.seen))
        vocabulary = choose_vocabulary(
            start.sources,
            start.inherited_words(self._data.seen, progress),
            [word for word, _ in shown.most_common()],
            seen,
            recipe,
            seed=self._plan.seed,
            progress=progress,
        )
        is_masked = recipe.regularisation.char_masking > 0 or recipe.regularisation.word_masking > 0
        earlier_languages = base.config.languages if base and start.keeps_labels else []
        config = ModelConfig(
            states=self._examples.states,
            has_spans=self._examples.has_spans,
            alphabet=choose_alphabet(seen, recipe, base.config.alphabet if base else []),
            word_edges=architecture.word_edges,
            char_shapes=base.config.char_shapes if base else is_masked,
            zero_digits=architecture.zero_digits,
            case_fallback=architecture.case_fallback,
            conventions=self._data.conventions,
            languages=sorted({*languages_of(self._plan.split.train), *earlier_languages}),
            nesting=self._data.nesting or UNSET,
        )
        return config, vocabulary

    def _respelled(self, counts: Counter[str]) -> Counter[str]:
        respellings = self._data.conventions.respellings
        respell = respeller(respellings, self._recipe.architecture.zero_digits)
        merged: Counter[str] = Counter()
        for word, n in zip(respell(list(counts)), counts.values(), strict=True):
            merged[word] += n
        return merged

    def _build_network(self, config: ModelConfig, vocabulary: Vocabulary) -> TrainableNetwork:
        start = self._plan.start
        recipe, examples, lexicon = self._recipe, self._examples, None
        if lists := self._plan.rules.lexicon:
            lexicon = LexiconScores(lists, recipe, config, examples, self._plan.progress)
            examples.listed.soundness = lexicon.soundness
            if start.parent:
                lexicon.take_from(start.parent)
        network = TrainableNetwork(recipe, config, vocabulary.vectors, examples, lexicon)
        if start.base and start.takes_network:
            take_weights(network, start.base, examples, keeps_labels=start.keeps_labels)
        network.to(self._plan.device)
        if is_custom(self._recipe.architecture):
            check_encoder(network)
        return network

    @property
    def _keeps_last(self) -> bool:
        """A few held-out sentences would choose by chance, and a falling rate ends at its best.

        Nor can dev data choose for the kept labels, which it does not score.
        """
        is_held_out = self._plan.split.record is not None
        is_few = is_held_out and count_words(self._data.dev) < _FEW_DEV_WORDS
        is_falling = self._recipe.optimisation.schedule == "linear"
        return is_falling and (is_few or self._data.is_rehearsed)
