"""What a saved model may hold of its training text, and saying so (docs/training.md).

A word that is too rare leaves no trace. Others are saved only as hashes, in the order of those,
and only where tagging needs them. The tokenizer's few own words are text, and are named.
"""

from collections import Counter
from collections.abc import Container

from msgspec.structs import replace

from lettertag.runtime.config import ModelConfig
from lettertag.runtime.model import Model
from lettertag.runtime.rules.definition import Rules
from lettertag.runtime.tables import Vectors
from lettertag.text.conventions import Conventions, lexicon_hash

_WORD_LISTS = ("abbreviations", "hyphen_prefixes", "clitics", "proclitics", "units")


def by_frequency(counts: Counter[str], fewest: int = 1) -> list[str]:
    """Ties are in alphabetical order. In order of appearance, they would read as the text."""
    return sorted((w for w, n in counts.items() if n >= fewest), key=lambda w: (-counts[w], w))


def vocabulary_to_save(seen: Counter[str], parent: Model | None) -> list[str]:
    earlier = parent.training_words if parent else None
    return list(dict.fromkeys((earlier or []) + by_frequency(seen)))


def without_rare_abbreviations(conventions: Conventions, savable: Container[str]) -> Conventions:
    own = conventions.abbreviations - Conventions().abbreviations
    rare = {word for word in own if word not in savable}
    return replace(conventions, abbreviations=conventions.abbreviations - rare)


def with_hashed_lexicon(conventions: Conventions, savable: Container[str]) -> Conventions:
    words = [word for word in conventions.lexicon if word in savable]
    return replace(
        conventions,
        lexicon=frozenset(),
        hashed_lexicon=conventions.hashed_lexicon.union(map(lexicon_hash, words)),
        longest_hashed=max([conventions.longest_hashed, *map(len, words)]),
    )


def disclosures(
    config: ModelConfig, vectors: Vectors, *, fewest: int, n_extra: int, n_listed: int
) -> list[str]:
    """What the model holds of its text, for its card and for whoever trains it.

    Args:
        fewest: How often a word had to occur.
        n_extra: How many pretrained vectors were kept only because the text has their words.
        n_listed: The length of the saved vocabulary.
    """
    conventions, usual = config.conventions, Conventions()
    often = f"seen at least {fewest} times" if fewest > 1 else "however rare"
    hashed = {
        "with vectors of their own": len(vectors.tables[0].rows.learned) - 1,
        "in the tokenizer's lexicon": len(conventions.hashed_lexicon),
    }
    held = [f"all {n_listed:,} training words, in vocabulary.json"] if n_listed else []
    held += [f"hashes of words {often}, {where} ({n:,})" for where, n in hashed.items() if n]
    if n_extra:
        held.append(f"the pretrained vectors of words {often}, beyond max_vectors ({n_extra:,})")
    for name in _WORD_LISTS:
        if own := sorted(getattr(conventions, name) - getattr(usual, name)):
            held.append(f"the tokenizer's {name.replace('_', ' ')} {' '.join(own)}")
    return [*held, f"an alphabet of {len(config.alphabet):,} characters", "the labels' names"]


def rule_disclosures(rules: Rules) -> list[str]:
    """Saved rules are text, and a list of terms may be one of patients or customers."""
    held = [f"all {len(own.entries):,} terms for {own.label}" for own in rules.terms]
    held += [f"all {len(own.entries):,} entries of the list {own.label}" for own in rules.lexicon]
    held += [f"the patterns for {label}" for label in dict(rules.patterns)]
    return [f"{item}, as text in rules.json" for item in held]
