"""Learning curves and the gate's heat map."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lettertag.errors import LettertagError, require_extra
from lettertag.staging import staged
from lettertag.text.highlighting import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lettertag.analysis.comparison import Comparison


@contextmanager
def _matplotlib() -> Iterator[Any]:
    """The library, with its own fonts only, and its list of them kept out of the home folder."""
    require_extra("train", "Plotting", "matplotlib")
    with tempfile.TemporaryDirectory(prefix="lettertag-") as folder:
        wanted = {"MPLCONFIGDIR": folder, "MPL_IGNORE_SYSTEM_FONTS": "1"}
        added = {name: value for name, value in wanted.items() if name not in os.environ}
        os.environ.update(added)
        try:
            import matplotlib.figure

            yield matplotlib
        finally:
            for name in added:
                del os.environ[name]


@contextmanager
def _figure(path: Path, size: tuple[float, float], overwrite: bool) -> Iterator[Figure]:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise LettertagError(f"Cannot draw {path}. End its name in .png, .svg or .pdf.")
    # Without parse_math, a word with $ in it stays text.
    with (
        _matplotlib() as matplotlib,
        staged(path, overwrite=overwrite) as draft,
        matplotlib.rc_context({"text.parse_math": False}),
    ):
        figure = matplotlib.figure.Figure(figsize=size, dpi=110, layout="constrained")
        yield figure
        figure.savefig(draft, format=path.suffix[1:].lower())


def plot_curves(comparison: Comparison, path: Path, *, overwrite: bool = False) -> None:
    """A line for each recipe's mean dev score, in a band from its worst seed to its best."""
    with _figure(path, (8.5, 4.2), overwrite) as figure:
        axes = figure.subplots()
        lines, later = [], []
        for number, row in enumerate(comparison.rows):
            runs = 100 * np.array(list(zip_longest(*row.curves, fillvalue=np.nan)))
            epochs, mean = np.arange(1, len(runs) + 1), np.nanmean(runs, axis=1)
            lines += axes.plot(epochs, mean, ["-", "--", ":"][number // 10 % 3], marker=".")
            low, high = np.nanmin(runs, axis=1), np.nanmax(runs, axis=1)
            axes.fill_between(
                epochs, low, high, color=lines[-1].get_color(), alpha=0.15, linewidth=0
            )
            later += list(low[len(runs) // 5 :])
        # The first epochs would flatten the differences that matter.
        axes.set_ylim(bottom=max(min(later) - 1, 0), top=min(axes.get_ylim()[1], 100.5))
        axes.set(xlabel="epoch", ylabel=printable(f"dev {comparison.metric}"))
        axes.locator_params(axis="x", integer=True)
        axes.grid(alpha=0.3)
        names = [printable(row.name) for row in comparison.rows]
        figure.legend(lines, names, loc="outside right upper", frameon=False)


def plot_gate(
    words: Sequence[str], weights: NDArray[Any], path: Path, *, overwrite: bool = False
) -> None:
    """A row for each word and a column for each feature; darker is more from the characters."""
    with _figure(path, (9, 1.2 + 0.35 * min(len(words), 100)), overwrite) as figure:
        axes = figure.subplots()
        image = axes.imshow(
            weights, "Greys", aspect="auto", vmin=0, vmax=1, interpolation="nearest"
        )
        axes.set_yticks(range(len(words)), [printable(word)[:40] for word in words])
        axes.set_xlabel("feature")
        figure.colorbar(image, label="weight on characters, 1 - z")
