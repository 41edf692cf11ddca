"""The recipe `accurate` and distillation, with each model's speed. See docs/figures.md."""

import argparse
import json
from functools import partial
from pathlib import Path

import entries
import measuring
import peers
from entries import BERT, DUTCH, GLOVE, LG, SPANISH, XLM_R, Entry

import lettertag
from lettertag.scoring.calibration import calibration_error
from lettertag.training.vectors.sources import BEST, MULTILINGUAL

ENGLISH, OF_ANY_LANGUAGE = [LG, BERT, GLOVE], [MULTILINGUAL, XLM_R, LG]
ENTRIES = [
    Entry("conll2003-en", "accurate", ENGLISH, (91.64,), seeds=3),
    Entry("conll2003-en", "accurate", [BEST], (91.64,), seeds=3),
    Entry("conll2002-es", "accurate", [SPANISH, *OF_ANY_LANGUAGE], (86.68,), seeds=3),
    Entry("conll2002-nl", "accurate", [DUTCH, *OF_ANY_LANGUAGE], (87.81,), seeds=3),
    Entry("conll2000", "accurate", ENGLISH, (95.29,), seeds=3),
    Entry("fce", "accurate metric=f0.5:i", ENGLISH, (41.88,), seeds=3),
    Entry("bc2gm", "accurate", ENGLISH, (87.99,)),
    Entry("jnlpba", "accurate", ENGLISH, (72.70,)),
    Entry("genia-pos", "accurate", ENGLISH, (98.60,)),
    Entry("bc5cdr", "accurate", ENGLISH, (None,)),
]
DISTILLED = Entry("conll2003-en", "distilled", ENGLISH)
_RAW_TEXTS = ("bench-en-bbc", "bench-en-reuters21578")


def distil(options: argparse.Namespace, record: Path) -> None:
    data = entries.load_data(DISTILLED, options)
    result = lettertag.distill(
        data.train,
        data.dev,
        teacher=options.teacher,
        output=record.with_suffix(""),
        texts=[options.corpora / f"raw-text/{name}.txt.gz" for name in _RAW_TEXTS],
        test=data.test,
        vectors=data.vectors,
        threads=options.jobs,
        device=options.device,
        resume=True,
    )
    record.write_text(json.dumps([options.teacher, result.teacher, result.student]))


def speed_and_calibration(model: Path, corpus: str, options: argparse.Namespace) -> list[str]:
    """`tag_many` on split documents against spaCy `sm` on a tenth of the same sentences."""
    test = entries.read_split(options.corpora / corpus, "test")
    words = [sentence.words for document in test for sentence in document.sentences]
    spacy = peers.load_spacy(options.spacy / "en_core_web_sm")
    jobs: dict[str, measuring.Job] = {
        "ours": lambda: partial(list, lettertag.load(model, threads=1).tag_many(test)),
        "spaCy": lambda: partial(spacy, words[::10]),
    }
    seconds = measuring.interleaved(jobs)
    speed = sum(map(len, words)) / seconds["ours"]
    ratio = speed * seconds["spaCy"] / sum(map(len, words[::10]))
    error = calibration_error(lettertag.evaluate(test, jobs["ours"]()(), quiet=True))
    return [f"{speed:,.0f}", f"{ratio:.0f}", "" if error is None else f"{error:.3f}"]


def main() -> None:
    parser = entries.make_parser(__doc__, "accuracy")
    parser.add_argument("--teacher", default="FacebookAI/roberta-base")
    options = parser.parse_args()
    entries.run_chosen(ENTRIES, options)
    record = options.runs / DISTILLED.corpus / "distilled.json"
    if not record.exists() and entries.is_chosen(DISTILLED, options):
        distil(options, record)
    if options.no_table:
        return
    measuring.use_one_thread()
    more, rows = ["Words a second", "Times spaCy", "Calibration error"], []
    for entry in ENTRIES:
        done = entries.done_trials(entry, options.runs)
        measured = speed_and_calibration(done[0].model, entry.corpus, options) if done else []
        rows.append(entries.row_of(entry, options) + measured)
    measuring.print_table(["Corpus", "Recipe", "Vectors", "n", "Dev", "Test", "Paper", *more], rows)
    if record.exists():
        name, *pair = json.loads(record.read_text())
        teacher, student = ([f"{100 * score:.2f}", f"{size:.0f}"] for score, size, _ in pair)
        measured = speed_and_calibration(record.with_suffix(""), DISTILLED.corpus, options)
        rows = [[name, *teacher], ["its student", *student, *measured]]
        measuring.print_table(["Model", "Test F1", "MB", *more], rows)


if __name__ == "__main__":
    main()
