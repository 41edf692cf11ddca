"""What a run starts from: nothing, pretrained vectors, a built-in model or the user's own."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import asdict, replace

from lettertag.errors import LettertagError
from lettertag.runtime.model import Model
from lettertag.runtime.vectors import WordVectors
from lettertag.text.document import kind_of
from lettertag.training import licences
from lettertag.training.data.split import Split
from lettertag.training.finetune import format_1_words
from lettertag.training.progress import Progress
from lettertag.training.recipe import Recipe
from lettertag.training.vectors.sources import MULTILINGUAL, PathLike, mark_of, public_name
from lettertag.training.vectors.vocabulary import Inherited, coverage, public_words

_ENGLISH_COVERAGE = 0.85
_FOREIGN_RATE = 4e-3
_DROPOUTS = ("char_dropout", "feature_dropout", "input_dropout", "output_dropout")


class Start(NamedTuple):
    recipe: Recipe
    sources: list[str]
    """Of pretrained vectors, besides those of the base."""
    base: Model | None = None
    name: str | None = None
    """The base's, for the record."""
    takes_network: bool = False
    keeps_labels: bool = False

    def identity(self) -> dict[str, object]:
        checksum = self.base and self.base.checksum
        return {"vectors": list(map(mark_of, self.sources)), "the model to start from": checksum}

    def inherited_licences(self) -> licences.Licences:
        return (licences.of_model(self.base) if self.base else {}) | licences.of_sources(
            self.sources
        )

    def savable_words(self, seen: Counter[str]) -> set[str]:
        """Those of the new text, and of the base's where they are known, that are not too rare."""
        fewest = self.recipe.min_saved_count
        words = {word for word, n in seen.items() if n >= fewest}
        if self.base and self.base.format_version == 1:
            words.update(format_1_words.repeated_words(self.base, fewest))
        return words

    def inherited_words(self, savable: set[str], progress: Progress) -> Inherited | None:
        if self.base is None:
            return None
        vectors = self.base.vectors
        first, *others = vectors.tables
        n_rows = len(first.rows.learned)
        if self.base.format_version == 1 and isinstance(first, WordVectors) and n_rows > 1:
            first = format_1_words.with_rows_of(self.base, first, savable)
            if n_dropped := n_rows - len(first.rows.learned):
                progress.say(
                    f"Leaving out the vectors that {self.name} learned for {n_dropped:,} words "
                    "that may be rare in its text. --set min_saved_count=1 keeps them."
                )
        return Inherited(vectors._replace(tables=[first, *others]), public_words(self.base))

    def record(self) -> dict[str, str | None]:
        vectors = ", ".join(map(public_name, self.sources)) or None
        if self.base is None:
            return {"vectors": vectors, "started_from": None}
        parts = "vectors and network" if self.takes_network else "vectors"
        return {
            "vectors": ", ".join(filter(None, [self.base.training["vectors"], vectors])) or None,
            "started_from": self.name if self.keeps_labels else f"{self.name}'s {parts}",
        }


def continuing(model: PathLike, split: Split, recipe: Recipe, sources: list[str] | None) -> Start:
    """The model decides the network, and the recipe how it is trained."""
    if sources:
        raise LettertagError("With --from, the vectors are the model's. Drop --vectors and --lang.")
    base = Model(model)
    trained, default = base.training["recipe"], Recipe()
    inherited = asdict(base.architecture)
    if ":" in inherited["encoder"]:  # A model must not choose the code that we run.
        if ":" not in recipe.encoder:
            raise LettertagError(
                f"{model} has the encoder {inherited['encoder']}. Say where it is, "
                "with --set encoder=FILE.py:CLASS."
            )
        inherited["encoder"] = recipe.encoder
    for key, value in inherited.items():
        if getattr(recipe, key) not in (value, getattr(default, key)):
            raise LettertagError(f"{model} has {key}={value}, which cannot change. Leave it out.")
    is_same_kind = base.config.has_spans == (kind_of(split.train) == "spans")
    if is_same_kind:  # More noise, decay or steps would wear the old labels away.
        gentle = {key: trained[key] for key in _DROPOUTS if key in trained}
        gentle |= {"weight_decay": 0.0, "most_epochs": 12}
        inherited |= {k: v for k, v in gentle.items() if getattr(recipe, k) == getattr(default, k)}
    return Start(replace(recipe, **inherited), [], base, base.name, True, is_same_kind)


def fresh(
    split: Split,
    recipe: Recipe,
    sources: list[str] | None,
    recommended: list[str],
    progress: Progress,
) -> Start:
    """Where the user chose no vectors, a built-in model lends its own, and its network.

    What that knows of names, capitals and digits helps in other languages and scripts too.
    """
    if sources is not None or not recipe.built_in_start:
        if sources is None and not recommended:
            progress.say("This recipe has no vectors of its own. Expect better with --vectors.")
        return Start(recipe, list(dict.fromkeys((sources or []) + recommended)))
    name = "en-ner" if kind_of(split.train) == "spans" else "en-pos"
    base = Model(name)
    words = (w for doc in split.train for s in doc.sentences for w in s.words if w.isalpha())
    counts = Counter(words)
    covered = coverage(base.vectors.words, counts)[0] if counts else 0
    fits = recipe.architecture == base.architecture
    advice = "With much data, --vectors from its own field may do better"
    if covered < _ENGLISH_COVERAGE:
        rate = _FOREIGN_RATE if recipe.learning_rate == "auto" else recipe.learning_rate
        recipe = replace(recipe, fine_tune=True, learning_rate=rate)
        advice = (
            "They do not fit this text, so its words get vectors of their own. "
            f"--lang CODE adds those of {MULTILINGUAL}, which do better"
        )
    if recommended:
        advice = f"Those of {recommended[0]} are added"
    start = Start(recipe, recommended, base, name, takes_network=fits)
    progress.say(
        f"Starting from {start.record()['started_from']}. The vectors are English, and cover "
        f"{covered:.0%} of the words. {advice}; --vectors none starts from nothing."
    )
    return start
