"""Reading, checking, converting, scoring and reporting, and the command line in bulk."""

import gzip
import json
from collections import deque

from bench import Bench, Side, command, compare, count_words, ready

import lettertag
from lettertag.reports.evaluation_page import evaluation_page


def _columns(bench: Bench) -> tuple[str, int]:
    """JNLPBA's test set, with a space between its columns, as spaCy's reader wants."""
    path = next((bench.corpora / "jnlpba").glob("test.*"))
    lines = gzip.decompress(path.read_bytes()).decode().replace("\t", " ").splitlines()
    kept = [line for line in lines if not line.startswith("-DOCSTART-")]
    return "\n".join(kept).strip() + "\n", sum(map(bool, kept))


def reading(bench: Bench) -> None:
    from spacy.training.converters import conll_ner_to_docs

    text, size = _columns(bench)
    usual, large = bench.write("usual.conll", [text]), bench.write("large.conll", [text] * 10)
    theirs = ready(lambda: deque(conll_ner_to_docs(text, no_print=True), 0))
    ours = [
        Side(f"Read columns, {name}", ready(lambda p=path: [d.spans for d in lettertag.read(p)]), n)
        for name, path, n in [("100,000 words", usual, size), ("1 million", large, 10 * size)]
    ]
    compare(ours, Side("spaCy's converter", theirs, size))
    ours = [
        Side(
            f"`lettertag {name}`, 100,000 words",
            command("-m", "lettertag", name, usual, *more),
            size,
        )
        for name, more in [("convert", ["--to", "jsonl"]), ("check", [])]
    ]
    theirs = command("-m", "spacy", "convert", usual, bench.scratch, "--converter", "ner", "-n", 10)
    compare(ours, Side("`spacy convert`", theirs, size))


def scoring(bench: Bench) -> None:
    from seqeval.metrics import classification_report
    from spacy import displacy

    text, size = _columns(bench)
    paths = [
        bench.write("gold.conll", [text]),
        bench.write("guess.conll", [text.replace("-RNA", "-DNA").replace("I-cell_line", "O")]),
    ]
    gold, guess = (list(lettertag.read(path)) for path in paths)
    tags = [[s.tags for doc in side for s in doc.sentences] for side in (gold, guess)]
    ours = ready(lambda: lettertag.evaluate(gold, guess, quiet=True).per_label)
    theirs = ready(lambda: classification_report(*tags, zero_division=0))
    compare([Side("Evaluate", ours, size)], Side("seqeval", theirs, size))
    program = f"""from seqeval.metrics import classification_report as report
def read(path):
    sentences = open(path).read().split("\\n\\n")
    return [[row.split()[1] for row in rows.splitlines() if row] for rows in sentences]
report(*map(read, {list(map(str, paths))}))"""
    ours = command("-m", "lettertag", "evaluate", paths[0], "--predicted", paths[1])
    compare(
        [Side("`lettertag evaluate`", ours, size)],
        Side("a script with seqeval", command("-c", program), size),
    )
    scores = lettertag.evaluate(gold, guess, quiet=True)
    marked = [
        {
            "text": d.text,
            "ents": [{"start": s.start, "end": s.end, "label": s.label} for s in d.spans],
        }
        for d in gold
    ]
    ours = [
        Side("The page of errors", ready(evaluation_page, scores, ""), size),
        Side("Highlight for Jupyter", ready(lambda: [d._repr_html_() for d in gold]), size),
    ]
    theirs = ready(lambda: displacy.render(marked, "ent", manual=True, jupyter=False))
    compare(ours, Side("displaCy", theirs, size))


def command_line(bench: Bench) -> None:
    texts = bench.wikipedia[:30_000]
    path = bench.write(
        "bulk.jsonl", [json.dumps({"id": n, "text": t}) for n, t in enumerate(texts)]
    )
    one, two = (command("-m", "lettertag", "tag", path, "--threads", n) for n in (1, 2))
    size = count_words(texts)
    compare(
        [Side("`lettertag tag`, 3 million words, two cores", two, size)],
        Side("one core", one, size),
        3,
    )


PARTS = [reading, scoring, command_line]
