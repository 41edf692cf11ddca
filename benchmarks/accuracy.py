"""The recipe `accurate` and distillation, with each model's speed. See docs/figures.md."""

import argparse
import json
import random
from functools import partial
from pathlib import Path

import entries
import measuring
import peers
from entries import BERT, DUTCH, LG, SPANISH, Entry

import lettertag
from lettertag.scoring.calibration import calibration_error
from lettertag.training.vector_sources import MULTILINGUAL

ENTRIES = [
    Entry("conll2003-en", "accurate", [LG, BERT], (91.64,), seeds=3),
    Entry("conll2002-es", "accurate", [SPANISH, MULTILINGUAL], (86.68,)),
    Entry("conll2002-nl", "accurate", [DUTCH, MULTILINGUAL], (87.81,)),
    Entry("conll2000", "accurate", [LG, BERT], (95.29,)),
    Entry("fce", "accurate metric=f0.5:i", [LG, BERT], (41.88,)),
    Entry("bc2gm", "accurate", [LG, BERT], (87.99,)),
    Entry("jnlpba", "accurate", [LG, BERT], (72.70,)),
    Entry("genia-pos", "accurate", [LG, BERT], (98.60,)),
]
TEACHERS = {
    "conll2003-en": "FacebookAI/roberta-base",
    "jnlpba": "distilbert/distilbert-base-uncased",
}
_RAW_PARAGRAPHS = 2400


def distil(corpus: str, options: argparse.Namespace) -> None:
    """Newswire gets some Wikipedia as raw text. There is no raw biomedical text here."""
    data = entries.load_data(Entry(corpus, "", [LG, BERT]), options)
    raw = []
    if corpus == "conll2003-en":
        file = options.corpora / "raw-en/wikipedia.txt.gz"
        paragraphs = list(lettertag.read(file, documents="line", ignore_labels=True))
        raw = random.Random(0).sample(paragraphs, _RAW_PARAGRAPHS)
    result = lettertag.distill(
        data.train,
        data.dev,
        teacher=TEACHERS[corpus],
        output=options.runs / corpus / "distilled",
        texts=[raw],
        test=data.test,
        vectors=data.vectors,
        threads=options.jobs,
        resume=True,
    )
    (options.runs / corpus / "distilled.json").write_text(json.dumps(result[1:3]))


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
    options = entries.parse_options(__doc__, "accuracy")
    entries.run_chosen(ENTRIES, options)
    for corpus in TEACHERS:
        is_done = (options.runs / corpus / "distilled.json").exists()
        if not is_done and entries.is_chosen(Entry(corpus, "distilled", []), options):
            distil(corpus, options)
    if options.no_table:
        return
    measuring.use_one_thread()
    more, rows = ["Words a second", "Times spaCy", "Calibration error"], []
    for entry in ENTRIES:
        first = entries.trials_of(entry, options.runs)[0]
        measured = (
            speed_and_calibration(first.model, entry.corpus, options) if first.is_done else []
        )
        rows.append(entries.row_of(entry, options) + measured)
    measuring.print_table(["Corpus", "Recipe", "Vectors", "n", "Dev", "Test", "Paper", *more], rows)
    rows = []
    for corpus, name in TEACHERS.items():
        if (record := options.runs / corpus / "distilled.json").exists():
            teacher, student = (
                [f"{100 * m[0]:.2f}", f"{m[1]:.0f}"] for m in json.loads(record.read_text())
            )
            measured = speed_and_calibration(record.with_suffix(""), corpus, options)
            rows += [[corpus, name, *teacher], [corpus, "its student", *student, *measured]]
    measuring.print_table(["Corpus", "Model", "Test F1", "MB", *more], rows)


if __name__ == "__main__":
    main()
