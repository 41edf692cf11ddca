from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lettertag.analysis.comparison import compare
from lettertag.cli import options, terminal
from lettertag.formats import Corpus, ReadOptions
from lettertag.formats.table.cells import guard
from lettertag.formats.table.writer import format_rows
from lettertag.reports import plots, tables
from lettertag.staging import refuse_inputs, staged
from lettertag.training.recipe import parse_settings

_CSV, _LATEX, _CURVES = "comparison.csv", "comparison.tex", "comparison.png"


@options.reads_files
def run(
    reading: ReadOptions,
    train: Annotated[Path, Argument(help="The training data.")],
    test: Annotated[Path, Option(help="The data that the table's scores come from.")],
    recipes: Annotated[
        list[str],
        Option("--recipe", help="A recipe, with any changes: 'fast encoder=char-cnn'. Repeatable."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The folder for runs and tables.")],
    dev: Annotated[Path | None, Option(help="The data that chooses each run's best epoch.")] = None,
    seeds: Annotated[int, Option(min=1, help="How many times to run each recipe.")] = 5,
    settings: options.Settings = None,
    vectors: options.Vectors = None,
    jobs: Annotated[
        int | None, Option(min=1, help="How many runs to make at a time.", show_default="cores")
    ] = None,
    device: options.Device = "cpu",
) -> None:
    """Train recipes with several seeds and compare them. Run it again to go on after a break."""
    for name in (_CSV, _LATEX, _CURVES):
        refuse_inputs(output / name, filter(None, [train, test, dev]))
    comparison = compare(
        Corpus(train, reading),
        Corpus(test, reading),
        dev=Corpus(dev, reading) if dev else None,
        recipes=recipes,
        output=output,
        seeds=seeds,
        settings=parse_settings(settings or ()),
        vectors=vectors,
        jobs=jobs,
        device=device,
    )
    rows = tables.comparison_rows(comparison)
    as_csv = "".join(format_rows([list(map(guard, row)) for row in rows]))
    for name, text in (_CSV, as_csv), (_LATEX, tables.comparison_latex(comparison)):
        with staged(output / name, overwrite=True) as draft:
            draft.write_text(text, "utf-8", "replace", newline="")
    plots.plot_curves(comparison, output / _CURVES, overwrite=True)
    terminal.say(*terminal.table(rows), "", tables.comparison_caption(comparison))
    terminal.tell(f"Wrote {_CSV}, {_LATEX} and the learning curves, {_CURVES}, in {output}.")
