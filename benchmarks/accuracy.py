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
from lettertag.training.vectors.sources import MULTILINGUAL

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
    """Newswire gets some Wikipedia as raw text.

    There is no raw biomedical text here, so a tenth of JNLPBA keeps its labels, half of it serves
    as raw text, and a model without a teacher is trained on the same tenth.
    """
    data = entries.load_data(Entry(corpus, "", [LG, BERT]), options)
    folder, shared = options.runs / corpus, {"vectors": data.vectors, "threads": options.jobs}
    labelled, untaught = data.train, None
    if corpus == "conll2003-en":
        file = options.corpora / "raw-en/wikipedia.txt.gz"
        paragraphs = list(lettertag.read(file, documents="line", ignore_labels=True))
        raw = random.Random(0).sample(paragraphs, _RAW_PARAGRAPHS)
    else:
        labelled, raw = data.train[::10], data.train[1::2]
        if not (alone := folder / "untaught").exists():
            lettertag.train(
                labelled, data.dev, output=alone, recipe="accurate", resume=True, **shared
            )
        untaught = lettertag.evaluate(data.test, lettertag.load(alone).tag_many(data.test)).f1
    result = lettertag.distill(
        labelled,
        data.dev,
        teacher=TEACHERS[corpus],
        output=folder / "distilled",
        texts=[raw],
        test=data.test,
        resume=True,
        **shared,
    )
    (folder / "distilled.json").write_text(json.dumps([result.teacher, result.student, untaught]))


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
        done = entries.done_trials(entry, options.runs)
        measured = speed_and_calibration(done[0].model, entry.corpus, options) if done else []
        rows.append(entries.row_of(entry, options) + measured)
    measuring.print_table(["Corpus", "Recipe", "Vectors", "n", "Dev", "Test", "Paper", *more], rows)
    rows = []
    for corpus, name in TEACHERS.items():
        if (record := options.runs / corpus / "distilled.json").exists():
            *pair, untaught = json.loads(record.read_text())
            teacher, student = ([f"{100 * score:.2f}", f"{size:.0f}"] for score, size, _ in pair)
            measured = speed_and_calibration(record.with_suffix(""), corpus, options)
            rows += [[corpus, name, *teacher], [corpus, "its student", *student, *measured]]
            if untaught is not None:
                rows.append([corpus, "without a teacher", f"{100 * untaught:.2f}"])
    measuring.print_table(["Corpus", "Model", "Test F1", "MB", *more], rows)


if __name__ == "__main__":
    main()
