"""Train one model on CoNLL-2003 English, and time it beside its peers. See docs/figures.md."""

import argparse
import json
import statistics
import time
from functools import partial
from pathlib import Path

import measuring
import peers

import lettertag


def report_training(
    options: argparse.Namespace, model: Path, train: list[lettertag.Sentence]
) -> None:
    data, record = options.corpora / "conll2003-en", options.runs / "training.json"
    if not record.exists():
        inputs = [data / "train.txt.gz", "--dev", data / "dev.txt.gz", "--vectors", options.vectors]
        measured = measuring.run_lettertag("train", *inputs, "--output", model, "--threads", 2)
        record.write_text(json.dumps(measured))
    seconds, megabytes = json.loads(record.read_text())
    history = json.loads((model / "training.json").read_text())["history"]
    speed = statistics.median(epoch["words_per_second"] for epoch in history)
    rows = [
        ["Start to saved model, two threads", f"{seconds:.0f} s, {megabytes / 1000:.1f} GB"],
        ["Model folder", f"{sum(file.stat().st_size for file in model.iterdir()) / 1e6:.0f} MB"],
        ["Training words a second", f"{speed:,.0f}"],
    ]
    if options.flair_python:
        flair = peers.flair_training_speed(options.flair_python, train, threads=2, device="cpu")
        rows.append(
            ["Flair's, two threads", f"{flair:,.0f}; ours is {speed / flair:.0f} times that"]
        )
    starts = [
        measuring.run_lettertag("tag", "--model", model, "--text", "Ada Lovelace left London.")
        for _ in range(measuring.ROUNDS)
    ]
    seconds, megabytes = map(statistics.median, zip(*starts, strict=True))
    rows.append(["`lettertag tag --text`, start to answer", f"{seconds:.2f} s, {megabytes:.0f} MB"])
    started = time.perf_counter()
    lettertag.load(model)
    rows.append(
        ["The first `lettertag.load` of a process", f"{time.perf_counter() - started:.2f} s"]
    )
    measuring.print_table(["Training and start-up", ""], rows)


def report_tagging(options: argparse.Namespace, model: Path) -> None:
    test = list(lettertag.read(options.corpora / "conll2003-en/test.txt.gz"))
    words = [sentence.words for document in test for sentence in document.sentences]
    texts = [document.text for document in test]
    load = partial(lettertag.load, model, threads=1)

    def many(inputs: list[str] | list[lettertag.Document], **settings: bool) -> measuring.Job:
        return lambda: partial(list, load(**settings).tag_many(inputs))

    def crfsuite(features: peers.Features) -> measuring.Job:
        path = options.runs / f"{features.__name__}.crfsuite"
        return lambda: partial(peers.load_crfsuite(features, path), words)

    def one_at_a_time(tagger: lettertag.Tagger) -> list[list[str]]:
        return [tagger.tag_words([sentence])[0] for sentence in words]

    spacy, crf, bert = "spaCy `sm`, entity recogniser only", "CRFsuite", "`dslim/bert-base-NER`"
    jobs: dict[str, measuring.Job] = {
        "`tag_many`, split documents, with context": many(test),
        "the same in float32": many(test, int8=False),
        "`tag_many`, raw text, with context": many(texts),
        "`tag_words`": lambda: partial(load().tag_words, words),
        "`tag_words`, one sentence a call": lambda: partial(one_at_a_time, load()),
        crf: crfsuite(peers.usual_features),
        "CRFsuite, lean features": crfsuite(peers.lean_features),
        spacy: lambda: partial(peers.load_spacy(options.spacy), words),
    }
    sizes = dict.fromkeys(jobs, sum(map(len, words)))

    def f1(name: str) -> str:
        if name in (spacy, bert) or "raw" in name:
            return ""
        found = jobs[name]()()
        if not isinstance(found[0], lettertag.Document):
            found = [lettertag.Document.from_words(words, found)]
        return f"{100 * lettertag.evaluate(test, found).f1:.2f}"

    if options.bert:  # On a sample: all of it would take minutes a round.
        jobs[bert] = lambda: partial(peers.load_bert(), words[::48])
        sizes[bert] = sum(map(len, words[::48]))
    speeds = {name: sizes[name] / seconds for name, seconds in measuring.interleaved(jobs).items()}
    measuring.print_table(
        ["Cold, one thread", "Test F1", "Words a second", "Times spaCy", "Times CRFsuite"],
        [
            [
                name,
                f1(name),
                f"{speed:,.0f}",
                *(f"{speed / speeds[peer]:.3g}" for peer in (spacy, crf)),
            ]
            for name, speed in speeds.items()
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds conll2003-en")
    parser.add_argument("--vectors", required=True, help="the folder of spaCy's en_core_web_lg")
    parser.add_argument("--spacy", default="en_core_web_sm", help="its name or folder")
    parser.add_argument("--flair-python", help="the Python of an environment with Flair")
    parser.add_argument("--bert", action="store_true", help="also time dslim/bert-base-NER")
    parser.add_argument("--runs", type=Path, default=Path("runs/headline"), help="keeps the models")
    options = parser.parse_args()
    measuring.use_one_thread()
    measuring.print_machine()
    options.runs.mkdir(parents=True, exist_ok=True)
    model = options.runs / "model"
    documents = lettertag.read(options.corpora / "conll2003-en/train.txt.gz")
    train = [sentence for document in documents for sentence in document.sentences]
    report_training(options, model, train)
    for features in (peers.usual_features, peers.lean_features):
        if not (path := options.runs / f"{features.__name__}.crfsuite").exists():
            peers.train_crfsuite([s.words for s in train], [s.tags for s in train], features, path)
    del train
    report_tagging(options, model)


if __name__ == "__main__":
    main()
