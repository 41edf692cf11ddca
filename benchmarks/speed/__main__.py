"""Time each feature through each interface, beside a peer or a baseline. See docs/figures.md."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
import measuring

measuring.use_one_thread()

import files  # noqa: E402
import serving  # noqa: E402
import tagging  # noqa: E402
import training  # noqa: E402
from bench import Bench  # noqa: E402

PARTS = [*tagging.PARTS, *files.PARTS, *training.PARTS, *serving.PARTS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--spacy", type=Path, required=True, help="holds spaCy's model folders")
    parser.add_argument("--only", default="", help=", ".join(part.__name__ for part in PARTS))
    options = parser.parse_args()
    measuring.print_machine()
    measuring.print_table(["Job", "Ours", "Beside", "Theirs", "Ratio"], [], ends=False)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.corpora, options.spacy / "en_core_web_sm", Path(scratch))
        for part in PARTS:
            if re.search(options.only, part.__name__):
                part(bench)


if __name__ == "__main__":
    main()
