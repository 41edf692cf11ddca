"""The speed of rules beside spaCy's EntityRuler, and the detectors beside Presidio's."""

import argparse
import gzip
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measuring
import peers

import lettertag

Found = set[tuple[int, int, str]]
PATTERNS = {"ORDER": r"#A-\d+", "TICKET": r"\b[A-Z]{2,4}-\d{3,6}\b"}
PRESIDIO_LABELS = {
    "EMAIL_ADDRESS": "EMAIL",
    "URL": "URL",
    "DOMAIN_NAME": "URL",
    "IP_ADDRESS": "IP",
    "CREDIT_CARD": "CARD",
    "IBAN_CODE": "IBAN",
    "PHONE_NUMBER": "PHONE",
}
LABELS = list(dict.fromkeys(PRESIDIO_LABELS.values()))
LOADING = """
import json, sys, time, lettertag
lettertag.load(**json.load(sys.stdin))
print(time.process_time())
"""
UNLABELLED = ("en-contracts", "en-sec-filings", "en-tech-ubuntu-chat")


def read_lines(path: Path, n_words: int) -> list[str]:
    lines = []
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for line in filter(str.strip, file):
            lines.append(line.strip())
            if (n_words := n_words - len(line.split())) <= 0:
                break
    return lines


def names_in(corpora: Path, count: int) -> list[str]:
    """Runs of capitalised words, and rare words, from other text. Many occur in the news too."""
    files = [corpora / "raw-en/wikipedia.txt.gz", *(corpora / "raw-text").glob("en-*.txt.gz")]
    text = "\n".join(line for path in sorted(files) for line in read_lines(path, 10**7))
    names = set(re.findall(r"[A-Z][a-z]+(?: [A-Z][a-z]+){1,3}", text))
    names |= {word for word, n in Counter(re.findall(r"\w{5,}", text)).items() if n < 5}
    return random.Random(0).sample(sorted(names), count)


def report_speed(corpora: Path, spacy_model: str) -> None:
    texts = read_lines(corpora / "raw-text/bench-en-bbc.txt.gz", 200_000)
    terms = names_in(corpora, 100_000)
    rules = {"patterns": PATTERNS, "terms": {"NAME": terms}, "detect": ["email", "phone"]}
    spans = [s for d in lettertag.load(**rules).tag_many(texts) for s in d.spans if s.rule]
    command = [sys.executable, "-c", LOADING]
    seconds = float(subprocess.check_output(command, input=json.dumps(rules), text=True))

    nlp = peers.open_spacy(spacy_model)
    ruler = nlp.add_pipe("entity_ruler", before="ner", config={"phrase_matcher_attr": "LOWER"})
    tokens = {label: [{"TEXT": {"REGEX": pattern}}] for label, pattern in PATTERNS.items()}
    tokens |= {"EMAIL": [{"LIKE_EMAIL": True}], "PHONE": [{"SHAPE": "ddd"}, {"SHAPE": "dddd"}]}
    with nlp.select_pipes(enable="entity_ruler"):
        ruler.add_patterns([{"label": "NAME", "pattern": term} for term in terms])
        ruler.add_patterns([{"label": key, "pattern": value} for key, value in tokens.items()])

    def ours(**options: object) -> measuring.Job:
        return lambda: partial(list, lettertag.load(threads=1, **options).tag_many(texts))

    plain, spacy, some = "No rules", "spaCy `sm` with an EntityRuler", texts[::10]
    jobs = {plain: ours(), "Rules": ours(**rules), spacy: lambda: partial(list, nlp.pipe(some))}
    sizes = {name: len(" ".join(some if name == spacy else texts).split()) for name in jobs}
    times = measuring.interleaved(jobs, clock=time.process_time)
    speeds = {name: sizes[name] / times[name] for name in jobs}
    measuring.print_table(
        ["Cold, one thread", "Words a second", "Of no rules", "Times spaCy"],
        [
            [name, f"{speed:,.0f}", f"{speed / speeds[plain]:.0%}", f"{speed / speeds[spacy]:.1f}"]
            for name, speed in speeds.items()
        ],
    )
    print(
        f"The rules found {len(spans):,} spans in {sizes[plain]:,} words. A new process loads them "
        f"and the model in {seconds:.1f} s of CPU.\n"
    )


def presidio(regions: list[str]) -> Callable[[str], Found]:
    """Its recognisers for the same kinds. A result inside another goes, as in its anonymiser."""
    import tldextract
    from presidio_analyzer import predefined_recognizers as known

    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    kinds = ("Email", "Url", "Ip", "CreditCard", "Iban")
    recognisers = [getattr(known, f"{kind}Recognizer")() for kind in kinds]
    recognisers.append(known.PhoneRecognizer(supported_regions=regions))

    def find(text: str) -> Found:
        results = [
            r for one in recognisers for r in one.analyze(text, one.supported_entities, None)
        ]
        kept: list = []
        for result in sorted(results, key=lambda r: (r.start - r.end, -r.score)):
            if not any(map(result.contained_in, kept)):
                kept.append(result)
        return {(r.start, r.end, PRESIDIO_LABELS[r.entity_type]) for r in kept}

    return find


def detectors(regions: list[str]) -> Callable[[str], Found]:
    tagger = lettertag.load(detect=LABELS, phone_regions=regions, threads=1)
    return lambda text: {(s.start, s.end, s.label) for s in tagger.tag(text).spans if s.rule}


def report_detectors(corpora: Path) -> None:
    from presidio_analyzer.predefined_recognizers import PhoneRecognizer

    many = list(PhoneRecognizer.DEFAULT_SUPPORTED_REGIONS)
    finders = {
        "lettertag": detectors(["US"]),
        "Presidio": presidio(many),
        "lettertag, Presidio's regions": detectors(many),
        "Presidio, US only": presidio(["US"]),
    }
    path = corpora / "presidio-synth/synth_dataset_v2.json.gz"
    records = json.loads(gzip.decompress(path.read_bytes()))
    gold = {
        (n, span["start_position"], span["end_position"], PRESIDIO_LABELS[span["entity_type"]])
        for n, record in enumerate(records)
        for span in record["spans"]
        if span["entity_type"] in PRESIDIO_LABELS
    }
    found = [
        {(n, *span) for n, record in enumerate(records) for span in find(record["full_text"])}
        for find in finders.values()
    ]

    def row(label: str) -> list[object]:
        true, *guesses = ({s for s in spans if s[3] == label} for spans in (gold, *found))
        shares = [(len(g & true) / len(true), len(g & true) / max(len(g), 1)) for g in guesses]
        return [label, len(true), *(f"{100 * r:.1f}, {100 * p:.1f}" for r, p in shares)]

    measuring.print_table(["Recall, precision", "Spans", *finders], map(row, LABELS))
    rows = []
    for name in UNLABELLED:
        lines = read_lines(corpora / f"raw-text/{name}.txt.gz", 200_000)
        hits = [Counter(s[2] for x in lines for s in find(x)) for find in finders.values()]
        rows.append([name, *(", ".join(f"{n} {x}" for x, n in c.items()) or 0 for c in hits)])
    measuring.print_table(["Hits in 200,000 words", *finders], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds raw-text, raw-en and presidio-synth")
    parser.add_argument("--spacy", help="the name or folder of en_core_web_sm, to measure speed")
    parser.add_argument("--presidio", action="store_true", help="score the detectors beside its")
    options = parser.parse_args()
    measuring.use_one_thread()
    measuring.print_machine()
    if options.spacy:
        report_speed(options.corpora, options.spacy)
    if options.presidio:
        report_detectors(options.corpora)


if __name__ == "__main__":
    main()
