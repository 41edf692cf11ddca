"""Putting the reference's pages together, and comparing them with those that are committed."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path

import contents
from commands import Commands
from markdown import first_sentence, link, paragraphs, table
from names import Names

COMMAND = "python tools/reference"
_INTRODUCTION = f"""This lists every public name, argument and command. Whatever is not here is for
lettertag's own use and may change, even if its name has no underscore.
The [manual](../../README.md#manual) shows how to use them together.

`{COMMAND}` makes these pages from the docstrings and the commands' help, so change those
rather than the pages."""


def make_pages(names: Names, commands: Commands) -> dict[str, str]:
    """By the name of its file."""
    pages, rows = {}, []
    for subject, paths in contents.PAGES.items():
        pages[file := f"{subject}.md"] = subject.title(), names.page(paths)
        items = map(names.find, paths)
        rows += [(item.name, file, names.description(item)) for item in items]
    pages["commands.md"] = "Commands", commands.page()
    rows += [
        (name, "commands.md", command.help or "") for name, command in commands.by_name.items()
    ]
    index = ([link(f"`{name}`", name, file), first_sentence(text)] for name, file, text in rows)
    pages["README.md"] = "Reference", paragraphs(_INTRODUCTION, table(["Name", "Summary"], index))
    mark = f"<!-- Made by `{COMMAND}`. Do not edit it. -->"
    return {
        file: paragraphs(f"# {title}", mark, body) + "\n" for file, (title, body) in pages.items()
    }


def _words(page: str) -> list[str]:
    """Spacing, quotes and brackets are left out, since a new Griffe may write those otherwise."""
    return [" ".join(words) for line in page.splitlines() if (words := re.findall(r"\w+", line))]


def differences(pages: dict[str, str], folder: Path) -> Iterator[str]:
    committed = {path.name: path.read_text("utf-8") for path in folder.glob("*.md")}
    for file in sorted({*pages, *committed}):
        old, new = _words(committed.get(file, "")), _words(pages.get(file, ""))
        if " ".join(old) != " ".join(new):
            changes = list(difflib.unified_diff(old, new, n=0))[3:9]
            yield "\n  ".join([f"{folder / file} is out of date. Run: {COMMAND}", *changes])
