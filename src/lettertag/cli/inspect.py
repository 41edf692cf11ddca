from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from typer import Argument, Option

from lettertag.analysis.inspection import character_weights, neighbours, training_words
from lettertag.cli import options, terminal
from lettertag.errors import LettertagError
from lettertag.formats import Corpus, ReadOptions, read
from lettertag.reports.plots import plot_gate
from lettertag.runtime.model import Model


def _candidates(model: Model, among: str | None, trained: list[str] | None) -> list[str]:
    if among is None and trained is None and model.vectors.words:
        terminal.tell("Looking among the words with vectors. --training FILE gives your own.")
        among = "vectors"
    if among == "vectors":
        return model.vectors.words
    if among is None or among == "training":
        if trained is None:
            raise LettertagError(
                f"{model.name} does not hold its training words. Name their file with --training."
            )
        return trained
    lines = read(among, format="text", documents="line", ignore_labels=True)
    return [word for line in lines if (word := line.text.strip())]


@options.reads_files
def run(
    reading: ReadOptions,
    model: Annotated[str, Argument(help="A folder, a built-in name, or OWNER/NAME on the hub.")],
    words: Annotated[list[str] | None, Argument(help="Any words, seen in training or not.")] = None,
    among: Annotated[
        str | None,
        Option(
            help="Where to look for neighbours: training, vectors, or a file of words.",
            show_default="training if its words are known, or else vectors",
        ),
    ] = None,
    training: Annotated[
        list[Path] | None, Option(help="The model's training file, for its words. Repeat it.")
    ] = None,
    count: Annotated[int, Option(min=1, help="How many neighbours to show for each word.")] = 5,
    gate: Annotated[
        Path | None, Option(help="Draw the attention gate's heat map to a .png, .svg or .pdf.")
    ] = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Show words' nearest neighbours under the character encoder, or the model's record."""
    opened = Model(model)
    result: dict[str, Any]
    if gate:
        if not words:
            raise LettertagError("Name the words to draw, after the model.")
        weights = character_weights(opened, words)
        plot_gate(words, weights, gate, overwrite=overwrite)
        result = dict(zip(words, weights.tolist(), strict=True))
        shown = {
            word: f"mean weight on characters {fmean(row):.2f}" for word, row in result.items()
        }
    elif words:
        documents = chain(*(Corpus(path, reading) for path in training)) if training else None
        candidates = _candidates(opened, among, training_words(opened, documents))
        result = neighbours(opened, words, candidates, count)
        shown = {
            query: ", ".join(f"{word} ({cosine:.3f})" for word, cosine in nearest)
            for query, nearest in result.items()
        }
    else:
        result = opened.training
        facts = {key: value for key, value in result.items() if not isinstance(value, dict | list)}
        shown = (
            result["recipe"] | facts | {f"dev {result['dev']['metric']}": result["dev"]["score"]}
        )
    if as_json:
        terminal.say_json(result)
    else:
        terminal.say(*(f"{key}: {value}" for key, value in shown.items()))
