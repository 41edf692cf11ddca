"""Rebuild the built-in models. See docs/built-in.md."""

import argparse
import random
import shutil
from pathlib import Path

import mixing
import teacher
from sources import SOURCES

import lettertag
from lettertag import Document
from lettertag.runtime import folder as files
from lettertag.runtime.model import BUILT_IN_FOLDER

HERE = Path(__file__).parent
_MISSPELT_RAW_SHARE = 0.1


def entity_data(corpora: Path, spacy_models: Path) -> tuple[list[Document], list[Document]]:
    """Training documents, and every fortieth as dev data."""
    train, dev, rng = [], [], random.Random(0)
    for name, source in SOURCES.items():
        taught = teacher.labelled(name, corpora, spacy_models / "en_core_web_trf")
        for number, (text, spans) in enumerate(taught, 1):
            document = mixing.labelled(text, spans, source.own_labels)
            if name == "wnut17":
                document = mixing.without_handles(document)
            if number % 40 == 0:
                dev.append(document)
                continue
            train.append(document)
            if source.own_labels or rng.random() < _MISSPELT_RAW_SHARE:
                train.append(mixing.misspelt(document, rng))
    return train, dev


def install(model: Path) -> None:
    """Copy a model into the package, with the one file of vectors beside it. Its card stays."""
    for path in (BUILT_IN_FOLDER / model.name).glob("*"):
        if path.name != files.CARD:
            path.unlink()
    left_out = shutil.ignore_patterns(files.VECTORS, files.CARD)
    shutil.copytree(model, BUILT_IN_FOLDER / model.name, ignore=left_out, dirs_exist_ok=True)
    shutil.copy(model / files.VECTORS, BUILT_IN_FOLDER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--spacy", type=Path, required=True, help="holds spaCy's model folders")
    parser.add_argument("--runs", type=Path, default=Path("runs/built-in"))
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    entities, parts_of_speech = options.runs / "en-ner", options.runs / "en-pos"
    shared = {"threads": options.threads, "resume": True}
    if not entities.exists():
        lettertag.train(
            *entity_data(options.corpora, options.spacy),
            output=entities,
            recipe=HERE / "en-ner.toml",
            vectors=[options.spacy / "en_core_web_lg", "google-bert/bert-base-uncased"],
            **shared,
        )
    if not parts_of_speech.exists():
        lettertag.train(
            options.corpora / "ud-en-ewt/train.conllu.gz",
            options.corpora / "ud-en-ewt/dev.conllu.gz",
            output=parts_of_speech,
            recipe=HERE / "en-pos.toml",
            from_model=entities,
            **shared,
        )
    install(entities)
    install(parts_of_speech)


if __name__ == "__main__":
    main()
