"""How many words of personal data `redact` hides, and how fast, beside Presidio."""

import argparse
import gzip
import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import measuring

import lettertag

Labelled = tuple[str, list[tuple[int, int, str]]]
Masker = Callable[[list[str]], list[str]]
UNLABELLED, ALL = "Unlabelled words", "All of those"
SYNTH_KINDS = """PERSON STREET_ADDRESS ZIP_CODE PHONE_NUMBER EMAIL_ADDRESS DOMAIN_NAME IP_ADDRESS
    CREDIT_CARD IBAN_CODE US_SSN US_DRIVER_LICENSE""".split()
DEV_SETS = ("uner-en-ewt", "btc", "wnut17", "masc-ne", "re-docred")
_TITLES = {"mr", "mrs", "ms", "miss", "dr", "sir", "lord", "lady", "prof", "professor"}
_WORD = re.compile(r"\w+")


def read_synth(corpora: Path) -> list[Labelled]:
    content = (corpora / "presidio-synth/synth_dataset_v2.json.gz").read_bytes()
    return [
        (
            r["full_text"],
            [(s["start_position"], s["end_position"], s["entity_type"]) for s in r["spans"]],
        )
        for r in json.loads(gzip.decompress(content))
    ]


def read_labelled(path: Path) -> list[Labelled]:
    return [
        (d.text, [(s.start, s.end, s.label) for s in d.all_spans]) for d in lettertag.read(path)
    ]


def words(data: list[Labelled], masked: list[str], kinds: list[str]) -> Iterator[tuple[str, bool]]:
    """Each word's kind, and whether it is hidden: wholly if it is personal, and else at all."""
    for (text, spans), mask in zip(data, masked, strict=True):
        labels = [UNLABELLED] * len(text)
        for start, end, label in sorted(spans, key=lambda span: span[2] in kinds):
            labels[start:end] = [label] * (end - start)
        for word in _WORD.finditer(text):
            kind, shown = labels[word.start()], mask[word.start() : word.end()]
            if kind == UNLABELLED:
                yield kind, "█" in shown
            elif kind in kinds and word[0].lower() not in _TITLES:
                yield from ((name, not shown.strip("█")) for name in (kind, ALL))


def shares(data: list[Labelled], masker: Masker, kinds: list[str]) -> dict[str, tuple[int, str]]:
    counts = Counter(words(data, masker([text for text, _ in data]), kinds))
    totals = {name: counts[name, True] + counts[name, False] for name in [*kinds, ALL, UNLABELLED]}
    return {name: (n, f"{100 * counts[name, True] / n:.1f}") for name, n in totals.items() if n}


def ours(**options: float) -> Masker:
    """A text that is refused counts as one in which nothing was hidden."""
    redactor = lettertag.Redactor(style="mask", threads=1, **options)

    def mask(texts: list[str]) -> list[str]:
        results = redactor.attempt([text] for text in texts)
        return [getattr(result, "text", text) for result, text in zip(results, texts, strict=True)]

    return mask


def presidio(spacy_model: Path, without: list[str]) -> Masker:
    import tldextract
    from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
    from presidio_analyzer.nlp_engine import NlpEngineProvider

    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    provider = NlpEngineProvider()
    folder = next(spacy_model.rglob("config.cfg")).parent
    provider.nlp_configuration["models"] = [{"lang_code": "en", "model_name": str(folder)}]
    analyser = AnalyzerEngine(nlp_engine=provider.create_engine())
    wanted = [name for name in analyser.get_supported_entities() if name not in without]
    engine = BatchAnalyzerEngine(analyser)

    def mask(texts: list[str]) -> list[str]:
        masked = list(map(list, texts))
        found = engine.analyze_iterator(texts, "en", batch_size=64, entities=wanted)
        for chars, results in zip(masked, found, strict=True):
            for result in results:
                chars[result.start : result.end] = "█" * (result.end - result.start)
        return list(map("".join, masked))

    return mask


def report_thresholds(corpora: Path) -> None:
    """On people's names in dev sets. Their unlabelled words include some user names and codes."""
    data = {name: read_labelled(next((corpora / name).glob("dev.*"))) for name in DEV_SETS}
    rows = []
    for threshold in 0.02, 0.05, 0.1, 0.2, 0.5:
        found = [shares(own, ours(threshold=threshold), ["PER", "person"]) for own in data.values()]
        rows.append([threshold, *(f"{own[ALL][1]}, {own[UNLABELLED][1]}" for own in found)])
    measuring.print_table(["Names' words hidden, unlabelled words hidden", *data], rows)


def report_beside_presidio(corpora: Path, spacy_model: Path) -> None:
    maskers = {
        "lettertag": ours(),
        "Presidio": presidio(spacy_model, []),
        "Presidio, with no places, dates, groups or organisations": presidio(
            spacy_model, ["LOCATION", "DATE_TIME", "NRP", "ORGANIZATION"]
        ),
    }
    sets = {
        "presidio-synth": (read_synth(corpora), SYNTH_KINDS),
        "tab": (read_labelled(corpora / "tab/dev.jsonl.gz"), ["PERSON", "CODE"]),
    }
    for name, (data, kinds) in sets.items():
        found = [shares(data, masker, kinds) for masker in maskers.values()]
        rows = [[kind, n, *(own[kind][1] for own in found)] for kind, (n, _) in found[0].items()]
        measuring.print_table([f"{name}: % hidden", "Words", *maskers], rows)
        texts = [text for text, _ in data]
        samples = {"lettertag": texts, "Presidio": texts[::8]}
        jobs: dict[str, measuring.Job] = {
            "lettertag": partial(_cold, texts),
            "Presidio": partial(partial, maskers["Presidio"], samples["Presidio"]),
        }
        seconds = measuring.interleaved(jobs, clock=time.process_time)
        own, theirs = (len(" ".join(samples[key]).split()) / seconds[key] for key in jobs)
        print(f"Words a second: {own:,.0f} against {theirs:,.0f}, {own / theirs:.0f} times.\n")


def _cold(texts: list[str]) -> Callable[[], object]:
    from lettertag.redaction.redactor import built_in_tagger

    built_in_tagger.cache_clear()
    return partial(ours(), texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--spacy", type=Path, help="en_core_web_lg, to compare with Presidio")
    options = parser.parse_args()
    measuring.use_one_thread()
    measuring.print_machine()
    if options.spacy:
        report_beside_presidio(options.corpora, options.spacy)
    else:
        report_thresholds(options.corpora)


if __name__ == "__main__":
    main()
