"""The other taggers, each used the way its own documentation shows."""

import json
import random
import subprocess
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

from lettertag import Sentence

Sentences = list[list[str]]
Tag = Callable[[Sentences], Sentences]
Features = Callable[[list[str]], list[Any]]


def open_spacy(folder: str | Path, enable: tuple[str, ...] = ("ner",)) -> Any:
    """By default the entity recogniser alone."""
    import spacy

    inner = [config.parent for config in Path(folder).glob("*/config.cfg")]
    return spacy.load(inner[0] if inner else folder, enable=enable, exclude=["lemmatizer"])


def spacy_on_words(nlp: Any) -> Tag:
    from spacy.tokens import Doc

    def tag(sentences: Sentences) -> Sentences:
        docs = nlp.pipe(Doc(nlp.vocab, [word or " " for word in words]) for words in sentences)
        return [[f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else "O" for t in d] for d in docs]

    return tag


def load_spacy(folder: str | Path) -> Tag:
    return spacy_on_words(open_spacy(folder))


def train_spacy(sentences: Sentences, tags: Sentences, start: Path | None, epochs: int) -> Tag:
    """Given a model to start from, it keeps its vectors, its recogniser and its labels' names."""
    import spacy
    from spacy.tokens import Doc
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    nlp = open_spacy(start) if start else spacy.blank("xx")
    if not start:
        nlp.add_pipe("ner")
    known, names = nlp.get_pipe("ner").labels, {tag[2:] for own in tags for tag in own} - {""}
    usual = {"PER": "PERSON", "LOC": "GPE"}
    theirs = {name: usual[name] if usual.get(name) in known else name for name in names}
    for name in theirs.values():
        nlp.get_pipe("ner").add_label(name)

    def renamed(lists: Sentences, to: dict[str, str]) -> Sentences:
        return [[t[:2] + to[t[2:]] if t[2:] in to else "O" for t in own] for own in lists]

    examples = [
        Example(Doc(nlp.vocab, words), Doc(nlp.vocab, words, ents=ents))
        for words, ents in zip(sentences, renamed(tags, theirs), strict=True)
    ]
    optimizer = nlp.resume_training() if start else nlp.initialize(lambda: examples)
    for _ in range(epochs):
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, 16):
            nlp.update(batch, drop=0.1, sgd=optimizer)
    tag, ours = spacy_on_words(nlp), {new: old for old, new in theirs.items()}
    return lambda words: renamed(tag(words), ours)


def _shape(word: str) -> str:
    kinds = (
        "X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word
    )
    return "".join(kind for kind, _ in groupby(kinds))


def usual_features(words: list[str]) -> list[Any]:
    """Word, affix, case and shape features, and the neighbours' words, cases and shapes."""
    own = [
        {"word": w.lower(), "title": w.istitle(), "upper": w.isupper(), "shape": _shape(w)}
        for w in words
    ]
    window = [{"edge": True}, *own, {"edge": True}]
    return [
        own[at]
        | {"bias": 1.0, "digit": word.isdigit(), "-1": window[at], "+1": window[at + 2]}
        | {"p2": word[:2], "p3": word[:3], "s2": word[-2:], "s3": word[-3:]}
        for at, word in enumerate(words)
    ]


def lean_features(words: list[str]) -> list[Any]:
    """CRFsuite at its quickest: no shapes, fewer affixes, and ready-made strings."""
    own = [[f"w={w.lower()}", f"title={w.istitle()}", f"upper={w.isupper()}"] for w in words]
    edges = [["edge"], *own, ["edge"]]
    return [
        [
            *own[at],
            f"p3={word[:3]}",
            f"s3={word[-3:]}",
            f"s2={word[-2:]}",
            f"digit={word.isdigit()}",
        ]
        + [f"-1{feature}" for feature in edges[at]]
        + [f"+1{feature}" for feature in edges[at + 2]]
        for at, word in enumerate(words)
    ]


def train_crfsuite(sentences: Sentences, tags: Sentences, features: Features, path: Path) -> None:
    import pycrfsuite

    trainer = pycrfsuite.Trainer(
        params={"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False
    )
    for words, sentence_tags in zip(sentences, tags, strict=True):
        trainer.append(features(words), sentence_tags)
    trainer.train(str(path))


def load_crfsuite(features: Features, path: Path) -> Tag:
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return lambda sentences: [tagger.tag(features(words)) for words in sentences]


def load_bert() -> Tag:
    """Batched by length; a word takes the tag of its first piece."""
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained("dslim/bert-base-NER")
    model = AutoModelForTokenClassification.from_pretrained("dslim/bert-base-NER").eval()

    @torch.inference_mode()
    def tag(sentences: Sentences) -> Sentences:
        order = sorted(range(len(sentences)), key=lambda number: len(sentences[number]))
        tags: Sentences = [[] for _ in sentences]
        for start in range(0, len(order), 8):
            numbers = order[start : start + 8]
            batch = [sentences[number] for number in numbers]
            pieces = tokenizer(batch, is_split_into_words=True, padding=True, return_tensors="pt")
            for row, best in enumerate(model(**pieces).logits.argmax(dim=-1).tolist()):
                firsts = map(pieces.word_ids(row).index, range(len(batch[row])))
                tags[numbers[row]] = [model.config.id2label[best[first]] for first in firsts]
        return tags

    return tag


def flair_training_speed(python: str, train: list[Sentence], threads: int, device: str) -> float:
    """Words a second, on a sample."""
    sample = train[:: len(train) // 192][:192]
    job = {"words": [s.words for s in sample], "tags": [s.tags for s in sample]}
    job |= {"threads": threads, "device": device, "rounds": 5}
    command = [python, Path(__file__).with_name("flair_speed.py")]
    return float(subprocess.check_output(command, input=json.dumps(job).encode()))
