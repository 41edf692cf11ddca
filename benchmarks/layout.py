"""How far layout changes the answer, and what reading it costs. See docs/figures.md."""

import argparse
import csv
import gzip
import html
import random
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import measuring

import lettertag
from lettertag import Document
from lettertag.scoring import Counts

Paragraphs = list[str]
_MOST_PARAGRAPHS = 15  # Of a document, so that a few interviews do not fill a sample.
_LONG_WORD = re.compile(r"(\W*[^\W\d]{3,})([^\W\d]{3}\W*)")
_MARKUP = re.compile(r"<[^>]*>")


def read_documents(corpora: Path, name: str) -> list[Paragraphs]:
    if name == "raw-wikinews-en":
        with gzip.open(corpora / name / "2020.csv.gz", "rt", encoding="utf-8") as file:
            texts = [f"{row['title']}\n{row['text']}" for row in csv.DictReader(file)]
    else:
        texts = gzip.decompress((corpora / f"{name}.txt.gz").read_bytes()).decode().split("\n\n")
    lines = ([" ".join(line.split()) for line in text.splitlines()] for text in texts)
    return [list(filter(None, own))[:_MOST_PARAGRAPHS] for own in lines if any(own)]


def wrapped(
    paragraphs: Paragraphs, width: int = 40, between: str = "\n\n", indent: str = ""
) -> str:
    fill = partial(textwrap.fill, width=width, break_long_words=False)
    return between.join(textwrap.indent(fill(paragraph), indent) for paragraph in paragraphs)


def quoted(paragraphs: Paragraphs, marks: str = "> ", width: int = 60) -> str:
    return "\n".join(marks + line for line in wrapped(paragraphs, width).split("\n"))


def typeset(paragraphs: Paragraphs, width: Callable[[], int], *, hyphenate: bool = False) -> str:
    """Each line has a width of its own. Long words are divided at any letter."""
    lines = []
    for paragraph in paragraphs:
        line, room = "", width()
        for word in paragraph.split():
            if line and (left := room - len(line) - 1) < len(word):
                parts = hyphenate and left > 3 and _LONG_WORD.fullmatch(word)
                if parts and (head := parts[1][: left - 1])[-2:].isalpha():
                    line, word = f"{line} {head}-", word[len(head) :]
                lines.append(line)
                line, room = "", width()
            line = f"{line} {word}".lstrip()
        lines += [line, ""]
    return "\n".join(lines)


def justified(paragraphs: Paragraphs, width: int = 50) -> str:
    def padded(line: str) -> str:
        return line.replace(" ", "  ", width - len(line))

    blocks = [wrapped([paragraph], width).split("\n") for paragraph in paragraphs]
    return "\n\n".join("\n".join([*map(padded, lines[:-1]), lines[-1]]) for lines in blocks)


def as_html(paragraphs: Paragraphs, rng: random.Random) -> str:
    def marked(word: str) -> str:
        tags = ["<b>{}</b>", '<a href="/a?b=1&amp;c=2" title="Oslo > Bergen">{}</a>', "{}\n  "]
        word = html.escape(word).encode("ascii", "xmlcharrefreplace").decode()
        return rng.choice(tags).format(word) if rng.random() < 0.2 else word

    body = "".join(f"<p>{' '.join(map(marked, own.split()))}</p>" for own in paragraphs)
    return f"<!DOCTYPE html><script>let a = 'Ada Byron';</script><!-- Oslo --><div>{body}</div>"


def layouts() -> dict[str, Callable[[Paragraphs], str]]:
    rng = random.Random(0)
    return {
        "wrapped at 40": wrapped,
        "quoted, at 60": quoted,
        "HTML": partial(as_html, rng=rng),
        "NFD": lambda paragraphs: unicodedata.normalize("NFD", "\n\n".join(paragraphs)),
        "wrapped at 20": partial(wrapped, width=20),
        "wrapped at 72, CRLF": lambda paragraphs: wrapped(paragraphs, 72).replace("\n", "\r\n"),
        "wrapped at 160": partial(wrapped, width=160),
        "at 40, no blank lines": partial(wrapped, between="\n"),
        "indented": partial(wrapped, indent="    "),
        "quoted three deep, at 40": partial(quoted, marks="> >> ", width=40),
        "justified": justified,
        "ragged, 35 to 55": partial(typeset, width=partial(rng.randint, 35, 55)),
        "hyphenated, at 40": partial(typeset, width=lambda: 40, hyphenate=True),
    }


def spans_of(documents: Iterable[Document], *, is_html: bool = False) -> Counter[object]:
    """Each is known by its label and by how many letters and digits come before its ends."""

    def n_letters(text: str) -> int:
        text = re.sub(r"<script>.*?</script>|\"[^\"]*\">", ">", text) if is_html else text
        text = html.unescape(_MARKUP.sub("", text) if is_html else text)
        return sum(map(str.isalnum, unicodedata.normalize("NFC", text)))

    found: Counter[object] = Counter()
    for number, document in enumerate(documents):
        at = before = 0
        for span in document.spans:
            start = before + n_letters(document.text[at : span.start])
            at, before = span.end, start + n_letters(span.text)
            found[number, start, before, span.label] += 1
    return found


def agreements(documents: list[Paragraphs], model: str) -> list[str]:
    plain, for_html = (
        lettertag.load(model, threads=1),
        lettertag.load(model, threads=1, markup="html"),
    )
    clean, scores = spans_of(plain.tag_many(map("\n\n".join, documents))), []
    for name, lay_out in layouts().items():
        tagger = for_html if name == "HTML" else plain
        found = spans_of(tagger.tag_many(map(lay_out, documents)), is_html=name == "HTML")
        counts = Counts((found & clean).total(), found.total(), clean.total())
        scores.append(f"{100 * counts.f1:.1f}")
    return scores


def sample(documents: list[Paragraphs], n_words: int) -> list[Paragraphs]:
    random.Random(0).shuffle(documents)
    taken = []
    while documents and n_words > 0:
        taken.append(documents.pop())
        n_words -= sum(len(paragraph.split()) for paragraph in taken[-1])
    return taken


def main() -> None:
    usual = ["raw-wikinews-en", "raw-ntrex/en", "raw-text/bench-en-bbc", "raw-text/en-court"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--texts", nargs="+", default=usual)
    parser.add_argument("--model", default="en-ner")
    parser.add_argument("--words", type=int, default=50_000, help="from each corpus")
    options = parser.parse_args()
    texts = {n: sample(read_documents(options.corpora, n), options.words) for n in options.texts}
    alone = [[paragraph] for document in texts[options.texts[0]] for paragraph in document]
    texts["the first, each paragraph alone"] = alone
    columns = [agreements(documents, options.model) for documents in texts.values()]
    rows = list(map(list, zip(layouts(), *columns, strict=True)))
    measuring.print_table(["F1 against the clean text's spans", *texts], rows)


if __name__ == "__main__":
    main()
