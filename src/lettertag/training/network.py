"""The whole network, assembled from a recipe, with its loss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lettertag.arrays import Array
from lettertag.crf.targets import Targets
from lettertag.nn.context_encoder import ContextEncoder
from lettertag.nn.crf import Crf
from lettertag.nn.language_model import LanguageModel
from lettertag.nn.layers import Dropout, take_rows
from lettertag.nn.lstm import BiLstm
from lettertag.nn.word_encoder import WordEncoder
from lettertag.runtime.batching import bounds_of, padding
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoding.decoder import Network
from lettertag.runtime.tables import Vectors
from lettertag.runtime.words.table import WordInputs
from lettertag.runtime.words.vectors import UNKNOWN_ROW
from lettertag.training.data.examples import NO_TARGET, TARGET, WORD, Examples
from lettertag.training.data.soft_labels import score_columns
from lettertag.training.encoder_choice import build_encoder
from lettertag.training.lexicon import LexiconScores
from lettertag.training.recipe import Recipe
from lettertag.training.vectors.embeddings import Embeddings
from lettertag.training.vectors.learned import SENTENCE_EDGES

_ANCHOR_WEIGHT, _NEW_LABEL_DISCOUNT = 0.5, 3.0
"""In rehearsal: of the squared drift of the kept scores, and taken off the new labels' scores."""


class InnerTargets(NamedTuple):
    """The sentences that teach each inner layer of nested spans, all laid end to end."""

    rows: Array
    """Among the scores, where each word has a row for each layer."""
    targets: Array | Targets
    bounds: Array


class Anchored(NamedTuple):
    """The tokens and columns whose scores are to stay as they were, and those scores."""

    tokens: Array
    columns: Array
    scores: Array


class Batch(NamedTuple):
    chars: Array
    """Of the words to encode, with the sentence edges last. Shape (n_encoded, longest word)."""
    rows: Array
    """Their rows in each table of `Embeddings`. Shape (n_tables, n_encoded)."""
    uses: Array
    """How many tokens each stands for."""
    tokens: Array
    """Each token's number among the encoded words, for sentences laid end to end."""
    targets: Array | Targets
    lengths: Array
    inner: InnerTargets | None = None
    cues: Array | None = None
    """What the lists say of each token."""
    anchored: Anchored | None = None


class TrainableNetwork(nn.Module):
    def __init__(
        self,
        recipe: Recipe,
        config: ModelConfig,
        vectors: Vectors,
        examples: Examples,
        lexicon: LexiconScores | None = None,
    ) -> None:
        super().__init__()
        self.recipe, self.config, self._examples = recipe, config, examples
        architecture, regularisation = recipe.architecture, recipe.regularisation
        self.inputs = WordInputs(config, vectors)
        self.word_encoder = WordEncoder(
            char_encoder=build_encoder(architecture),
            n_chars=self.inputs.alphabet.size,
            vector_width=vectors.width,
            attention=architecture.combiner == "attention",
            project_chars=architecture.project_chars,
            projection_width=architecture.projection_width,
            char_dropout=regularisation.char_dropout,
            feature_dropout=regularisation.feature_dropout,
        )
        self.context_encoder = ContextEncoder(
            in_width=self.word_encoder.out_width,
            hidden_width=architecture.hidden_width,
            narrow_width=architecture.narrow_width,
            n_states=len(config.states) * config.n_layers,
            peepholes=architecture.peepholes,
            input_dropout=regularisation.input_dropout,
            output_dropout=regularisation.output_dropout,
        )
        self.language_model = None
        if regularisation.language_model_weight:
            self.language_model = LanguageModel(
                hidden_width=architecture.hidden_width, word_width=self.word_encoder.out_width
            )
        has_many_labels = len(config.states) // 4 > regularisation.full_matrix_labels
        self.crf = Crf(examples.legal, is_linear=has_many_labels and not examples.legal.all())
        self._initialise()
        self.lexicon = lexicon

        spellings = self.inputs.respell(examples.spellings + SENTENCE_EDGES)
        self._chars = self.inputs.alphabet.spell(spellings)
        self._n_chars = np.count_nonzero(self._chars, axis=1)
        self.embeddings = Embeddings(vectors, spellings, architecture.case_fallback)

    def _initialise(self) -> None:
        if self.recipe.starting.initialisation == "normal":
            for parameter in self.parameters():
                nn.init.normal_(parameter, std=0.1)
        elif self.recipe.starting.initialisation == "glorot":
            for name, module in self.named_modules():
                if isinstance(module, BiLstm):
                    module.initialise_glorot()
                elif isinstance(module, nn.Linear) and "char_encoder" not in name:
                    nn.init.xavier_uniform_(module.weight)
                    nn.init.zeros_(module.bias)

    @property
    def device(self) -> torch.device:
        return self.crf.weight.device

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)

    def prepare(self, sentences: list[Array], rng: np.random.Generator) -> Batch:
        flat, regularisation = np.concatenate(sentences), self.recipe.regularisation
        uses: Array
        if regularisation.per_token:
            words, tokens, uses = flat[:, WORD], np.arange(len(flat)), np.ones(len(flat))
        else:
            words, tokens, uses = np.unique(flat[:, WORD], return_inverse=True, return_counts=True)
        if self.recipe.architecture.sentence_edges:
            words, uses = np.append(words, [-2, -1]), np.append(uses, [len(sentences)] * 2)
        if len(words) == 1:  # Batch normalisation needs two characters.
            words, uses = np.repeat(words, 2), np.append(uses, 0)
        rows = self.embeddings.rows[:, words]
        chars = self._chars[words, : self._n_chars[words].max()]
        if not (anchored := self._anchored(flat[:, TARGET])):
            self._mask(chars, rows, rng)
        targets = self._examples.targets.for_crf(flat[:, TARGET])
        lengths = np.array(list(map(len, sentences)))
        inner = self._inner_targets(flat[:, TARGET:], lengths) if self.config.nesting else None
        cues = self.lexicon.cues(sentences, rng) if self.lexicon else None
        return Batch(chars, rows, uses, tokens, targets, lengths, inner, cues, anchored)

    def _mask(self, chars: Array, rows: Array, rng: np.random.Generator) -> None:
        """A masked word shows only its shape, as a name never seen before might."""
        regularisation = self.recipe.regularisation
        masked = rng.random(len(chars)) < regularisation.word_masking
        rows[masked | (rng.random(rows.shape) < regularisation.word_dropout)] = UNKNOWN_ROW
        hidden = masked[:, None] | (rng.random(chars.shape) < regularisation.char_masking)
        chars[hidden] = self.inputs.alphabet.masked_ids[chars[hidden]]

    def _steady(self, batch: Batch) -> None:
        """Anchored scores can only be met with no noise, and with the parent's statistics."""
        for module in self.modules():
            if isinstance(module, nn.BatchNorm1d | Dropout):
                module.train(isinstance(module, Dropout) and not batch.anchored)

    def _anchored(self, targets: Array) -> Anchored | None:
        if not (anchors := self._examples.anchors):
            return None
        tokens = np.flatnonzero(self._examples.targets.is_taught(targets))
        rows = targets[tokens] - len(self.config.states)
        # The parent may have had fewer layers, or more.
        columns = score_columns(self.config, anchors.states)[: anchors.scores.shape[1]]
        scores = anchors.scores[rows, : len(columns)]
        return Anchored(tokens, columns, scores) if len(tokens) else None

    def _discounted(self, scores: Tensor, anchored: Anchored) -> Tensor:
        """The made-up text may hold spans of the new labels, so it counts little against them."""
        discounts = np.zeros(scores.shape, np.float32)
        columns = score_columns(self.config, self._examples.untaught_states)
        discounts[np.ix_(anchored.tokens, columns.ravel())] = _NEW_LABEL_DISCOUNT
        return scores - self._tensor(discounts)

    def _inner_targets(self, targets: Array, lengths: Array) -> InnerTargets | None:
        is_known = np.minimum.reduceat(targets[:, 1], bounds_of(lengths)[:-1]) != NO_TARGET
        if not is_known.any():
            return None
        words, n_layers = np.flatnonzero(is_known.repeat(lengths)), targets.shape[1]
        rows = (words * n_layers + np.arange(1, n_layers)[:, None]).ravel()
        bounds = bounds_of(np.tile(lengths[is_known], n_layers - 1))
        return InnerTargets(rows, self._examples.targets.for_crf(targets.ravel()[rows]), bounds)

    def forward(self, batch: Batch) -> Tensor:
        """The CRF's loss, summed over the batch, with the recipe's side tasks."""
        regularisation = self.recipe.regularisation
        if self._examples.anchors:
            self._steady(batch)
        vectors = self.embeddings(
            self._tensor(batch.rows), sparse=self.recipe.optimisation.optimizer == "sgd"
        )
        encoded, characters, gate = self.word_encoder(self._tensor(batch.chars), vectors)
        longest = batch.lengths.max()
        real = np.arange(longest) < batch.lengths[:, None]
        grid = np.zeros(real.shape, np.int64)
        grid[real] = batch.tokens
        words = take_rows(encoded, self._tensor(grid.ravel())).view(*grid.shape, -1)
        edges = encoded[-2:] if self.recipe.architecture.sentence_edges else None
        states = self.context_encoder.states(words, self._tensor(batch.lengths), edges)
        states = states.flatten(end_dim=1)
        scores = self.context_encoder.output(states)
        scores = take_rows(scores, self._tensor(np.flatnonzero(real)))
        if self.lexicon and batch.cues is not None:
            scores = scores + self.lexicon(self._tensor(batch.cues))
        if batch.anchored:
            scores = self._discounted(scores, batch.anchored)
        n_states = len(self.config.states)
        loss: Tensor = self.crf(scores[:, :n_states], batch.targets, bounds_of(batch.lengths))
        if inner := batch.inner:  # The inner layers together weigh as much as the outermost.
            own = take_rows(scores.view(-1, n_states), self._tensor(inner.rows))
            loss = (loss + self.crf(own, *inner[1:]) / (self.config.n_layers - 1)) / 2
        if anchored := batch.anchored:
            now = take_rows(scores, self._tensor(anchored.tokens))[
                :, self._tensor(anchored.columns)
            ]
            drift = now.float() - self._tensor(anchored.scores)
            loss = loss + _ANCHOR_WEIGHT * drift.square().mean(dim=2).sum()
        if self.language_model is not None and longest > 1:
            pairs = np.flatnonzero(np.arange(longest) < batch.lengths[:, None] - 1)
            side = self.language_model(states, encoded, *map(self._tensor, (grid.ravel(), pairs)))
            loss = loss + regularisation.language_model_weight * side
        if gate is not None and regularisation.cosine_weight:
            # Σ_t g_t (1 - cos(m_t, stop_gradient(x_t))), where g_t is 0 for the unknown word.
            distances = 1 - functional.cosine_similarity(characters.float(), vectors.detach())
            weights = (
                batch.uses * (batch.rows != UNKNOWN_ROW).any(axis=0) * regularisation.cosine_weight
            )
            loss = loss + (distances * self._tensor(weights.astype(np.float32))).sum()
        return loss

    def count_parameters(self) -> int:
        """Those that tagging uses, other than word vectors."""
        parts = self.word_encoder, self.context_encoder, self.crf
        return sum(parameter.numel() for part in parts for parameter in part.parameters())

    def current_inputs(self) -> WordInputs:
        return WordInputs(self.config, self.embeddings.current())

    def encode_words(self, words: Sequence[str]) -> Array:
        @torch.no_grad()
        def run(chars: Array, vectors: Array) -> Array:
            encoded = self.word_encoder(self._tensor(chars), self._tensor(vectors)).encoded
            result: Array = encoded.float().cpu().numpy()
            return result

        return self.current_inputs().encode(words, run)

    def edges(self) -> Tensor | None:
        use = self.recipe.architecture.sentence_edges
        return self._tensor(self.encode_words(SENTENCE_EDGES)) if use else None

    def for_tagging(self) -> Network:
        """The network as it now stands, in evaluation mode, for the runtime's own decoder."""
        self.eval()
        edges = self.edges()

        @torch.no_grad()
        def score(words: Array, lengths: Array) -> Array:
            scores = self.context_encoder(self._tensor(words), self._tensor(lengths), edges)
            result: Array = scores.float().contiguous().cpu().numpy()
            return result

        transitions = self.crf.transitions().detach().cpu().numpy()
        evidence = self.lexicon.evidence() if self.lexicon else None
        return Network(self.encode_words, padding(score), transitions, evidence)
