from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lettertag.analysis.inspection import character_weights, neighbours
from lettertag.cli import options, terminal
from lettertag.errors import LettertagError
from lettertag.formats import read
from lettertag.formats.json_stream import to_json
from lettertag.reports.plots import plot_gate
from lettertag.runtime.model import Model


def _candidates(model: Model, among: str) -> list[str]:
    if among in model.vocabulary:
        return model.vocabulary[among]
    lines = read(among, format="text", documents="line", ignore_labels=True)
    return [word for line in lines if (word := line.text.strip())]


def run(
    model: Annotated[Path, Argument(help="The model's folder.")],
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
    if not words:
        if gate:
            raise LettertagError("Name the words to draw, after the model.")
        record = {key: v for key, v in opened.training.items() if key not in ("history", "dev")}
        facts = record | {"dev_score": opened.training["dev"]["score"]}
        lines = [f"{key}: {value}" for key, value in (facts.pop("recipe") | facts).items()]
        terminal.say(*([to_json(opened.training)] if as_json else lines))
    elif gate:
        weights = character_weights(opened, words)
        plot_gate(words, weights, gate, overwrite=overwrite)
        means = [
            f"{w}: mean weight on characters {r.mean():.2f}"
            for w, r in zip(words, weights, strict=True)
        ]
        terminal.say(
            *([to_json(dict(zip(words, weights.tolist(), strict=True)))] if as_json else means)
        )
    else:
        found = neighbours(opened, words, _candidates(opened, among), count)
        lines = [
            f"{query}: {', '.join(f'{word} ({cosine:.3f})' for word, cosine in nearest)}"
            for query, nearest in found.items()
        ]
        terminal.say(*([to_json(found)] if as_json else lines))
