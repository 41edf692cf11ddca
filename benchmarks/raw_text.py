"""The tokenizer beside spaCy's, tagging from raw text, and reading speed. See docs/figures.md."""

import argparse
import gzip
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import measuring

import lettertag
from lettertag import Document, Sentence
from lettertag.scoring import Counts
from lettertag.text.convention_learning import learn_conventions
from lettertag.text.joining import concatenate
from lettertag.text.tokenizer import Tokenizer


def on_raw_text(document: Document) -> list[Document]:
    """Each sentence with its gold words placed in its `# text` line."""
    placed = []
    for sentence, kept in zip(document.sentences, document.source.sentences, strict=True):
        text = next(line[9:] for line in kept.lines if line.startswith("# text = "))
        starts, at = [], 0
        for word in sentence.words:
            starts.append(text.index(word, at))
            at = starts[-1] + len(word)
        placed.append(Document(text, [Sentence(sentence.words, sentence.tags, starts)]))
    return placed


def our_offsets(tokenizer: Tokenizer, text: str) -> list[tuple[int, int]]:
    return [pair for sentence in tokenizer.split(text) for pair in sentence.offsets]


def report_boundaries(corpora: Path) -> None:
    import spacy

    def f1(split: Callable[[str], Iterable[tuple[int, int]]]) -> str:
        pairs = [(set(split(doc.text)), set(doc.sentences[0].offsets)) for doc in gold]
        sizes = [(len(found & true), len(found), len(true)) for found, true in pairs]
        return f"{100 * Counts(*map(sum, zip(*sizes, strict=True))).f1:.2f}"

    test, train = (lettertag.read(corpora / f"ud-en-ewt/{s}.conllu.gz") for s in ("test", "train"))
    gold, nlp = [raw for document in test for raw in on_raw_text(document)], spacy.blank("en")
    learned = Tokenizer(learn_conventions(list(train)))
    rows = [
        ["lettertag, default conventions", f1(partial(our_offsets, Tokenizer()))],
        ["lettertag, conventions of EWT's training set", f1(partial(our_offsets, learned))],
        ["spaCy", f1(lambda text: [(t.idx, t.idx + len(t)) for t in nlp(text) if not t.is_space])],
    ]
    measuring.print_table(["Word boundaries on UD English EWT test", "F1"], rows)


def report_entities(corpora: Path, model: Path, vectors: str | None) -> None:
    def split(name: str) -> list[Document]:
        return list(lettertag.read(corpora / f"uner-en-ewt/{name}.iob2.gz", keep="PER,ORG,LOC"))

    if not model.exists():
        lettertag.train(split("train"), split("dev"), output=model, vectors=vectors, threads=1)
    tagger, test = lettertag.load(model), split("test")
    lines = [concatenate(on_raw_text(document)) for document in test]
    runs = {
        "gold words and sentences": (test, test),
        "raw text, a sentence a line": (lines, [document.text for document in lines]),
        "raw text, on one line": (lines, [document.text.replace("\n", " ") for document in lines]),
    }
    scores = {
        name: lettertag.evaluate(gold, tagger.tag_many(x)) for name, (gold, x) in runs.items()
    }
    rows = [[name, f"{100 * found.f1:.2f}"] for name, found in scores.items()]
    measuring.print_table(["Entities on Universal NER EWT test, given", "F1"], rows)


def report_speeds(corpora: Path) -> None:
    import spacy

    files = sorted(corpora.glob("raw-en/*.txt.gz"))
    lines = [
        line for file in files for line in gzip.decompress(file.read_bytes()).decode().split("\n")
    ]

    def over_lines(split: Callable[[str], object]) -> Callable[[], None]:
        def run() -> None:
            for line in lines:
                split(line)

        return run

    ours, theirs = measuring.interleaved(
        {
            "lettertag": lambda: over_lines(Tokenizer().split),
            "spaCy": lambda: over_lines(spacy.blank("en").tokenizer),
        }
    ).values()
    n_words = sum(len(line.split()) for line in lines)
    rows = [
        ["lettertag, with sentences", f"{n_words / ours:,.0f}", f"{theirs / ours:.1f}"],
        ["spaCy", f"{n_words / theirs:,.0f}", 1],
    ]
    measuring.print_table(["Tokenizing raw-en, cold", "Words a second", "Times spaCy"], rows)


def report_reading(corpora: Path) -> None:
    def count_words(path: Path) -> int:
        return sum(len(s.words) for document in lettertag.read(path) for s in document.sentences)

    def count_spans(path: Path) -> int:
        return sum(len(document.spans) for document in lettertag.read(path))

    rows = []
    for name in (
        "conll2003-en/train.txt",
        "jnlpba/train.tsv",
        "fce/train.tsv",
        "ud-en-ewt/train.conllu",
    ):
        path = corpora / f"{name}.gz"
        jobs = {
            count.__name__: partial(partial, count, path) for count in (count_words, count_spans)
        }
        n_words = count_words(path)
        rows.append([name, *(f"{n_words / t:,.0f}" for t in measuring.interleaved(jobs).values())])
    measuring.print_table(["Reading, gzipped", "Words a second", "Also building spans"], rows)


def main() -> None:
    parts = ["reading", "boundaries", "entities", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument(
        "--vectors", help="for the model of entities; by default, the built-in ones"
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=Path, default=Path("runs/raw-text"), help="keeps the model")
    options = parser.parse_args()
    measuring.use_one_thread()
    measuring.print_machine()
    entities = partial(report_entities, model=options.runs / "model", vectors=options.vectors)
    reports = dict(
        zip(parts, [report_reading, report_boundaries, entities, report_speeds], strict=True)
    )
    for part in options.only:
        reports[part](options.corpora)


if __name__ == "__main__":
    main()
