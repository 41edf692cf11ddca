from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from typer import Argument, Option

from lettertag.analysis.inspection import character_weights, neighbours
from lettertag.cli import options, terminal
from lettertag.errors import LettertagError
from lettertag.formats import read
from lettertag.reports.plots import plot_gate
from lettertag.runtime.model import Model


def _candidates(model: Model, among: str) -> list[str]:
    if among in model.vocabulary:
        return model.vocabulary[among]
    lines = read(among, format="text", documents="line", ignore_labels=True)
    return [word for line in lines if (word := line.text.strip())]


def run(
    model: Annotated[str, Argument(help="A folder, a built-in name, or OWNER/NAME on the hub.")],
    words: Annotated[list[str] | None, Argument(help="Any words, seen in training or not.")] = None,
    among: Annotated[
        str, Option(help="Where to look for neighbours: training, vectors, or a file of words.")
    ] = "training",
    count: Annotated[int, Option(min=1, help="Neighbours for each word.")] = 5,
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
        result = neighbours(opened, words, _candidates(opened, among), count)
        shown = {
            query: ", ".join(f"{word} ({cosine:.3f})" for word, cosine in nearest)
            for query, nearest in result.items()
        }
    else:
        result = opened.training
        facts = {key: value for key, value in result.items() if not isinstance(value, dict | list)}
        shown = result["recipe"] | facts | {"dev score": result["dev"]["score"]}
    if as_json:
        terminal.say_json(result)
    else:
        terminal.say(*(f"{key}: {value}" for key, value in shown.items()))
