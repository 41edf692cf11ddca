"""Score the built-in models beside spaCy's, for their cards. See docs/built-in.md."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from en_bio import sources as biomedical
from en_ner import data as english
from en_ner import teacher
from en_ner.sources import held_out_texts
from multi_ner import labelled as multilingual
from noise import Tagged
from raw import first_words, texts_of

import lettertag
from lettertag import Document
from lettertag.scoring.calibration import calibration_error
from lettertag.text import schemes

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
import measuring
import peers
from entries import read_split

COMMON = {
    **dict.fromkeys(["PER", "PERSON", "PRS"], "PER"),
    **dict.fromkeys(["ORG", "GPE_ORG"], "ORG"),
    **dict.fromkeys(["LOC", "GPE", "FAC", "GPE_LOC"], "LOC"),
}
_ENGLISH_TESTS = ("uner-en-pud", "uner-en-ewt", "conll2003-en", "btc", "sec-fin")
_OTHER_TESTS = [
    *((language, corpus) for language, corpus in multilingual.CORPORA.items() if language != "en"),
    *((language, f"uner-{language}-pud") for language in ("de", "pt", "sv")),
    *((language, f"conll2002-{language}") for language in ("es", "nl")),
]
_TIMED_WORDS = 100_000


def common_f1(tag: peers.Tag, gold: list[Tagged], lower: bool = False) -> float:
    """On people, organisations and places, from gold words, a sentence at a time."""

    def narrowed(tags: list[str]) -> list[str]:
        chunks = [(a, b, COMMON[label]) for a, b, label in schemes.decode(tags) if label in COMMON]
        return schemes.encode(chunks, len(tags))

    words = [[word.lower() for word in own] if lower else own for own, _ in gold]
    sides = ([tags for _, tags in gold], tag(words))
    pairs = (list(zip(words, map(narrowed, side), strict=True)) for side in sides)
    return 100 * lettertag.evaluate(*pairs, quiet=True).f1


def _kept(record: Path, measure: Callable[[], object]) -> list[float]:
    """The peers' scores take minutes, and do not depend on our code."""
    if not record.exists():
        record.write_text(json.dumps(measure()))
    return json.loads(record.read_text())


def _trf_on_words(folder: Path, sentences: peers.Sentences) -> peers.Sentences:
    order = sorted(range(len(sentences)), key=lambda number: len(sentences[number]))
    tagged = peers.spacy_on_words(teacher.load(folder))([sentences[number] for number in order])
    return [tags for _, tags in sorted(zip(order, tagged, strict=True))]


def _english_test(corpus: Path) -> list[Tagged]:
    """The loan agreements count two defined terms as people. Here they are no names."""
    terms = ("borrower", "lender") if corpus.name == "sec-fin" else ()
    return [
        (s.words, ["O" if w.lower() in terms else t for w, t in zip(s.words, s.tags, strict=True)])
        for document in read_split(corpus, "test")
        for s in document.sentences
    ]


def _english_peers(gold: list[Tagged], spacy: Path) -> list[float]:
    lg = peers.load_spacy(spacy / "en_core_web_lg")
    trf = partial(_trf_on_words, spacy / "en_core_web_trf")
    return [common_f1(lg, gold), common_f1(trf, gold), common_f1(lg, gold, lower=True)]


def report_english(options: argparse.Namespace) -> None:
    ours, rows = lettertag.load().tag_words, []
    for name in _ENGLISH_TESTS:
        gold = _english_test(options.corpora / name)
        lg, trf, lg_lower = _kept(options.runs / name, partial(_english_peers, gold, options.spacy))
        scores = common_f1(ours, gold), lg, trf, common_f1(ours, gold, lower=True), lg_lower
        rows.append([name, *(f"{f1:.1f}" for f1 in scores)])
    lower = ["`en-ner`, lower-cased", "`_lg`, lower-cased"]
    measuring.print_table(["Test set", "`en-ner`", "`_lg`", "`_trf`", *lower], rows)
    _report_agreement(options)
    test = read_split(options.corpora / "ud-en-ewt", "test")
    accuracy = lettertag.evaluate(test, lettertag.load("en-pos").tag_many(test)).accuracy
    print(f"`en-pos` on EWT test, from gold words: {100 * accuracy:.2f}")


def _report_agreement(options: argparse.Namespace) -> None:
    taught = english.taught(held_out_texts(options.corpora), options.spacy)
    corrected = english.corrected(taught, options.corpora)
    tagger, lg = lettertag.load(), peers.open_spacy(options.spacy / "en_core_web_lg")
    rows = []
    for name in [*taught, "all"]:
        as_given, mended = (
            [(d.text, spans) for kind in side if name in (kind, "all") for d, spans in side[kind]]
            for side in (taught, corrected)
        )
        texts = [text for text, _ in mended]
        ours = list(tagger.tag_many(texts))
        theirs = [
            (doc.text, [(e.start_char, e.end_char, e.label_) for e in doc.ents])
            for doc in lg.pipe(texts)
        ]
        pairs = (mended, ours), (as_given, ours), (as_given, theirs)
        scores = [lettertag.evaluate(*pair, quiet=True) for pair in pairs]
        rows.append([name, scores[0].total.gold, *(f"{100 * own.f1:.1f}" for own in scores)])
    measuring.print_table(["Held out", "Spans", "Corrected", "As given", "`_lg`, as given"], rows)
    print(*(f"{name} {100 * own.f1:.0f}" for name, own in scores[0].per_label.items()), sep=", ")
    print(f"Calibration error against the teacher: {calibration_error(scores[0]):.3f}\n")


def _multilingual_peers(gold: list[Tagged], language: str, spacy: Path) -> list[float]:
    """spaCy's model for the language is its `md`, or else its `lg`. Slovak has neither."""
    own = sorted(
        spacy.glob(f"{language}_core_news_??"), key=lambda folder: folder.name[-2:] != "md"
    )
    return [common_f1(peers.load_spacy(f), gold) for f in [spacy / "xx_ent_wiki_sm", *own[:1]]]


def report_multilingual(options: argparse.Namespace) -> None:
    ours, rows, leads = lettertag.load("multi-ner").tag_words, [], []
    for language, name in sorted(_OTHER_TESTS):
        gold = multilingual.sentences_of(options.corpora / name, "test")
        score_peers = partial(_multilingual_peers, gold, language, options.spacy)
        own, theirs = common_f1(ours, gold), _kept(options.runs / name, score_peers)
        leads.append(own - max(theirs))
        cells = [*(f"{f1:.1f}" for f1 in (own, *theirs)), ""][:3]
        rows.append([language, name, *cells, f"{leads[-1]:+.1f}"])
    measuring.print_table(["", "Test set", "`multi-ner`", "`xx`", "`md`", "Lead"], rows)
    print(f"Mean lead: {statistics.mean(leads):+.1f}\n")


def report_biomedical(options: argparse.Namespace) -> None:
    """Each corpus judges its own labels, from gold words."""
    tagger, rows = lettertag.load("en-bio"), []
    for corpus in biomedical.CORPORA:
        test = biomedical.read_split(options.corpora, corpus, "test")
        documents = [Document.from_words([list(words)]) for words, _ in test]
        tagged = list(tagger.tag_many(documents))
        labels = {"CELL"} if corpus == "bionlp13cg" else biomedical.labels_of(corpus)
        gold = {
            (number, places[first][0], places[stop - 1][1], label)
            for number, (_, chunks) in enumerate(test)
            for places in [documents[number].sentences[0].offsets]
            for first, stop, label in chunks
            if label in labels
        }
        scores = []
        for layers in "all_spans", "spans":
            spans = ((n, span) for n, doc in enumerate(tagged) for span in getattr(doc, layers))
            found = {(n, s.start, s.end, s.label) for n, s in spans if s.label in labels}
            scores.append(f"{200 * len(gold & found) / (len(gold) + len(found)):.1f}")
        rows.append([corpus, ", ".join(sorted(labels)), *scores])
    measuring.print_table(["Test set", "Labels", "`all_spans`", "`spans` alone"], rows)


def report_speed(options: argparse.Namespace) -> None:
    """Cold, on one thread, from raw text that no model learned from or took its words from."""
    abstracts = [d.text for d in read_split(options.corpora / "bc5cdr", "test")]
    news = {
        name: texts_of(options.corpora / f"raw-text/bench-{name}.txt.gz")
        for name in ("en-bbc", "es-wmt-news", "nl-news-detok")
    }
    kinds = [
        ("en-ner", "BBC news", news["en-bbc"]),
        ("en-bio", "BC5CDR's test set", "\n".join(abstracts).split("\n")),
        ("multi-ner", "Spanish news", news["es-wmt-news"]),
        ("multi-ner", "Dutch news", news["nl-news-detok"]),
    ]
    spacy, rows = peers.open_spacy(options.spacy / "en_core_web_sm"), []
    for model, kind, all_texts in kinds:
        texts = first_words(all_texts, _TIMED_WORDS)
        seconds = measuring.interleaved(
            {
                "ours": lambda m=model, t=texts: partial(
                    list, lettertag.load(m, threads=1).tag_many(t)
                ),
                "spaCy": lambda t=texts: partial(list, spacy.pipe(t[::10])),
            },
            clock=time.process_time,  # It counts every thread that a peer's libraries start.
        )
        own, theirs = (sum(len(spacy.make_doc(t)) for t in texts[::step]) for step in (1, 10))
        speed = own / seconds["ours"]
        rows.append([model, kind, f"{speed:,.0f}", f"{speed * seconds['spaCy'] / theirs:.1f}"])
    measuring.print_table(["Model", "Text", "Words a second", "Times spaCy `sm`"], rows)


def main() -> None:
    reports = {
        "english": report_english,
        "multilingual": report_multilingual,
        "biomedical": report_biomedical,
        "speed": report_speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--spacy", type=Path, required=True, help="holds spaCy's model folders")
    parser.add_argument("--only", choices=list(reports))
    parser.add_argument("--runs", type=Path, default=Path("runs/built-in/peers"))
    options = parser.parse_args()
    options.runs.mkdir(parents=True, exist_ok=True)
    for name in [options.only] if options.only else reports:
        reports[name](options)


if __name__ == "__main__":
    main()
