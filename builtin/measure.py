"""Score the built-in models beside spaCy's. See docs/built-in.md."""

import argparse
import json
import sys
from pathlib import Path

import mixing
import teacher
from sources import documents_of

import lettertag
from lettertag import Document
from lettertag.scoring.calibration import calibration_error
from lettertag.text import schemes

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
import measuring
import peers
from entries import read_split

COMMON = {"PERSON": "PER", "PER": "PER", "ORG": "ORG"} | dict.fromkeys(mixing.PLACES, "LOC")
TEST_SETS = ("uner-en-pud", "uner-en-ewt", "conll2003-en", "btc")
_HELD_OUT = {"wikipedia": 700, "gap": 300}


def common_f1(tag: peers.Tag, gold: list[Document], lower: bool = False) -> float:
    """On people, organisations and places, from gold words, a sentence at a time."""

    def narrowed(tags: list[str]) -> list[str]:
        chunks = [(a, b, COMMON[label]) for a, b, label in schemes.decode(tags) if label in COMMON]
        return schemes.encode(chunks, len(tags))

    sentences = [sentence for document in gold for sentence in document.sentences]
    words = [[word.lower() for word in s.words] if lower else s.words for s in sentences]
    sides = ([s.tags for s in sentences], tag(words))
    pairs = (list(zip(words, map(narrowed, side), strict=True)) for side in sides)
    return 100 * lettertag.evaluate(*pairs, quiet=True).f1


def trf_on_words(folder: Path) -> peers.Tag:
    tag = peers.spacy_on_words(teacher.load(folder))

    def by_length(sentences: peers.Sentences) -> peers.Sentences:
        order = sorted(range(len(sentences)), key=lambda number: len(sentences[number]))
        found = dict(zip(order, tag([sentences[number] for number in order]), strict=True))
        return [found[number] for number in range(len(sentences))]

    return by_length


def report_test_sets(options: argparse.Namespace) -> None:
    """The peers' scores are kept, since they take minutes."""
    record = options.runs / "peers.json"
    sets = {name: read_split(options.corpora / name, "test") for name in TEST_SETS}
    if not record.exists():
        lg = peers.load_spacy(options.spacy / "en_core_web_lg")
        trf = trf_on_words(options.spacy / "en_core_web_trf")
        tried = [(lg, False), (trf, False), (lg, True)]
        scores = {name: [common_f1(t, sets[name], low) for t, low in tried] for name in sets}
        record.write_text(json.dumps(scores))
    ours, rows = lettertag.load().tag_words, []
    for name, (lg_f1, trf_f1, lg_lower) in json.loads(record.read_text()).items():
        own, own_lower = (common_f1(ours, sets[name], lower) for lower in (False, True))
        rows.append([name, *(f"{f1:.1f}" for f1 in (own, lg_f1, trf_f1, own_lower, lg_lower))])
    header = [
        "Test set",
        "`en-ner`",
        "`_lg`",
        "`_trf`",
        "`en-ner`, lower-cased",
        "`_lg`, lower-cased",
    ]
    measuring.print_table(header, rows)


def held_out(options: argparse.Namespace) -> list[tuple[str, list]]:
    """The last of the shuffled paragraphs, with the teacher's spans."""
    record = options.runs / "held-out.json"
    if not record.exists():
        texts = [
            d for name, n in _HELD_OUT.items() for d in documents_of(name, options.corpora)[-n:]
        ]
        spans = teacher.label(texts, options.spacy / "en_core_web_trf")
        record.write_text(json.dumps([(d.text, s) for d, s in zip(texts, spans, strict=True)]))
    return json.loads(record.read_text())


def report_agreement(options: argparse.Namespace) -> None:
    taught = held_out(options)
    texts = [text for text, _ in taught]
    docs = peers.open_spacy(options.spacy / "en_core_web_lg").pipe(texts)
    theirs = [(d.text, [(e.start_char, e.end_char, e.label_) for e in d.ents]) for d in docs]
    ours, lg = (
        lettertag.evaluate(taught, side, quiet=True)
        for side in (lettertag.load().tag_many(texts), theirs)
    )
    rows = [(name, counts, lg.per_label[name]) for name, counts in ours.per_label.items()]
    measuring.print_table(
        ["Agreement with `_trf`, F1", "Spans", "`en-ner`", "`_lg`"],
        [
            [name, a.gold, f"{100 * a.f1:.1f}", f"{100 * b.f1:.1f}"]
            for name, a, b in [*rows, ("all", ours.total, lg.total)]
        ],
    )
    print(f"Calibration error against the teacher: {calibration_error(ours):.3f}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--spacy", type=Path, required=True, help="holds spaCy's model folders")
    parser.add_argument("--runs", type=Path, default=Path("runs/built-in"))
    options = parser.parse_args()
    options.runs.mkdir(parents=True, exist_ok=True)
    report_test_sets(options)
    report_agreement(options)
    test = read_split(options.corpora / "ud-en-ewt", "test")
    accuracy = lettertag.evaluate(test, lettertag.load("en-pos").tag_many(test)).accuracy
    print(f"`en-pos` on EWT test, from gold words: {100 * accuracy:.2f}")


if __name__ == "__main__":
    main()
