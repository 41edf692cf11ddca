"""`lettertag train` with no options, beside CRFsuite and spaCy. See docs/figures.md."""

import argparse
import json
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import entries
import measuring
import peers

import lettertag
from lettertag.training.vectors.sources import MULTILINGUAL

Pairs = list[tuple[list[str], list[str]]]
DOMAINS = dict.fromkeys(["conll2003-en", "jnlpba", "bc2gm", "multiconer2-en"], entries.LG)
DOMAINS["conll2002-es"] = entries.SPANISH
"""Each with the model that spaCy starts from."""
WHOLE = ("conll2003-en", "conll2002-nl", "wnut17", "ptb-sample")
_TEST_SENTENCES = 1500


def sample(corpus: Path, split: str, size: int | None) -> Pairs:
    """A corpus without that split lends its dev set."""
    documents = entries.read_split(corpus, split) or entries.read_split(corpus, "dev")
    pairs = [(s.words, s.tags) for document in documents for s in document.sentences]
    return pairs if size is None else random.Random(0).sample(pairs, min(size, len(pairs)))


def ours(train: Pairs, folder: Path, **options: str) -> peers.Tag:
    return lettertag.train(train, output=folder / "m", threads=1, quiet=True, **options).tag_words


def crfsuite(train: Pairs, folder: Path) -> peers.Tag:
    peers.train_crfsuite(*zip(*train, strict=True), peers.usual_features, folder / "m")
    return peers.load_crfsuite(peers.usual_features, folder / "m")


def spacy(train: Pairs, _: Path, start: Path) -> peers.Tag:
    return peers.train_spacy(*zip(*train, strict=True), start, 20 if len(train) < 1000 else 10)


def multilingual_bert(train: Pairs, _: Path) -> peers.Tag:
    import torch

    from lettertag.training.distillation.teacher import Teacher
    from lettertag.training.progress import Progress

    def documents(sentences: peers.Sentences) -> list[lettertag.Document]:
        return [lettertag.Document.from_words([words]) for words in sentences]

    torch.manual_seed(0)
    names, quiet = sorted({tag for _, tags in train for tag in tags}), Progress(quiet=True)
    model = Teacher(MULTILINGUAL, torch.device("cpu"), names)
    gold = [lettertag.Document.from_words([words], [tags]) for words, tags in train]
    model.fine_tune(gold, 8 if len(train) < 1000 else 3, quiet)

    def tag(sentences: peers.Sentences) -> peers.Sentences:
        best = iter(model.label(documents(sentences), quiet).argmax(axis=1))
        return [[names[next(best)] for _ in words] for words in sentences]

    return tag


def cases(options: argparse.Namespace) -> Iterator[tuple[str, int | None, dict[str, Callable]]]:
    for corpus, start in DOMAINS.items():
        pretrained = partial(spacy, start=options.spacy / start)
        yield corpus, 300, {"lettertag": ours, "CRFsuite": crfsuite, "spaCy": pretrained}
    dutch = {
        "lettertag": partial(ours, lang="nl"),
        "CRFsuite": crfsuite,
        "spaCy": partial(spacy, start=options.spacy / entries.DUTCH),
        "BERT": multilingual_bert,
    }
    yield from (("conll2002-nl", size, dutch) for size in (400, 2000))
    yield from ((corpus, None, {"lettertag": ours, "CRFsuite": crfsuite}) for corpus in WHOLE)


def measure(learn: Callable, corpus: Path, size: int | None) -> list[float]:
    """The test score, sentence by sentence, and the processor seconds that training took."""
    train, test = sample(corpus, "train", size), sample(corpus, "test", size and _TEST_SENTENCES)
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        tag = learn(train, Path(folder))
        seconds, words = time.process_time() - started, [words for words, _ in test]
        predicted = list(zip(words, tag(words), strict=True))
    return [100 * lettertag.evaluate(test, predicted, quiet=True).f1, seconds]


def main() -> None:
    options, rows = entries.make_parser(__doc__, "own-labels").parse_args(), []
    options.runs.mkdir(parents=True, exist_ok=True)
    names = ["lettertag", "CRFsuite", "spaCy", "BERT"]
    for corpus, size, learners in cases(options):
        cells = dict.fromkeys(names, "")
        for name, learn in learners.items():
            record = options.runs / f"{corpus} {size or 'all'} {name}"
            if not record.exists() and re.search(options.only, record.name):
                record.write_text(json.dumps(measure(learn, options.corpora / corpus, size)))
            if record.exists():
                cells[name] = "{:.1f} ({:.0f} s)".format(*json.loads(record.read_text()))
        rows.append([corpus, size or "all", *cells.values()])
    measuring.print_table(["Corpus", "Sentences", *names], rows)


if __name__ == "__main__":
    main()
