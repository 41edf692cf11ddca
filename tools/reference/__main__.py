"""Write docs/reference from the source, and refuse whatever is public and has no description."""

import argparse
import sys
from pathlib import Path

import contents
import griffe
from commands import Commands
from names import Names
from pages import differences, make_pages

import lettertag
from lettertag.cli import make_app

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "docs/reference"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--check", action="store_true", help="only check that the pages are current")
is_check = parser.parse_args().check

package = griffe.load("lettertag", search_paths=[ROOT / "src"], allow_inspection=False)
names = Names(package, contents.CONSTRUCTED, contents.INTERNAL)
commands = Commands(make_app(), "lettertag")
pages = make_pages(names, commands)
unlisted = set(lettertag.__all__).difference(*contents.PAGES.values())
problems = [*names.problems, *commands.problems]
problems += [f"lettertag.{name} is on no page of {contents.__file__}." for name in sorted(unlisted)]
if problems := problems or (list(differences(pages, FOLDER)) if is_check else []):
    sys.exit("\n".join(dict.fromkeys(problems)))
if not is_check:
    FOLDER.mkdir(exist_ok=True)
    for path in FOLDER.glob("*.md"):
        path.unlink()
    for file, page in pages.items():
        (FOLDER / file).write_text(page, "utf-8", newline="\n")
