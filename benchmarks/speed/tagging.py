"""Tagging and tokenizing in one process."""

import random
import string
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measuring
import peers
from bench import Bench, Side, command, compare, count_words, ready

import lettertag
from lettertag.runtime.tagger import Tagger
from lettertag.text.tokenizer import Tokenizer

SM = "spaCy `sm`"
_drain = partial(deque, maxlen=0)


def cold(work: Callable[[Tagger], object], **options: object) -> Callable:
    return lambda: partial(work, lettertag.load(**{"threads": 1} | options))


def _many(name: str, texts: list[str], **options: object) -> Side:
    return Side(
        name,
        cold(lambda t: _drain(d.spans for d in t.tag_many(texts)), **options),
        count_words(texts),
    )


def _spacy(nlp: object, texts: list[str], name: str = SM) -> Side:
    """On a sample of 40,000 characters."""
    sample = texts[:: max(sum(map(len, texts)) // 40_000, 1)]
    return Side(name, ready(lambda: _drain(nlp.pipe(sample))), count_words(sample))


def new_words() -> list[str]:
    rng = random.Random(0)
    words = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9))) for _ in range(20_000)
    ]
    return [" ".join(words[start : start + 20]) for start in range(0, len(words), 20)]


def raw_text(bench: Bench) -> None:
    usual = bench.wikipedia[:1000]
    ours = [
        _many("Tag paragraphs, 100,000 words", usual),
        _many("Tag paragraphs, 1 million words", bench.wikipedia[:10_000]),
        _many("Tag paragraphs, int8 off", usual, int8=False),
    ]
    compare(ours, _spacy(bench.spacy, usual))
    for name, texts in {
        "news": bench.news[:2000],
        "tweets": bench.texts("btc"),
        "biomedical text": bench.texts("jnlpba"),
        "Dutch": bench.texts("conll2002-nl"),
        "text whose every word is new": new_words(),
    }.items():
        compare([_many(f"Tag {name}", texts)], _spacy(bench.spacy, texts))


def one_at_a_time(bench: Bench) -> None:
    sentences = bench.sentences(2000)
    ours = cold(lambda tagger: _drain(tagger.tag(text).spans for text in sentences))
    theirs = ready(lambda: _drain(map(bench.spacy, sentences[::8])))
    compare(
        [Side("Tag one sentence a call", ours, count_words(sentences))],
        Side(SM, theirs, count_words(sentences[::8])),
    )


def near_the_limit(bench: Bench) -> None:
    """The bare BiLSTM gets the very batches that tagging gives it."""
    texts, tagger, batches = bench.wikipedia[:1000], lettertag.load(), []
    words = [sentence.words for text in texts for sentence in tagger.tokenizer.split(text)]
    network, size = tagger.model.network(int8=True), sum(map(len, words))
    recording = network._replace(score=lambda *b: (batches.append(b), network.score(*b))[1])
    Tagger(tagger.config, recording).tag_words(words)
    ours = [Side("Tag split words", cold(lambda t: t.tag_words(words)), size)]
    bare = ready(lambda: [network.score(*batch) for batch in batches])
    compare([*ours, _many("Tag raw text", texts)], Side("the bare context encoder", bare, size))


def two_threads(bench: Bench) -> None:
    texts = bench.news
    one, two = (_many(f"Tag news, {n} threads", texts, threads=n) for n in (1, 2))
    compare([two], one._replace(name="one thread"))


def train_many_labels(bench: Bench, model: Path) -> set[str]:
    """A model of 300 labels, which has learned to sort capitalised words by their letters."""
    split = Tokenizer().split
    sentences = [s.words for text in bench.wikipedia[-300:] for s in split(text)]
    names = sorted({word for words in sentences for word in words if word.istitle()})
    tags = {word: f"B-L{300 * number // len(names)}" for number, word in enumerate(names)}
    pairs = [(words, [tags.get(word, "O") for word in words]) for words in sentences]
    lettertag.train(pairs, output=model, settings={"epochs": 3}, threads=1, quiet=True)
    return {tag[2:] for tag in tags.values()}


def many_labels(bench: Bench) -> None:
    import spacy

    model, nlp = bench.scratch / "many", spacy.blank("en")
    nlp.add_pipe("ner")
    for label in train_many_labels(bench, model):
        nlp.get_pipe("ner").add_label(label)
    nlp.initialize()
    texts = bench.wikipedia[:200]
    compare(
        [_many("Tag with 300 labels", texts, model=model)], _spacy(nlp, texts, "spaCy, 300 labels")
    )


def tokenizing(bench: Bench) -> None:
    import spacy

    for name, texts in ("paragraphs", bench.wikipedia[:1000]), ("tweets", bench.texts("btc")):
        size = count_words(texts)
        compare(
            [
                Side(
                    f"Tokenize {name}",
                    lambda t=texts: partial(_drain, map(Tokenizer().split, t)),
                    size,
                )
            ],
            Side(
                "spaCy", lambda t=texts: partial(_drain, map(spacy.blank("en").tokenizer, t)), size
            ),
        )


def spacy_component(bench: Bench) -> None:
    import spacy

    def pipeline() -> Callable:
        nlp = spacy.blank("en")
        nlp.add_pipe("lettertag")
        nlp("Warm up.")
        return partial(_drain, nlp.pipe(texts))

    texts = bench.wikipedia[:1000]
    ours = Side("The component in a blank spaCy pipeline", pipeline, count_words(texts))
    compare([ours], _spacy(bench.spacy, texts))


def start_up(bench: Bench) -> None:
    text, folder = "Ada Lovelace left London.", str(peers.open_spacy(bench.sm).path)
    program = f"import spacy; spacy.load({folder!r}, enable=['ner'])({text!r})"
    compare(
        [
            Side(
                "`lettertag tag --text`, runs", command("-m", "lettertag", "tag", "--text", text), 1
            )
        ],
        Side(SM, command("-c", program), 1),
    )


def loading(bench: Bench) -> None:
    """Whole processes, with Numba's cache first empty and then filled."""
    path = bench.write("large.txt", [" ".join(bench.news * 3)[:9_900_000]])
    rows, short = [], ["tag", "--text", "Ada Lovelace left Zorbington."]
    for name, program in {
        "`lettertag tag --text`": f"import lettertag.cli; lettertag.cli.main({short})",
        "The first `load`": "import lettertag; lettertag.load()",
        "A later `load`": "import lettertag; lettertag.load()",
        "A 10 MB document": f"import lettertag; lettertag.load().tag(open({str(path)!r}).read())",
    }.items():
        seconds, megabytes = measuring.run_python("-c", program, NUMBA_CACHE_DIR=str(bench.scratch))
        rows.append([name, f"{seconds:.2f}", f"{megabytes:.0f}"])
    measuring.print_table(["A whole process", "Seconds", "MB"], rows)


PARTS = [
    raw_text,
    one_at_a_time,
    near_the_limit,
    two_threads,
    many_labels,
    tokenizing,
    spacy_component,
    start_up,
    loading,
]
