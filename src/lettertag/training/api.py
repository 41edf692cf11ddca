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
    """Train a model, save it in the folder `output`, and give its tagger.

    The same data, settings, seed and thread count give the same model on the same machine.

    Args:
        data: A file, documents, (words, tags) or (text, spans) pairs, or a Hugging Face dataset.
            A list of files is one corpus.
        dev: Chooses the best epoch. Without it, a tenth of `data` is held out.
        recipe: A recipe's name or a TOML file.
        settings: Changes to the recipe, such as `{"epochs": 10}`.
        vectors: One or several of: a GloVe, word2vec or fastText file, a spaCy model folder, a
            Hugging Face encoder. Without any, `fast` starts from a built-in model, and
            "none" prevents that.
        lang: A language's code, for which to fetch the recommended vectors.
        from_model: A model to go on from. It keeps the labels that `data` does not use.
        separate_labels: Each file or folder, of `dev` too, was labelled only for the labels that
            it uses.
        partial: Spans were missed, so a word outside the marked ones may still be in one.
        patterns, terms, match_case, detect, phone_regions: Rules, as for `load`. They are saved
            in the model as text, with those of `from_model`, and play no part in training.
        lexicon: Lists, given as for `terms`, which the network learns how far to trust. They are
            saved as text too (docs/lexicon.md).
        resume: Go on from the checkpoint of an interrupted run, if there is one.
        overwrite: Replace a model that is at `output`. Nothing else is ever replaced.
        quiet: Show no progress on standard error.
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
