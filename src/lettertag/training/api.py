"""`lettertag.train`. Importing this module does not yet import PyTorch."""

from collections.abc import Mapping
from typing import Any

from lettertag.formats.in_memory import Data
from lettertag.runtime.rules.definition import Names, Patterns, Rules, Terms
from lettertag.runtime.tagger import Tagger
from lettertag.training.plan import make_plan
from lettertag.training.recipe import Recipe
from lettertag.training.vectors.sources import PathLike, VectorSources


def train(
    data: Data,
    dev: Data | None = None,
    *,
    output: PathLike,
    recipe: PathLike | Recipe = "fast",
    settings: Mapping[str, Any] | None = None,
    vectors: VectorSources = None,
    lang: str | None = None,
    from_model: PathLike | None = None,
    separate_labels: bool = False,
    partial: bool = False,
    patterns: Patterns | None = None,
    terms: Terms | None = None,
    match_case: bool = False,
    detect: Names | None = None,
    phone_regions: Names | None = None,
    lexicon: Terms | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> Tagger:
    """Train a model, save it, and give its tagger.

    The same data, settings, seed and thread count give the same model on the same machine. It needs
    the `train` extra. See docs/training.md.

    Args:
        data: The labelled data: a file, documents, (words, tags) or (text, spans) pairs, or one
            split of a Hugging Face dataset. A list of files is one corpus.
        dev: The data on which the best epoch is chosen, in any form that `data` may have. Without
            it, a tenth of `data` is held out.
        output: The folder for the model, which appears whole or not at all.
        recipe: The name of a recipe, such as `fast` or `accurate`, or the path of a TOML file.
        settings: Changes to the recipe, such as `{"epochs": 10}`. The keys are in docs/training.md.
        vectors: One source of word vectors or several: a GloVe, word2vec or fastText file, a spaCy
            model's folder, or a Hugging Face encoder. Without any, `fast` starts from a built-in
            model, and `"none"` prevents that.
        lang: The code of the text's language, such as `de`. A language of `multi-ner` starts from
            that model, offline. For any other, word pieces are fetched from the Hugging Face hub.
        from_model: A model to go on from, named as for `load`. The new model keeps those of its
            labels that `data` does not use.
        separate_labels: True says that each file or folder, of `dev` too, was labelled only for the
            labels that it uses.
        partial: True says that spans were missed, so that a word outside the marked ones may still
            be in one.
        patterns: For each label, regular expressions to save with the model, as `load` takes them.
            They play no part in training.
        terms: For each label, words and phrases to save with the model, as `load` takes them. They
            are saved as plain text, and play no part in training.
        lexicon: For each label, a list that the network learns how far to trust, given as for
            `terms`. It is saved as plain text too. See docs/lexicon.md.
        seed: The seed of the random numbers. It does not change what is held out.
        threads: How many threads to train with. The default is one for each core, and just one for
            small data.
        device: Where to train: `cpu`, `cuda`, or `auto` for a GPU if there is one.
        resume: True goes on from the checkpoint of an interrupted run, if there is one.
        overwrite: True replaces a model that is at `output`. Nothing else is ever replaced.
        quiet: True shows no progress on standard error.

    The other arguments are as for `load`.
    """
    plan = make_plan(
        data,
        dev,
        output=output,
        recipe=recipe,
        settings=settings,
        vectors=vectors,
        lang=lang,
        from_model=from_model,
        separate_labels=separate_labels,
        partial=partial,
        rules=Rules.of(
            patterns=patterns,
            terms=terms,
            match_case=match_case,
            detect=detect,
            phone_regions=phone_regions,
            lexicon=lexicon,
        ),
        seed=seed,
        threads=threads,
        device=device,
        resume=resume,
        overwrite=overwrite,
        quiet=quiet,
    )
    from lettertag.training.run import train_and_save

    return train_and_save(plan)
