"""A comparison as rows of text, and as LaTeX."""

import re
from typing import TYPE_CHECKING

from lettertag.scoring.significance import TEST_NAME

if TYPE_CHECKING:
    from lettertag.analysis.comparison import Comparison

_LATEX_WORDS = {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
}


def comparison_rows(comparison: Comparison) -> list[list[str]]:
    header = ["recipe", "n", f"mean {comparison.metric}", "sd", "p", "parameters"]
    return [[*header, "training words/s", "tagging words/s"]] + [
        [
            row.name,
            str(len(row.scores)),
            f"{100 * row.mean:.2f}",
            "" if row.sd is None else f"{100 * row.sd:.2f}",
            "" if row.p_value is None else f"{row.p_value:.3f}",
            str(row.parameters),
            f"{row.training_words_per_second:.0f}",
            f"{row.tagging_words_per_second:.0f}",
        ]
        for row in comparison.rows
    ]


def comparison_caption(comparison: Comparison) -> str:
    return (
        f"p is two-sided, against {comparison.rows[0].name}, by the {TEST_NAME} over seeds and "
        "test documents; it needs two seeds, and is not corrected for multiple comparisons."
    )


def _latex(text: str) -> str:
    return re.sub(r"[\\^~<>\[&%$#_{}]", lambda c: _LATEX_WORDS.get(c[0], rf"\{c[0]}"), text)


def comparison_latex(comparison: Comparison) -> str:
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in comparison_rows(comparison))
    columns = "l" + "r" * header.count(" & ")
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join(
        [f"% {' '.join(comparison_caption(comparison).split())}", *lines, "\\end{tabular}\n"]
    )
