"""From paths to redacted files. A file that cannot be read whole leaves no output."""

import codecs
import gzip
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Literal, cast

from lettertag.errors import LettertagError
from lettertag.formats import office
from lettertag.formats.folders import Entry, entries_of
from lettertag.formats.notes import Notes
from lettertag.formats.options import ReadOptions
from lettertag.formats.parquet.reader import is_parquet
from lettertag.formats.source import Source
from lettertag.formats.table import excel
from lettertag.inputs import STANDARD_INPUT, suffix_of
from lettertag.redaction.files.columns import chosen_names
from lettertag.redaction.files.parquet import redact_parquet
from lettertag.redaction.files.records import redact_records
from lettertag.redaction.files.run import Run
from lettertag.redaction.files.tables import redact_table
from lettertag.redaction.files.texts import redact_document, redact_text
from lettertag.redaction.redactor import Redactor
from lettertag.staging import check_output, refuse_inputs, staged

Format = Literal["text", "csv", "tsv", "json", "jsonl"]
_Redact = Callable[[Source, Run], Iterator[str]]
_BY_FORMAT: dict[str, _Redact] = {
    "text": redact_text,
    **dict.fromkeys(["csv", "tsv"], redact_table),
    **dict.fromkeys(["json", "jsonl", "ndjson"], redact_records),
}
_BECOMES = dict.fromkeys(office.MODULES, ".txt") | dict.fromkeys(excel.SUFFIXES, ".csv")
# These may hold their text encoded, or a word at a time, where it would pass unread.
_UNREADABLE = ".eml .mbox .mht .mhtml .rtf .conll .conllu .iob .iob2 .bio".split()


def _way_for(source: Source) -> _Redact:
    if way := _BY_FORMAT.get(source.options.format or source.suffix[1:]):
        return way
    if source.suffix in _UNREADABLE:
        raise source.error(None, "redact cannot read this kind of file. Save its text as .txt.")
    if not chosen_names(source):
        return redact_text
    return redact_records if source.head.lstrip()[:1] in ("{", "[") else redact_table


def _write(source: Source, run: Run, target: BinaryIO) -> None:
    encoding = "utf-8-sig" if source.has_byte_order_mark else source.options.encoding or "utf-8"
    if is_parquet(source):
        return redact_parquet(source, run, target)
    if office.is_pdf(source) or office.is_docx(source):
        parts, encoding = redact_document(source, run), "utf-8"
    elif excel.is_excel(source):
        parts, encoding = redact_table(excel.as_csv(source), run), "utf-8-sig"
    else:
        parts = _way_for(source)(source, run)
    # Only our own █ can be beyond the file's encoding.
    errors = "backslashreplace" if "utf" in encoding.lower() else "replace"
    return target.writelines(codecs.iterencode(parts, encoding, errors))


def _output_name(path: Path) -> Path:
    return path.with_name(path.name + _BECOMES.get(suffix_of(path), ""))


def _targets(
    paths: list[Path], entries: list[list[Entry]], output: Path | None
) -> dict[Path, Path | None]:
    """Where each file goes. None is standard output."""
    if len(paths) == 1 and not paths[0].is_dir() and not (output and output.is_dir()):
        kind, wanted = suffix_of(paths[0]), output and suffix_of(output)
        if wanted in _BECOMES or (
            (wanted == ".parquet") != (kind == ".parquet") and paths[0] != STANDARD_INPUT
        ):
            ending = _BECOMES.get(kind, kind or ".txt")
            raise LettertagError(f"{paths[0]} gives a {ending} file. Name one with --output.")
        return {paths[0]: output}
    if output is None:
        raise LettertagError("Several files need a folder to go to. Name one with --output.")
    sources: dict[Path, Path] = {}
    for path, own in zip(paths, entries, strict=True):
        for entry in (entry for entry in own if not entry.skipped):
            above = path if path.is_dir() and len(paths) == 1 else path.parent
            target = output / _output_name(
                Path(*(p for p in entry.path.relative_to(above).parts if p != ".."))
            )
            if sources.setdefault(target, entry.path) != entry.path:
                raise LettertagError(
                    f"{sources[target]} and {entry.path} would both be {target}. Rename one."
                )
    if not sources:
        raise LettertagError(f"The folder {paths[0]} has no files to read. Check its name.")
    return {source: target for target, source in sources.items()}


def _check(
    targets: dict[Path, Path | None], output: Path | None, key: Path | None, overwrite: bool
) -> None:
    if key and output and key.resolve().is_relative_to(output.resolve()):
        raise LettertagError("The key undoes the redaction, so keep it apart from the output.")
    inputs = {path.resolve() for path in targets}
    for source, target in targets.items():
        if source != STANDARD_INPUT and not source.exists() and not source.is_symlink():
            raise LettertagError(f"There is no file {source}. Check its name.")
        if target:
            refuse_inputs(target, [target if target.resolve() in inputs else source])
            check_output(target, overwrite=overwrite)
    if key:
        refuse_inputs(key, targets)


def _redact_file(
    path: Path, target: Path | None, options: ReadOptions, run: Run, overwrite: bool
) -> None:
    source = Source(path, options, notes := Notes())
    with ExitStack() as stack:
        file = sys.stdout.buffer
        if target:
            draft = stack.enter_context(staged(target, overwrite=overwrite))
            file = stack.enter_context(draft.open("wb"))
            if target.suffix == ".gz":
                file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", fileobj=file)))
        _write(source, run, file)
        file.flush()
    notes.warn()


def redact_files(
    paths: list[Path],
    redactor: Redactor,
    options: ReadOptions,
    *,
    output: Path | None,
    key: Path | None,
    overwrite: bool,
) -> Run:
    """Among several files, one that cannot be read is logged and left out."""
    entries = [entries_of(path, any_ending=bool(options.format)) for path in paths]
    targets, skipped = _targets(paths, entries, output), Notes()
    _check(targets, output, key, overwrite)
    problems = {entry.path: entry.problem for own in entries for entry in own}
    for entry in (entry for own in entries for entry in own if entry.skipped):
        skipped.add(str(entry.skipped), entry.path, None)
    skipped.warn()
    options = replace(options, ignore_labels=True, mark_bad=True)
    with ExitStack() as stack:
        keys = None
        if key:
            draft = stack.enter_context(staged(key, overwrite=overwrite, private=True))
            keys = stack.enter_context(draft.open("w", encoding="ascii"))
        run = Run(redactor, keys)
        for path, target in targets.items():
            try:
                if problem := problems[path]:
                    raise LettertagError(problem)
                _redact_file(path, target, options, run, overwrite)
            except LettertagError as error:
                if list(targets) == paths[:1]:
                    raise
                run.withhold(str(error))
    return run
