"""Rebuild the built-in models. See docs/built-in.md."""

import argparse
import shutil
import tempfile
from pathlib import Path
from typing import Any, get_args

import en_bio.sources
import en_ner.sources
import finishing
import multi_ner.sources
from en_bio.data import biomedical_data
from en_bio.teachers import BERT
from en_ner.data import entity_data
from en_pii.data import personal_data
from multi_ner.conventions import CONVENTIONS
from multi_ner.data import multilingual_data
from multi_ner.pieces import piece_tables
from whole_words import save_vectors

import lettertag
from lettertag.runtime import folder as files
from lettertag.runtime.catalogue import BUILT_IN, MULTILINGUAL_MODEL
from lettertag.runtime.model import BUILT_IN_FOLDER
from lettertag.runtime.rules.definition import Detector

HERE = Path(__file__).parent
_SHARING_VECTORS = ("en-ner", "en-pos", "en-pii")
_WHOLE_WORDS = {"en-ner": 100_000, "en-bio": 58_000}
_SOURCES = {"en-ner": en_ner.sources, "en-bio": en_bio.sources, "multi-ner": multi_ner.sources}


def training_arguments(name: str, options: argparse.Namespace) -> dict[str, Any]:
    """A model with no `vectors` starts from the `en-ner` that is installed, and shares its own."""
    corpora, spacy, runs = options.corpora, options.spacy, options.runs
    if name == "en-pos":
        train, dev = (corpora / f"ud-en-ewt/{part}.conllu.gz" for part in ("train", "dev"))
        more = {"from_model": "en-ner"}
    elif name == "en-pii":
        (train, dev), more = personal_data(corpora), {"detect": get_args(Detector)}
    elif name == MULTILINGUAL_MODEL:
        train, dev = multilingual_data(corpora, runs, options.device)
        more = {"vectors": piece_tables(multi_ner.sources.all_texts(corpora), runs)}
    else:
        if name == "en-bio":
            train, dev = biomedical_data(corpora, spacy, runs, options.device)
        else:
            train, dev = entity_data(corpora, spacy)
        texts, folder = _SOURCES[name].all_texts(corpora), runs / f"{name}-vectors"
        more = {"vectors": [save_vectors(texts, spacy, _WHOLE_WORDS[name], folder), BERT]}
    return {"data": train, "dev": dev, **more}


def finish(model: Path, name: str, corpora: Path) -> None:
    conventions = CONVENTIONS if name == MULTILINGUAL_MODEL else None
    if name == "en-bio":
        conventions = en_bio.sources.conventions(corpora)
    finishing.describe(model, sorted({*BUILT_IN[name].languages, "English"}), conventions)
    if sources := _SOURCES.get(name):
        finishing.store_frequent_words(model, sources.all_texts(corpora))


def install(model: Path, name: str) -> None:
    """Copy a model into the package. Its card stays, and shared vectors go beside its folder."""
    left_out, shared = [files.CARD], BUILT_IN_FOLDER / files.VECTORS
    if name in _SHARING_VECTORS:
        left_out.append(files.VECTORS)
        if name == "en-ner":
            shutil.copy(model / files.VECTORS, shared)
        elif (model / files.VECTORS).read_bytes() != shared.read_bytes():
            raise SystemExit(f"{model} has other vectors than en-ner. Delete it, and build again.")
    for path in (BUILT_IN_FOLDER / name).glob("*"):
        if path.name != files.CARD:
            path.unlink()
    ignored = shutil.ignore_patterns(*left_out)
    shutil.copytree(model, BUILT_IN_FOLDER / name, ignore=ignored, dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", choices=list(BUILT_IN), help="build this model alone")
    parser.add_argument("--spacy", type=Path, default=Path(), help="holds spaCy's model folders")
    parser.add_argument("--runs", type=Path, default=Path("runs/built-in"))
    parser.add_argument("--threads", type=int)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    options.runs.mkdir(parents=True, exist_ok=True)
    for name in [options.only] if options.only else BUILT_IN:
        if not (output := options.runs / name).exists():
            lettertag.train(
                **training_arguments(name, options),
                output=output,
                recipe=HERE / f"{name}.toml",
                threads=options.threads,
                device=options.device,
                resume=True,
            )
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(output, Path(scratch, name))
            finish(copy, name, options.corpora)
            install(copy, name)


if __name__ == "__main__":
    main()
