"""Every setting of a training run, and the named recipes. docs/training.md explains each key."""

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import xxhash
from msgspec import Meta
from msgspec.structs import fields, replace

from lettertag.errors import LettertagError
from lettertag.runtime.config import MOST_LAYERS, Architecture, Count, Size
from lettertag.scoring import Metric

Rate = Annotated[float, Meta(ge=0, lt=1)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]


class _Part(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Its fields' names are keys of `--set`, and so must differ from those of other parts."""


class Starting(_Part, frozen=True):
    built_in_start: bool = True
    initialisation: Literal["pytorch", "glorot", "normal"] = "pytorch"
    layers: Annotated[int, Meta(ge=1, le=MOST_LAYERS)] | Literal["auto"] = "auto"


class Words(_Part, frozen=True):
    """Which words and characters the network knows, and their vectors."""

    word_width: Size = 64
    own_vectors: bool = False
    fine_tune: bool = False
    standardise_vectors: bool = True
    unseen_vectors: bool = True
    max_vectors: Size = 400_000
    widest_vectors: Size = 300
    vector_bits: Literal[4, 8] = 4
    min_word_count: Size = 2
    min_char_count: Size = 2


class Regularisation(_Part, frozen=True):
    char_dropout: Rate = 0.3
    char_masking: Rate = 0.03
    word_masking: Rate = 0.02
    word_dropout: Rate = 0.03
    feature_dropout: Rate = 0.3
    input_dropout: Rate = 0.25
    output_dropout: Rate = 0.4
    swap_rate: Rate = 0.25
    run_on_rate: Rate = 0.5
    case_noise: Rate = 0.0
    language_model_weight: Amount = 0.03
    cosine_weight: Amount = 1.0
    per_token: bool = False
    full_matrix_labels: Count = 12


class Optimisation(_Part, frozen=True):
    optimizer: Literal["adamw", "sgd", "adadelta"] = "adamw"
    learning_rate: Amount | Literal["auto"] = "auto"
    momentum: Rate = 0.9
    weight_decay: Amount = 0.2
    schedule: Literal["linear", "inverse"] = "linear"
    rate_decay: Amount = 0.0
    clip_norm: Amount = 1.0
    loss_per: Literal["word", "sentence", "batch"] = "word"
    batching: Literal["similar", "random", "equal"] = "similar"
    batch_size: Size | Literal["auto"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


class Stopping(_Part, frozen=True):
    """How long to train, and which epoch to keep."""

    epochs: Count | Literal["auto"] = "auto"
    patience: Count = 0
    most_epochs: Size = 30
    training_words: Size = 5_700_000
    metric: str = "auto"


class Saving(_Part, frozen=True):
    learn_conventions: bool = True
    context: bool = True
    int8: bool = True
    table_words: Size = 100_000
    min_saved_count: Size = 2
    save_vocabulary: bool = False


def _fast_architecture() -> Architecture:
    return Architecture(
        encoder="intnet5",
        encoder_options={},
        bottleneck_width=64,
        combiner="concat",
        project_chars=False,
        projection_width=96,
        hidden_width=112,
        narrow_width=0,
        peepholes=False,
        word_edges=False,
        sentence_edges=False,
        scheme="bioes",
        forbid_illegal=True,
        case_fallback="any",
        zero_digits=False,
    )


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """The defaults are the recipe `fast`. Users name a setting by its field alone."""

    starting: Starting = Starting()
    architecture: Architecture = msgspec.field(default_factory=_fast_architecture)
    words: Words = Words()
    regularisation: Regularisation = Regularisation()
    optimisation: Optimisation = Optimisation()
    stopping: Stopping = Stopping()
    saving: Saving = Saving()
    chosen: frozenset[str] = frozenset()
    """The keys that a recipe or the user set, even to their defaults. Others may be adjusted."""

    def settings(self) -> dict[str, Any]:
        """Every value, by its key."""
        return {key: getattr(getattr(self, part), key) for key, (part, _) in KEYS.items()}

    def changed(self, settings: Mapping[str, Any]) -> Recipe:
        """With these values, which are checked, in place of its own."""
        recipe = self
        for key, value in settings.items():
            part, kind = KEYS[key]
            try:
                checked = msgspec.convert(value, kind, strict=False)
            except msgspec.ValidationError as error:
                raise LettertagError(
                    f"Bad value in the recipe: {error} - at `{key}`. See docs/training.md."
                ) from error
            recipe = replace(recipe, **{part: replace(getattr(recipe, part), **{key: checked})})
        return recipe

    def with_defaults(self, settings: Mapping[str, Any]) -> Recipe:
        """With these values, wherever nobody chose one."""
        return self.changed({k: v for k, v in settings.items() if k not in self.chosen})

    def encoder_code(self) -> str | None:
        """A checksum of the user's file, if the encoder is in one."""
        file = Path(self.architecture.encoder.rpartition(":")[0])
        return xxhash.xxh3_64_hexdigest(file.read_bytes()) if file.is_file() else None

    def sized_for(
        self, n_words: int, *, is_pretrained: bool = False, n_label_sets: int = 1
    ) -> Recipe:
        """Replace each `auto` size by one that suits this much training data.

        Each separate set of labels learns only from its own files, so each gets `training_words`.
        """
        epochs = round(self.stopping.training_words * n_label_sets / n_words)
        batch_words = min(max(n_words // 50, 100), 900)
        sizes = {
            "learning_rate": 2e-3 if is_pretrained else 5e-3,
            "batch_size": batch_words if self.optimisation.batching == "similar" else 32,
            "epochs": min(max(epochs, 6), self.stopping.most_epochs),
        }
        settings = self.settings()
        return self.changed({key: size for key, size in sizes.items() if settings[key] == "auto"})


KEYS: dict[str, tuple[str, Any]] = {
    field.name: (part.name, field.type)
    for part in fields(Recipe)
    if part.name != "chosen"
    for field in fields(part.type)
}
"""Each key of `--set` and of a recipe's file, with its part and its type."""


def _named_recipes() -> dict[str, dict[str, Any]]:
    return tomllib.loads(resources.files(__package__).joinpath("recipes.toml").read_text("utf-8"))


def suggest(kind: str, name: str, known: Iterable[str]) -> str:
    known = list(known)
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    remedy = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."
    return f"Unknown {kind} {name!r}. {remedy}"


def parse_settings(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` strings. A value is TOML, or else plain text."""
    settings = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise LettertagError(f"--set takes KEY=VALUE, like epochs=10, not {assignment!r}.")
        try:
            settings[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key] = value
    return settings


def _overlay(recipe: Recipe, changes: Mapping[str, Any], origin: str) -> Recipe:
    if changes.get("encoder", recipe.architecture.encoder) != recipe.architecture.encoder:
        recipe = recipe.changed({"encoder_options": {}})  # They were the other encoder's.
    for key, value in changes.items():
        name, _, option = key.replace("-", "_").partition(".")
        if name not in KEYS or (option and name != "encoder_options"):
            raise LettertagError(f"{origin}: {suggest('key', key, KEYS)}")
        if name == "encoder_options" and (option or isinstance(value, dict)):
            value = recipe.architecture.encoder_options | ({option: value} if option else value)
        recipe = replace(recipe.changed({name: value}), chosen=recipe.chosen | {name})
    return recipe


def _read(name: str) -> Recipe:
    named = _named_recipes()
    if name in named:
        changes = named[name]
        base = changes.pop("base", None)
        return _overlay(_read(base) if base else Recipe(), changes, name)
    if not name.lower().endswith(".toml"):
        raise LettertagError(f"{suggest('recipe', name, named)} A file's name must end in .toml.")
    try:
        changes = tomllib.loads(Path(name).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise LettertagError(f"Cannot read the recipe {name}: {error}") from error
    base = str(changes.pop("base", "fast"))
    if base not in named:
        raise LettertagError(f"{name}: {suggest('base', base, named)}")
    return _overlay(_read(base), changes, name)


def resolve(
    recipe: str | os.PathLike[str] | Recipe, settings: Mapping[str, Any] | None = None
) -> Recipe:
    """A named recipe or a TOML file, with `settings` on top."""
    base = recipe if isinstance(recipe, Recipe) else _read(os.fspath(recipe))
    resolved = _overlay(base, settings or {}, "--set")
    if resolved.architecture.combiner == "attention" and resolved.architecture.encoder == "none":
        raise LettertagError("combiner=attention needs a character encoder, not encoder=none.")
    Metric.parse(resolved.stopping.metric)
    return resolved
