"""`audit`, `suggest` and `train --lexicon`, each beside its alternative. See their docs."""

import argparse
import json
import random
import re
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import entries
import measuring

import lettertag
from lettertag.text import schemes

Pairs = list[tuple[list[str], list[str]]]
Figures = dict[str, float]
_FIRST_SENTENCES, _SUGGESTED, _SUGGEST_EPOCHS = 150, 100, 12


@cache
def sentences_of(corpus: Path, split: str) -> Pairs:
    """The draft of Universal NER's training set has two labels that its release dropped."""
    return [
        (s.words, ["O" if tag[2:] in ("OTH", "O") else tag for tag in s.tags])
        for document in entries.read_split(corpus, split)
        for s in document.sentences
    ]


def shuffled(pairs: Pairs, seed: int) -> Pairs:
    return random.Random(seed).sample(pairs, len(pairs))


def trained(pairs: Pairs, seed: int, **options: object) -> lettertag.Tagger:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "model")
        return lettertag.train(pairs, output=output, seed=seed, threads=1, quiet=True, **options)


def f1(tagger: lettertag.Tagger, test: Pairs) -> float:
    words = [words for words, _ in test]
    predicted = list(zip(words, tagger.tag_words(words), strict=True))
    return 100 * lettertag.evaluate(test, predicted, quiet=True).f1


def audit(corpus: Path, _: str, seed: int) -> Figures:
    """A suspect counts only if it overlaps a spoilt span."""
    pairs, rng = shuffled(sentences_of(corpus, "train"), seed)[:1500], random.Random(seed)
    labels = {label for _, tags in pairs for *_, label in schemes.decode(tags)}
    documents, spoilt = [], defaultdict(list)
    for words, tags in pairs:
        documents.append(document := lettertag.Document.from_words([words], [tags], "spans"))
        spans = []
        for span in document.spans:
            if rng.random() >= 0.1:
                spans.append(span)
                continue
            spoilt[id(document)].append(span)
            if len(labels) > 1 and rng.random() < 0.5:
                label = rng.choice(sorted(labels - {span.label}))
                spans.append(lettertag.Span(span.start, span.end, span.text, label))
        document.spans = spans
    started = time.process_time()
    suspects = lettertag.audit(documents, seed=seed, threads=1, quiet=True)
    seconds = time.process_time() - started
    are_right = [
        any(
            one.start < other.end and other.start < one.end
            for one in suspect.labelled + suspect.expected
            for other in spoilt.get(id(suspect.document), ())
        )
        for suspect in suspects
    ]
    n_spoilt = sum(map(len, spoilt.values()))
    return {
        "Spoilt spans": n_spoilt,
        "Of the first 50, %": 2 * sum(are_right[:50]),
        "Of as many as were spoilt, %": 100 * sum(are_right[:n_spoilt]) / n_spoilt,
        "Seconds": seconds,
    }


def thinned(pairs: Pairs, seed: int) -> Pairs:
    """So that one sentence in ten has a span."""
    empty = [pair for pair in pairs if not schemes.decode(pair[1])]
    others = [pair for pair in shuffled(pairs, seed) if schemes.decode(pair[1])]
    return shuffled(empty + others[: len(empty) // 9], seed)


def suggest(corpus: Path, split: str, seed: int, *, is_rare: bool) -> Figures:
    """Both add to the same first sentences, from whose model the suggestions come."""
    prepare = thinned if is_rare else shuffled
    pairs = prepare(sentences_of(corpus, "train"), seed)
    first, pool = pairs[:_FIRST_SENTENCES], pairs[_FIRST_SENTENCES:]
    learn = partial(trained, seed=seed, settings={"epochs": _SUGGEST_EPOCHS})
    model, test = learn(first), sentences_of(corpus, split)
    texts = [lettertag.Document.from_words([words]) for words, _ in pool]
    for number, text in enumerate(texts):
        text.line = number
    chosen = [pool[text.line] for text in lettertag.suggest(texts, model, _SUGGESTED)]
    n_words, by_chance = sum(len(words) for words, _ in chosen), []
    while sum(len(words) for words, _ in by_chance) < n_words:
        by_chance.append(pool[len(by_chance)])
    test = thinned(test, 0) if is_rare else test
    scores = {
        name: f1(learn(first + more), test)
        for name, more in (("Random", by_chance), ("Suggested", chosen))
    }
    gain = scores["Suggested"] - scores["Random"]
    return {"Words added": n_words, "Before": f1(model, test), **scores, "Gain": gain}


def lists_of(pairs: Pairs) -> dict[str, list[str]]:
    lists = defaultdict(list)
    for words, tags in pairs:
        for first, stop, label in schemes.decode(tags):
            lists[label].append(" ".join(words[first:stop]))
    return lists


def looked_up(lists: dict[str, list[str]], test: Pairs, fold: Callable[[str], str]) -> float:
    """The longest match from the left, with the label that the entry most often had."""
    labels = defaultdict(list)
    for label, own in lists.items():
        for entry in own:
            labels[fold(entry)].append(label)
    predicted = []
    for words, _ in test:
        chunks, first = [], 0
        while first < len(words):
            stops = range(min(first + 12, len(words)), first, -1)
            stop = next((n for n in stops if fold(" ".join(words[first:n])) in labels), None)
            if stop:
                label = statistics.mode(labels[fold(" ".join(words[first:stop]))])
                chunks.append((first, stop, label))
            first = stop or first + 1
        predicted.append((words, schemes.encode(chunks, len(words))))
    return 100 * lettertag.evaluate(test, predicted, quiet=True).f1


def lexicon(corpus: Path, split: str, seed: int) -> Figures:
    pairs, test = shuffled(sentences_of(corpus, "train"), seed), sentences_of(corpus, split)
    own, lists = pairs[:200], lists_of(pairs[200:])
    labels = lists_of(own).keys()
    return {
        "No list": f1(trained(own, seed), test),
        "Look-up": max(looked_up(lists, test, fold) for fold in (str, str.lower)),
        "`--lexicon`": f1(trained(own, seed, lexicon={x: lists[x] for x in labels}), test),
    }


def covering(corpus: Path, split: str, seed: int) -> Figures:
    """The list is that of the training sentences' own spans. The others are added on loading."""
    pairs, test = shuffled(sentences_of(corpus, "train"), seed), sentences_of(corpus, split)
    own, others = lists_of(pairs[:200]), lists_of(pairs[200:])
    with tempfile.TemporaryDirectory() as folder:
        (tagger := trained(pairs[:200], seed, lexicon=own)).model.copy_to(Path(folder, "model"))
        more = {label: others[label] for label in own}
        extended = lettertag.load(Path(folder, "model"), threads=1, lexicon=more)
    return {"Its own spans": f1(tagger, test), "Extended on loading": f1(extended, test)}


def wrong(corpus: Path, split: str, seed: int) -> Figures:
    """Each list has as many entries as it should, and each is a word that is in no span."""
    pairs, test = shuffled(sentences_of(corpus, "train"), seed), sentences_of(corpus, split)
    own, lists, rng = pairs[:200], lists_of(pairs[200:]), random.Random(seed)
    tagged = {(word, tag != "O") for pair in pairs for word, tag in zip(*pair, strict=True)}
    words = sorted(word for word, _ in tagged if word.isalpha() and (word, True) not in tagged)
    junk = {x: rng.sample(words, min(len({*lists[x]}), len(words))) for x in sorted(lists_of(own))}
    mixed = {label: lists[label] + junk[label] for label in junk}
    return {
        "Half wrong": f1(trained(own, seed, lexicon=mixed), test),
        "All wrong": f1(trained(own, seed, lexicon=junk), test),
    }


CASES: dict[str, tuple[Callable[[Path, str, int], Figures], tuple[str, ...]]] = {
    "audit": (audit, ("conll2003-en", "bc5cdr", "wnut17")),
    "suggest-rare": (partial(suggest, is_rare=True), ("uner-en-ewt", "bc2gm", "anatem")),
    "suggest-dense": (partial(suggest, is_rare=False), ("conll2003-en", "bc5cdr", "btc")),
    "lexicon": (lexicon, ("conll2003-en", "bc5cdr", "anatem")),
    "lexicon-covering": (covering, ("conll2003-en", "bc5cdr", "anatem")),
    "lexicon-wrong": (wrong, ("conll2003-en", "bc5cdr", "anatem")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("runs/improving"))
    parser.add_argument("--only", default="", help="A pattern for 'case corpus split seed'.")
    parser.add_argument("--split", default="test", help="What to score on.")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    options = parser.parse_args()
    options.runs.mkdir(parents=True, exist_ok=True)
    results: dict[str, dict[str, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    for seed in options.seeds:
        for case, (measure, corpora) in CASES.items():
            for corpus in corpora:
                record = options.runs / f"{case} {corpus} {options.split} {seed}"
                if not record.exists() and re.search(options.only, record.name):
                    figures = measure(options.corpora / corpus, options.split, seed)
                    record.write_text(json.dumps(figures))
                if record.exists():
                    results[case][corpus].append(json.loads(record.read_text()))
    for case, by_corpus in results.items():
        by_corpus["Mean"] = [run for runs in by_corpus.values() for run in runs]
        names = list(by_corpus["Mean"][0])
        rows = [
            [
                corpus,
                len(runs),
                *(f"{statistics.mean(r[name] for r in runs):.1f}" for name in names),
            ]
            for corpus, runs in by_corpus.items()
        ]
        measuring.print_table([case, "Runs", *names], rows)


if __name__ == "__main__":
    main()
