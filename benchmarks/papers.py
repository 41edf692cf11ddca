"""Reproduce both papers' tables, beside Xin's figures and Rei's. See docs/papers.md."""

import entries
import measuring
from entries import DUTCH, GLOVE, LG, SPANISH, Entry

from lettertag.analysis.comparison import summarise
from lettertag.reports.plots import plot_curves
from lettertag.reports.tables import comparison_rows

GERMAN = "de_core_news_lg"
FCE = "fast metric=f0.5:i"
EVERY_WORD = "min_saved_count=1"
XIN_WITHOUT_VECTORS = {
    "intnet5": 85.34,  # The others are tested against the first.
    "none": 77.51,
    "char-lstm": 83.98,
    "char-cnn": 83.85,
    "cnn5": 83.60,
    "cnn9": 83.31,
    "resnet9": 83.91,
    "densenet9": 84.16,
    "intnet9": 83.83,
}
ENCODER_ENTRIES = [
    Entry("conll2003-en", f"fast encoder={encoder}", [], (published, None), seeds=3)
    for encoder, published in XIN_WITHOUT_VECTORS.items()
]
ENTRIES = [
    Entry("conll2003-en", f"xin-intnet5 {EVERY_WORD}", [GLOVE], (91.64, None), seeds=2),
    Entry("conll2003-en", f"xin-intnet5 {EVERY_WORD}", [LG], (91.64, None)),
    Entry("conll2003-en", f"xin-intnet5 {EVERY_WORD}", [], (85.34, None)),
    Entry("conll2003-en", f"xin-none {EVERY_WORD}", [], (77.51, None)),
    Entry("conll2003-en", "rei-word", [LG], (None, 79.86)),
    Entry("conll2003-en", "rei-concat", [LG], (None, 83.37)),
    Entry("conll2003-en", "rei-attention", [LG], (None, 84.09)),
    Entry("conll2002-es", "fast", [SPANISH], (86.68, None)),
    Entry("conll2002-nl", "fast", [DUTCH], (87.81, None)),
    Entry("conll2000", "fast", [LG], (95.29, 92.67)),
    Entry("ptb-sample", "fast", [LG], (97.58, 97.27)),
    Entry("bc2gm", "fast", [LG], (None, 87.99)),
    Entry("genia-pos", "fast", [LG], (None, 98.60)),
    Entry("fce", f"{FCE} encoder=none", [LG], (None, 41.24)),
    Entry("fce", FCE, [LG], (None, 41.27)),
    Entry("fce", f"{FCE} combiner=attention", [LG], (None, 41.88)),
    Entry("jnlpba", "fast encoder=none", [LG], (None, 70.75)),
    Entry("jnlpba", "fast", [LG], (None, 72.24)),
    Entry("jnlpba", "fast combiner=attention", [LG], (None, 72.70)),
    *ENCODER_ENTRIES,
    Entry("conll2003-de", "fast", [GERMAN], (79.43, None)),
    Entry("ptb", "fast", [LG], (97.58, 97.27)),
    Entry("chemdner", "fast", [LG], (None, 84.53)),
]


def main() -> None:
    options = entries.make_parser(__doc__, "papers").parse_args()
    entries.run_chosen(ENTRIES, options)
    if options.no_table:
        return
    header = ["Corpus", "Recipe", "Vectors", "n", "Dev", "Test", "Xin", "Rei"]
    measuring.print_table(header, [entries.row_of(entry, options) for entry in ENTRIES])
    if done := [t for entry in ENCODER_ENTRIES for t in entries.done_trials(entry, options.runs)]:
        comparison = summarise(done, entries.load_data(ENCODER_ENTRIES[0], options))
        header, *rows = comparison_rows(comparison)
        measuring.print_table(header, rows)
        plot_curves(comparison, options.runs / "encoders.png", overwrite=True)


if __name__ == "__main__":
    main()
