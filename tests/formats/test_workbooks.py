import csv
import datetime
import io
import json
import zipfile

import openpyxl
import pytest

from lettertag import Document, LettertagError, read
from lettertag.formats import source

WORDS = [
    ["Sentence #", "Word", "Tag"],
    [1, "Ada", "B-PER"],
    [None, 1843, "O"],
    [2, "Oslo", "B-LOC"],
]
EXPECTED = [
    Document.from_words([["Ada", "1843"]], [["B-PER", "O"]]),
    Document.from_words([["Oslo"]], [["B-LOC"]]),
]


@pytest.fixture
def workbook(tmp_path):
    def make(number_format=None, **sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title == "hidden" else "visible"
            for row in rows:
                sheet.append(row)
            for cell in (cell for row in sheet for cell in row):
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
                cell.number_format = number_format or cell.number_format
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return make


@pytest.mark.parametrize(
    "rows",
    [
        WORDS,
        [["Labels of May"], [], *WORDS, [], []],
        [[], *([None, *row] for row in WORDS)],
        [["Ada", "B-PER"], [1843, "O"], [], ["Oslo", "B-LOC"]],
        [["tokens", "ner_tags"], ["['Ada', '1843']", "['B-PER', 'O']"], ["['Oslo']", "['B-LOC']"]],
    ],
)
def test_sheets_as_people_fill_them(workbook, rows):
    assert list(read(workbook(data=rows))) == EXPECTED


def test_each_sheet_is_read_or_named(workbook):
    path = workbook(about=[["Made by Bo"]], train=WORDS[:3], hidden=WORDS, test=WORDS[::3])
    assert list(corpus := read(path)) == EXPECTED
    assert all(f": {name}" in str(corpus.notes.lines(5)) for name in ("about", "hidden", "test"))
    assert list(read(path, part="Test")) == EXPECTED[1:]
    with pytest.raises(LettertagError, match="Choose from: Sheet, about"):
        list(read(path, part="dev"))


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
        (7, "00000", "00007"),
        (2.5, "0", "3"),
        (0.125, "0.0%", "12.5%"),
        (-1234.5, '"$"#,##0.00_);\\("$"#,##0.00\\)', "($1,234.50)"),
        (-1234.5, "#,##0.00\\ [$€-407]", "-1,234.50 €"),
        (5550123, "000\\-0000", "555-0123"),
        (datetime.datetime(2024, 7, 9), "mm-dd-yy", "2024-07-09"),
        (datetime.datetime(2024, 7, 9), "[$-409]d\\ mmmm\\ yyyy;@", "9 July 2024"),
        (datetime.datetime(2024, 7, 9, 15, 4), "m/d/yy h:mm AM/PM", "7/9/24 3:04 PM"),
        (datetime.time(9, 30), "h:mm", "9:30"),
    ],
)
def test_numbers_and_dates_are_as_shown(workbook, value, number_format, shown):
    (document,) = read(workbook(number_format, data=[["word", "tag"], [value, "O"]]))
    assert document.text == shown


def test_an_error_names_its_row(workbook):
    rows = [["text", "spans"], ['Ada,\n"Bo"\tleft', '[[0, 3, "P"]]'], ["Oslo", '[[0, 9, "L"]]']]
    documents = list(corpus := read(workbook(data=rows)))
    assert [document.text for document in documents] == [rows[1][0], "Oslo"]
    assert "sheet data, line 3" in str(corpus.notes.lines(5))


@pytest.mark.parametrize("column", ["text", "word"])
def test_a_tagged_cell_does_not_become_a_formula(workbook, cli, column):
    path = workbook(data=[[column, "note"], ["London", "=HYPERLINK(A1)"], ["Paris", -3]])
    status, out, _ = cli("tag", path, "--to", "csv")
    rows = list(csv.DictReader(io.StringIO(out)))
    assert (status, [row["note"] for row in rows]) == (0, ["'=HYPERLINK(A1)", "-3"])


def test_sheets_with_other_columns_are_tagged_together(workbook, cli):
    path = workbook(may=[["text"], ["Ada left, at last."]], june=[["id", "Body"], [7, "In Oslo."]])
    found = [json.loads(line) for line in cli("tag", path)[1].splitlines()]
    assert [(r["sheet"], r["text"]) for r in found] == [
        ("may", "Ada left, at last."),
        ("june", "In Oslo."),
    ]


def test_what_is_no_sound_workbook(workbook, file, monkeypatch):
    with pytest.raises(LettertagError, match="--word-column"):
        list(read(workbook(data=[["a", "b"], [1, 2]])))
    with zipfile.ZipFile(empty := file("b.xlsx", ""), "w") as archive:
        archive.writestr("a", "0" * 100_000, zipfile.ZIP_DEFLATED)
    with pytest.raises(LettertagError, match="not a sound workbook"):
        list(read(empty))
    monkeypatch.setattr(source, "MAX_WHOLE_BYTES", 10_000)
    with pytest.raises(LettertagError, match="limit"):
        list(read(empty))
