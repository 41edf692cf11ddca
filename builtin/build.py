"""Rebuild the built-in models. See docs/built-in.md."""

import argparse
import random
import shutil
from pathlib import Path
from typing import Any, get_args

import mixing
import teacher
from pii.data import personal_data
from sources import SOURCES

import lettertag
from lettertag import Document
from lettertag.runtime import folder as files
from lettertag.runtime.catalogue import BUILT_IN
from lettertag.runtime.model import BUILT_IN_FOLDER
from lettertag.runtime.rules.definition import Detector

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


def training_arguments(name: str, corpora: Path, spacy_models: Path) -> dict[str, Any]:
    """The others start from the `en-ner` that is installed, and so share its vectors."""
    if name == "en-pos":
        data, dev = (corpora / f"ud-en-ewt/{part}.conllu.gz" for part in ("train", "dev"))
        return {"data": data, "dev": dev, "from_model": "en-ner"}
    if name == "en-pii":
        documents, held_out = personal_data(corpora)
        return {"data": documents, "dev": held_out, "detect": get_args(Detector)}
    documents, held_out = entity_data(corpora, spacy_models)
    vectors = [spacy_models / "en_core_web_lg", "google-bert/bert-base-uncased"]
    return {"data": documents, "dev": held_out, "vectors": vectors}


def install(model: Path) -> None:
    """Copy a model into the package, with the one file of vectors beside it. Its card stays."""
    vectors = (model / files.VECTORS).read_bytes()
    if model.name == "en-ner":
        (BUILT_IN_FOLDER / files.VECTORS).write_bytes(vectors)
    elif vectors != (BUILT_IN_FOLDER / files.VECTORS).read_bytes():
        raise SystemExit(f"{model} has other vectors than en-ner. Delete it, and build it again.")
    for path in (BUILT_IN_FOLDER / model.name).glob("*"):
        if path.name != files.CARD:
            path.unlink()
    left_out = shutil.ignore_patterns(files.VECTORS, files.CARD)
    shutil.copytree(model, BUILT_IN_FOLDER / model.name, ignore=left_out, dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", choices=list(BUILT_IN), help="build this model alone")
    parser.add_argument("--spacy", type=Path, default=Path(), help="holds spaCy's model folders")
    parser.add_argument("--runs", type=Path, default=Path("runs/built-in"))
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    for name in [options.only] if options.only else BUILT_IN:
        if not (output := options.runs / name).exists():
            lettertag.train(
                **training_arguments(name, options.corpora, options.spacy),
                output=output,
                recipe=HERE / f"{name}.toml",
                threads=options.threads,
                resume=True,
            )
        install(output)


if __name__ == "__main__":
    main()
