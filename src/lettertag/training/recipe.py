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

from lettertag.errors import LettertagError
from lettertag.runtime.config import Architecture, CaseFallback, Count, Size
from lettertag.scoring import Metric

Rate = Annotated[float, Meta(ge=0, lt=1)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]


class Recipe(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defaults are the recipe `fast`."""

    built_in_start: bool = True
    # The network
    encoder: str = "intnet5"
    encoder_options: dict[str, Any] = {}
    bottleneck_width: Size = 64
    combiner: Literal["concat", "attention"] = "concat"
    project_chars: bool = False
    # With the two pinned channels of the int8 export, these fill whole vector registers.
    projection_width: Count = 94
    hidden_width: Size = 110
    narrow_width: Count = 0
    peepholes: bool = False
    word_edges: bool = False
    sentence_edges: bool = False
    scheme: Literal["bioes", "as-written"] = "bioes"
    forbid_illegal: bool = True
    initialisation: Literal["pytorch", "glorot", "normal"] = "pytorch"
    # Words and their vectors
    word_width: Size = 64
    fine_tune: bool = False
    standardise_vectors: bool = True
    unseen_vectors: bool = True
    max_vectors: Size = 400_000
    widest_vectors: Size = 300
    vector_bits: Literal[4, 8] = 4
    case_fallback: CaseFallback = "any"
    zero_digits: bool = False
    min_word_count: Size = 2
    min_char_count: Size = 2
    # Regularisation
    char_dropout: Rate = 0.3
    char_masking: Rate = 0.03
    word_masking: Rate = 0.02
    word_dropout: Rate = 0.03
    feature_dropout: Rate = 0.3
    input_dropout: Rate = 0.25
    output_dropout: Rate = 0.4
    swap_rate: Rate = 0.25
    case_noise: Rate = 0.0
    language_model_weight: Amount = 0.03
    cosine_weight: Amount = 1.0
    per_token: bool = False
    # Optimisation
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
    epochs: Count | Literal["auto"] = "auto"
    patience: Count = 0
    most_epochs: Size = 30
    training_words: Size = 5_700_000
    metric: str = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    # The saved model
    learn_conventions: bool = True
    context: bool = True
    int8: bool = True
    table_words: Size = 100_000
    min_saved_count: Size = 2
    save_vocabulary: bool = False

    @property
    def architecture(self) -> Architecture:
        return Architecture(**{key: getattr(self, key) for key in Architecture.__struct_fields__})

    def encoder_code(self) -> str | None:
        """A checksum of the user's file, if the encoder is in one."""
        file = Path(self.encoder.rpartition(":")[0])
        return xxhash.xxh3_64_hexdigest(file.read_bytes()) if file.is_file() else None

    def sized_for(self, n_words: int, *, is_pretrained: bool = False) -> "Recipe":
        """Replace each `auto` size by one that suits this much training data."""
        sizes: dict[str, Any] = {}
        if self.learning_rate == "auto":
            sizes["learning_rate"] = 2e-3 if is_pretrained else 5e-3
        if self.batch_size == "auto":
            words = min(max(n_words // 50, 100), 900)
            sizes["batch_size"] = words if self.batching == "similar" else 32
        if self.epochs == "auto":
            sizes["epochs"] = min(max(round(self.training_words / n_words), 6), self.most_epochs)
        return msgspec.structs.replace(self, **sizes)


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


def _overlay(values: dict[str, Any], changes: Mapping[str, Any], origin: str) -> dict[str, Any]:
    values = dict(values)
    if changes.get("encoder", values.get("encoder")) != values.get("encoder"):
        values["encoder_options"] = {}  # They were the other encoder's.
    for key, value in changes.items():
        name, _, option = key.replace("-", "_").partition(".")
        if name not in Recipe.__struct_fields__ or (option and name != "encoder_options"):
            raise LettertagError(f"{origin}: {suggest('key', key, Recipe.__struct_fields__)}")
        if name == "encoder_options" and (option or isinstance(value, dict)):
            value = values.get(name, {}) | ({option: value} if option else value)
        values[name] = value
    return values


def _values_of(name: str) -> dict[str, Any]:
    named = _named_recipes()
    if name in named:
        changes = named[name]
        base = changes.pop("base", None)
        return _overlay(_values_of(base) if base else {"encoder": "intnet5"}, changes, name)
    if not name.lower().endswith(".toml"):
        raise LettertagError(f"{suggest('recipe', name, named)} A file's name must end in .toml.")
    try:
        changes = tomllib.loads(Path(name).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise LettertagError(f"Cannot read the recipe {name}: {error}") from error
    base = str(changes.pop("base", "fast"))
    if base not in named:
        raise LettertagError(f"{name}: {suggest('base', base, named)}")
    return _overlay(_values_of(base), changes, name)


def resolve(
    recipe: str | os.PathLike[str] | Recipe, settings: Mapping[str, Any] | None = None
) -> Recipe:
    """A named recipe or a TOML file, with `settings` on top."""
    if isinstance(recipe, Recipe):
        values = msgspec.structs.asdict(recipe)
    else:
        values = _values_of(os.fspath(recipe))
    try:
        resolved = msgspec.convert(_overlay(values, settings or {}, "--set"), Recipe, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`")
        raise LettertagError(f"Bad value in the recipe: {cause}. See docs/training.md.") from error
    if resolved.combiner == "attention" and resolved.encoder == "none":
        raise LettertagError("combiner=attention needs a character encoder, not encoder=none.")
    Metric.parse(resolved.metric)
    return resolved
