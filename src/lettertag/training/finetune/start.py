"""What a run starts from: nothing, pretrained vectors, a built-in model or the user's own."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from lettertag.errors import LettertagError
from lettertag.runtime.catalogue import DEFAULT_MODEL, MULTILINGUAL_CODES, MULTILINGUAL_MODEL
from lettertag.runtime.config import Architecture
from lettertag.runtime.model import Model
from lettertag.runtime.words.vectors import WordVectors
from lettertag.text.document import kind_of
from lettertag.text.languages import languages_of
from lettertag.training.data.split import Split
from lettertag.training.finetune import format_1_words
from lettertag.training.progress import Progress
from lettertag.training.recipe import Recipe
from lettertag.training.vectors.sources import (
    BEST,
    PathLike,
    best_sources,
    language_sources,
    public_name,
    version_of,
)
from lettertag.training.vectors.vocabulary import Inherited, coverage, public_words

log = logging.getLogger(__name__)
_ENGLISH_COVERAGE = 0.85
_FOREIGN_RATE = 4e-3
_DROPOUTS = ("char_dropout", "feature_dropout", "input_dropout", "output_dropout")
_GENTLE = {"weight_decay": 0.0, "most_epochs": 12}
"""More noise than the model had, or more decay or steps, would wear its labels away."""
_WORDS_AS_THEY_ARE = {"word_dropout": 0.0, "word_masking": 0.0}
"""Plain tags may hang on a word's being unknown, as for a misspelling. Hiding sound words would
teach that such a word is sound."""
_VECTOR_KEYS = ("word_width", "standardise_vectors", "max_vectors", "widest_vectors", "vector_bits")
"""These shape a table of vectors when it is first made."""


class Start(NamedTuple):
    recipe: Recipe
    sources: list[str]
    """Of pretrained vectors, besides those of the base."""
    base: Model | None = None
    takes_network: bool = False
    keeps_labels: bool = False

    @property
    def parent(self) -> Model | None:
        """The base, if the new model keeps its labels and tokenizer."""
        return self.base if self.keeps_labels else None

    def identity(self) -> dict[str, object]:
        checksum = self.base and self.base.checksum
        return {"vectors": list(map(version_of, self.sources)), "the model to start from": checksum}

    @property
    def fewest_occurrences(self) -> int:
        """Of any word that leaves a trace. A base with a lower bar passes its own words on."""
        own = self.recipe.saving.min_saved_count
        if self.base is None or self.base.is_built_in:
            return own
        return min(own, int(self.base.training.get("fewest_occurrences", own)))

    def savable_words(self, seen: Counter[str]) -> set[str]:
        """Those of the new text, and of the base's where they are known, that are not too rare."""
        fewest = self.recipe.saving.min_saved_count
        words = {word for word, n in seen.items() if n >= fewest}
        if self.base and self.base.format_version == 1:
            words.update(format_1_words.repeated_words(self.base, fewest))
        return words

    def inherited_words(self, seen: Counter[str], progress: Progress) -> Inherited | None:
        if self.base is None:
            return None
        vectors = self.base.vectors
        first, *others = vectors.tables
        n_rows = len(first.rows.learned)
        if self.base.format_version == 1 and isinstance(first, WordVectors) and n_rows > 1:
            first = format_1_words.with_rows_of(self.base, first, self.savable_words(seen))
            if n_dropped := n_rows - len(first.rows.learned):
                progress.say(
                    f"Leaving out the vectors that {self.base.name} learned for {n_dropped:,} "
                    "words that may be rare in its text. --set min_saved_count=1 keeps them."
                )
        n_extra = self.base.training.get("extra_vectors", 0)
        return Inherited(
            vectors._replace(tables=[first, *others]), public_words(self.base), n_extra
        )

    def record(self) -> dict[str, str | None]:
        vectors = ", ".join(map(public_name, self.sources)) or None
        if self.base is None:
            return {"vectors": vectors, "started_from": None}
        parts = "vectors and network" if self.takes_network else "vectors"
        return {
            "vectors": ", ".join(filter(None, [self.base.training["vectors"], vectors])) or None,
            "started_from": self.base.name if self.keeps_labels else f"{self.base.name}'s {parts}",
        }


def _conflicts(recipe: Recipe, fixed: dict[str, Any]) -> list[str]:
    settings = recipe.settings()
    return [key for key, value in fixed.items() if key in recipe.chosen and settings[key] != value]


def _recorded(base: Model, keys: Iterable[str]) -> dict[str, Any]:
    """Those of these settings that the base recorded under the same names."""
    return {key: base.training["recipe"][key] for key in keys if key in base.training["recipe"]}


def _can_hold(architecture: Architecture, base: Model) -> bool:
    """Whether it is the base's, or only wider."""
    old = base.architecture
    return architecture == replace(
        old,
        projection_width=max(old.projection_width, architecture.projection_width),
        hidden_width=max(old.hidden_width, architecture.hidden_width),
    )


def start_from_model(
    model: PathLike, split: Split, recipe: Recipe, sources: list[str] | None
) -> Start:
    """The model decides the network, and the recipe how it is trained."""
    if sources:
        raise LettertagError("With --from, the vectors are the model's. Drop --vectors and --lang.")
    base = Model(model)
    fixed = asdict(base.architecture) | _recorded(base, _VECTOR_KEYS)
    if ":" in base.architecture.encoder:  # A model must not choose the code that we run.
        if ":" not in recipe.architecture.encoder:
            raise LettertagError(
                f"{model} has the encoder {base.architecture.encoder}. Say where it is, "
                "with --set encoder=FILE.py:CLASS."
            )
        del fixed["encoder"]
    for key in _conflicts(recipe, fixed):
        raise LettertagError(f"{model} has {key}={fixed[key]}, which cannot change. Leave it out.")
    recipe = recipe.changed(fixed)
    if kind_of(split.train) == "plain":
        recipe = recipe.with_defaults(_WORDS_AS_THEY_ARE)
    is_same_kind = base.config.has_spans == (kind_of(split.train) == "spans")
    if is_same_kind:
        if _conflicts(recipe, {"learn_conventions": False}):
            log.warning("learn_conventions has no effect: the tokenizer is that of %s.", model)
        recipe = recipe.with_defaults(_recorded(base, _DROPOUTS) | _GENTLE)
    return Start(recipe, [], base, takes_network=True, keeps_labels=is_same_kind)


def _is_for_many_languages(split: Split, language: str | None) -> bool:
    """Whether the multilingual model knows the language that was named, or else the text's."""
    if language:
        return any(language in codes.split() for codes in MULTILINGUAL_CODES.values())
    found = set(languages_of(split.train)) - {"English"}
    return bool(found) and found <= MULTILINGUAL_CODES.keys()


def _fitted_to_english(recipe: Recipe, base: Model, split: Split) -> tuple[Recipe, str, str]:
    """The recipe, how well the English vectors suit the text, and what may do better."""
    words = (w for doc in split.train for s in doc.sentences for w in s.words if w.isalpha())
    counts = Counter(words)
    covered = coverage(base.vectors.words, counts)[0] if counts else 0
    fit = f"The vectors are English, and cover {covered:.0%} of the words"
    if covered >= _ENGLISH_COVERAGE:
        return recipe, fit, "With much data, --vectors from its own field may do better"
    recipe = recipe.with_defaults({"fine_tune": True})
    if recipe.optimisation.learning_rate == "auto":
        recipe = recipe.changed({"learning_rate": _FOREIGN_RATE})
    remedy = ", so its words get vectors of their own" if recipe.words.fine_tune else ""
    return recipe, fit, f"They do not fit this text{remedy}. --lang CODE gives some that do"


def start_afresh(
    split: Split,
    recipe: Recipe,
    sources: list[str] | None,
    language: str | None,
    progress: Progress,
) -> Start:
    """Where the user chose no vectors, a built-in model lends its own, and its network.

    What an English one knows of names, capitals and digits helps in any language and script.
    """
    recommended, has_spans = language_sources(language), kind_of(split.train) == "spans"
    if not has_spans:
        recipe = recipe.with_defaults(_WORDS_AS_THEY_ARE | {"own_vectors": True})
    if wants_best := BEST in (sources or []):
        recommended = best_sources(split.train, recommended)
        progress.say(
            f"The best vectors for this text are the word pieces of {', '.join(recommended)}."
        )
        sources = [source for source in sources or [] if source != BEST] or None
    if sources is not None or not recipe.starting.built_in_start:
        if sources is None and not recommended:
            progress.say("This recipe has no vectors of its own. Expect better with --vectors.")
        return Start(recipe, list(dict.fromkeys((sources or []) + recommended)))
    if _is_for_many_languages(split, language):
        base, recommended = Model(MULTILINGUAL_MODEL), recommended if wants_best else []
        fit = f"The {'language' if language else 'text seems to be in a language that'} is built in"
        advice = "With much data, --vectors best may do better"
    else:
        base = Model(DEFAULT_MODEL if has_spans else "en-pos")
        recipe, fit, advice = _fitted_to_english(recipe, base, split)
    if recommended:
        advice = f"The vectors of {', '.join(recommended)} are added"
    elif unused := _conflicts(recipe, _recorded(base, _VECTOR_KEYS)):
        log.warning("Without --vectors, these have no effect: %s.", ", ".join(unused))
    start = Start(recipe, recommended, base, takes_network=_can_hold(recipe.architecture, base))
    progress.say(
        f"Starting from {start.record()['started_from']}. {fit}. {advice}; "
        "--vectors none starts from nothing."
    )
    return start
