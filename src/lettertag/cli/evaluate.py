from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lettertag.cli import applicable, options, terminal
from lettertag.errors import LettertagError
from lettertag.formats import Corpus, ReadOptions
from lettertag.formats.losses import is_by_model
from lettertag.scoring import Counts, Scores, evaluate
from lettertag.scoring.calibration import calibration_error
from lettertag.scoring.mistakes import KINDS, Mistake, confusion, confusion_table, find_mistakes
from lettertag.scoring.vocabulary import vocabulary_breakdown
from lettertag.staging import check_output, refuse_inputs, staged
from lettertag.text.document import Document
from lettertag.text.relabelling import relabelled

_WIDEST_MATRIX = 13


def _counts_table(heading: str, rows: dict[str, Counts]) -> list[str]:
    body = [
        [name, *(f"{100 * value:.2f}" for value in (c.precision, c.recall, c.f1)), c.gold]
        for name, c in rows.items()
    ]
    return terminal.table([[heading, "precision", "recall", "F1", "support"], *body])


def _count_kinds(mistakes: list[Mistake]) -> dict[str, int]:
    kinds = Counter(mistake.kind for mistake in mistakes)
    return {kind: kinds[kind] for kind in KINDS}


def _report(scores: Scores, vocabulary: dict[str, Counts] | None) -> None:
    mistakes = find_mistakes(scores)
    low, high = scores.interval
    terminal.say(*_counts_table("label", scores.per_label), "")
    if scores.per_layer:
        terminal.say(*_counts_table("layer", scores.per_layer), "")
    if vocabulary:
        terminal.say(*_counts_table("vocabulary", vocabulary), "")
    golds, columns, counts = confusion_table(scores, mistakes)
    if len(columns) <= _WIDEST_MATRIX:
        rows = [[gold, *(counts[gold, column] for column in columns)] for gold in golds]
        terminal.say(*terminal.table([["gold \\ predicted", *columns], *rows]), "")
    if (error := calibration_error(scores)) is not None:
        terminal.say(f"Expected calibration error of the spans' scores: {error:.3f}.")
    totals = f"Precision {100 * scores.precision:.2f}, recall {100 * scores.recall:.2f}"
    terminal.say(
        f"Errors: {', '.join(f'{n} {kind}' for kind, n in _count_kinds(mistakes).items())}.",
        f"Rule: {scores.rule}. Support {scores.total.gold}.",
        f"{totals}, word accuracy {100 * scores.accuracy:.2f}.",
        f"{scores.summary}, 95% bootstrap interval "
        f"{100 * low:.2f} to {100 * high:.2f} over {scores.resampled_unit}.",
    )


def _read_predictions(path: Path, reading: ReadOptions, column: str | None) -> Corpus:
    # The gold file's format and columns say nothing about this one's.
    unit = None if reading.offsets == "words" else reading.offsets
    own = replace(
        reading,
        format=None,
        tag_column=column,
        more_tag_columns=(),
        part=None,
        ends=None,
        offsets=unit,
    )
    corpus = Corpus(path, own, quiet=True)
    if corpus.format == "label-studio" and column is None:
        return Corpus(path, replace(own, tag_column="predictions"), quiet=True)
    return corpus


@options.takes_rules
@options.tags_text
@options.reads_files
def run(
    reading: ReadOptions,
    tagging: dict[str, Any],
    rules: dict[str, Any],
    gold: Annotated[Path, Argument(help="Labelled data in any format.")],
    model: Annotated[str | None, Option("--model", "-m", help="Score this model.")] = None,
    predicted: Annotated[Path | None, Option(help="Score this file of predictions.")] = None,
    predicted_column: Annotated[str | None, Option(help="The column of tags in that file.")] = None,
    strict: Annotated[bool, Option("--strict", help="Illegal tag sequences are no spans.")] = False,
    metric: Annotated[
        str | None,
        Option(help="The main score: f1, f0.5, or f0.5:LABEL.", show_default="the model's, or f1"),
    ] = None,
    alternatives: Annotated[Path | None, Option(help="Other accepted spans, as in BC2GM.")] = None,
    training: Annotated[
        list[Path] | None,
        Option(help="The model's training file, for the scores by vocabulary. Repeat it."),
    ] = None,
    as_json: options.Json = False,
    html: Annotated[
        Path | None, Option(help="Write a page with each error in its sentence.")
    ] = None,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score a model, or a file of predictions, against gold labels."""
    if (model is None) == (predicted is None):
        raise LettertagError("Give either --model MODEL or --predicted FILE.")
    for_tagging = options.given(tagging | rules)
    applicable.only_with("model", is_given=not predicted, training=training, **for_tagging)
    applicable.only_with("predicted", is_given=bool(predicted), predicted_column=predicted_column)
    if html:
        refuse_inputs(html, filter(None, [gold, predicted, alternatives, *(training or ())]))
        check_output(html, overwrite=overwrite)
    guesses: Iterable[Document]
    if predicted:
        # A tagged copy has every record of the gold file, labelled or not.
        reading = replace(reading, keep_unlabelled=True)
        documents = list(Corpus(gold, reading))
        guesses, known, subject = (
            _read_predictions(predicted, reading, predicted_column),
            None,
            predicted.name,
        )
    else:
        from lettertag.analysis.inspection import known_words, training_words
        from lettertag.runtime.tagger import load

        tagger = load(model, threads=threads, **tagging, **rules)
        applicable.to_model(tagger)
        documents = list(Corpus(gold, reading))
        if all(document.presplit for document in documents):
            applicable.to_split_words(tagger)
        if reading.tag_column is None and any(map(is_by_model, documents)):
            raise LettertagError(
                f"The labels read from {gold} are a model's predictions. Name the column of the "
                "true labels with --tag-column, or name this one to measure agreement with it."
            )
        guesses = (relabelled(doc, reading.new_label) for doc in tagger.tag_afresh(documents))
        metric = metric or tagger.model.training["recipe"]["metric"]
        corpora = [Corpus(path, reading, quiet=True) for path in training or ()]
        trained = training_words(tagger.model, chain(*corpora) if corpora else None)
        known = None if trained is None else partial(known_words, tagger.model, trained)
        if known is None and not as_json:
            terminal.tell("For scores by vocabulary, name the training file with --training.")
        if tagger.model.training.get("partial"):
            terminal.tell(
                "The model was trained with --partial. If this file misses spans too, only recall "
                "can be trusted: a right answer that it lacks counts as wrong."
            )
        subject = f"{tagger.model.name}, context {'on' if tagger.uses_context else 'off'}"
    others = Corpus(alternatives, reading, quiet=True) if alternatives else None
    scores = evaluate(
        documents, guesses, strict=strict, metric=metric or "auto", alternatives=others
    )
    vocabulary = vocabulary_breakdown(scores, known) if known else None
    title = f"{gold.name} against {subject}"
    if html:
        from lettertag.reports.evaluation_page import evaluation_page

        with staged(html, overwrite=overwrite) as draft:
            draft.write_text(evaluation_page(scores, title, vocabulary), "utf-8")
    if as_json:
        groups = {name: counts.as_dict() for name, counts in (vocabulary or {}).items()}
        more: dict[str, object] = {
            "errors": _count_kinds(find_mistakes(scores)),
            "confusion": confusion(scores),
            "vocabulary": groups,
        }
        more["calibration_error"] = calibration_error(scores)
        terminal.say_json({"title": title} | scores.as_dict() | more)
    else:
        terminal.say(title, "")
        _report(scores, vocabulary)
