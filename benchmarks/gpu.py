"""Training speed on a GPU, beside the same machine's processor and Flair. See docs/figures.md."""

import argparse
import statistics
import tempfile
from pathlib import Path

import entries
import measuring
import peers
import torch

import lettertag

DEVICES, THREADS = ("cpu", "cuda"), 2
EVERY_NTH_DOCUMENT = {"fast": 4, "xin-intnet5": 40}


def our_speed(train: list[lettertag.Document], recipe: str, device: str) -> float:
    """The median of three epochs."""
    with tempfile.TemporaryDirectory() as folder:
        tagger = lettertag.train(
            train,
            train[:5],
            output=Path(folder, "model"),
            recipe=recipe,
            settings={"epochs": 3},
            vectors="none",
            threads=THREADS,
            device=device,
            quiet=True,
        )
        return statistics.median(e["words_per_second"] for e in tagger.model.training["history"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds conll2003-en")
    parser.add_argument("--flair-python", help="the Python of an environment with Flair")
    options = parser.parse_args()
    measuring.print_machine()
    train = entries.read_split(options.corpora / "conll2003-en", "train")
    rows = [
        [f"`{recipe}`", *(f"{our_speed(train[::n], recipe, device):,.0f}" for device in DEVICES)]
        for recipe, n in EVERY_NTH_DOCUMENT.items()
    ]
    measuring.print_table(
        ["Training words a second", "Processor", torch.cuda.get_device_name()], rows, ends=False
    )
    if options.flair_python:
        sentences = [sentence for document in train for sentence in document.sentences]
        flair = peers.flair_training_speed(options.flair_python, sentences, THREADS, "cuda")
        print(f"| Flair | | {flair:,.0f} |")


if __name__ == "__main__":
    main()
