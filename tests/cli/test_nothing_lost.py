"""`tag` gives every part of its input back, tagged or named as skipped."""

import csv
import io
import itertools
import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import datasets
import pandas
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lettertag
from lettertag.cli import tag as tag_command
from lettertag.runtime import bulk

LETTERTAG = [sys.executable, "-m", "lettertag"]
TEXT = "Ada Lovelace wrote from London."
PIECES = [TEXT, "title", "body", "tags", "text", "word", "O", "NASA", "ADA KING", "1", "007", "é😀"]
PIECES += ["=A1", "'=A1", "-", "+44 20", "@ada", '"', ",", ";", "|", "NA", "[1]"]
reusing = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def strings(*gaps):
    parts = st.tuples(st.sampled_from(PIECES), st.sampled_from(gaps)).map("".join)
    return st.lists(parts, max_size=6).map("".join)


CELLS = strings(" ", ", ", "", "\n", "\r\n", "\t")
PROSE = strings(" ", " ", ", ", "\n", "\n\n", "\t")


@pytest.fixture(scope="module")
def tagger():
    return lettertag.load(threads=1)


@pytest.fixture
def tag(cli, tagger, monkeypatch):
    """The command, with the built-in model open already."""
    monkeypatch.setattr(tag_command, "load", lambda *_, **__: tagger)
    return lambda *arguments: cli("tag", *arguments)


@pytest.fixture
def new_folder(tmp_path):
    def make(numbers=itertools.count()):  # noqa: B008
        (folder := tmp_path / str(next(numbers))).mkdir()
        return folder

    return make


def records(lines):
    return [json.loads(line) for line in lines.split("\n") if line]


def as_pandas_reads(path, separator):
    options = {"dtype": str, "keep_default_na": False, "skip_blank_lines": False}
    return pandas.read_csv(path, sep=separator, **options).fillna("")


def assert_spans_fit(texts, cells, tagger):
    for text, cell in zip(texts, cells, strict=True):
        spans = json.loads(cell or "[]")
        assert all(text[span["start"] : span["end"]] == span["text"] for span in spans)
        assert len(spans) in {len(tagger.tag(t).spans) for t in (text, text.removeprefix("'"))}


@reusing
@given(
    rows=st.lists(st.tuples(CELLS, CELLS) | st.none(), max_size=5),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_a_table_comes_back_as_it_was(tag, tagger, new_folder, rows, separator, encoding, line_end):
    source = new_folder() / ("in.tsv" if separator == "\t" else "in.csv")
    rows = [("x", TEXT), *rows]
    with source.open("w", encoding=encoding, newline="") as table:
        writer = csv.writer(table, delimiter=separator, lineterminator=line_end)
        writer.writerow(["id", "note", "text"])
        writer.writerows([f"{n:03}", *row] if row else [] for n, row in enumerate(rows))
    target = source.with_stem("out")
    assert tag(source, "-o", target)[0] == 0
    first_lines = [path.read_bytes().partition(b"\n")[0] for path in (source, target)]
    assert first_lines[1] == first_lines[0].replace(b"text", f"text{separator}spans".encode())
    before, after = as_pandas_reads(source, separator), as_pandas_reads(target, separator)
    assert after.drop(columns="spans").equals(before)
    assert_spans_fit(after["text"], after["spans"], tagger)


@reusing
@given(texts=st.lists(CELLS, min_size=1, max_size=4))
def test_text_brought_into_a_table_is_no_formula_and_its_offsets_fit(
    tag, tagger, new_folder, texts
):
    lines = [{"text": text} for text in texts] + [{"text": f"- {TEXT}", "=late": "@x"}]
    (source := new_folder() / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    target = source.with_suffix(".csv")
    assert tag(source, "-o", target)[0] == 0
    table = as_pandas_reads(target, ",")
    assert all(
        cell in (x["text"], f"'{x['text']}") for cell, x in zip(table["text"], lines, strict=True)
    )
    assert not any(cell.startswith(("=", "@", "+44 ", "- ")) for cell in table["text"])
    assert table["'=late"].iloc[-1] == "'@x"
    assert_spans_fit(table["text"], table["spans"], tagger)


@reusing
@given(
    files=st.dictionaries(
        st.sampled_from(["a.txt", "b.md", "c", "d/e.txt", "d/.f.txt", "d/g.png", "h.ann", "h.txt"]),
        PROSE,
        max_size=5,
    )
)
def test_each_file_of_prose_is_tagged_whole_or_named(tag, new_folder, files):
    folder, files = new_folder(), files | {"z.txt": TEXT}
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    status, out, said = tag(folder)
    assert status == 0
    for name, text in files.items():
        found = [record["text"] for record in records(out) if record["file"] == str(folder / name)]
        if found != [text]:
            assert f"{folder / name}\n" in said or f"Reading {folder / name} as" in said
            assert not found or f"Reading {folder / name} as plain" not in said


@pytest.mark.parametrize(
    ("name", "content", "texts", "said"),
    [
        (
            "a.txt",
            "Hi.\nCheck the title, body, tags, and author.\nAda, in Oslo, will.\n",
            None,
            "plain",
        ),
        ("a.txt", "Fields:\ntitle, body, tags\nAda, Bo, Cy\n", None, "plain"),
        ("a.txt", "ADA KING\nBO LUND\nCY TWOMBLY\n", None, "plain"),
        (
            "a.tsv",
            "1\tAda wrote to Bo.\n2\tCy left.\n",
            ["Ada wrote to Bo.", "Cy left."],
            "column 2",
        ),
        (
            "a.tsv",
            '"Yes" said Ada, at last.\nCy left.\n',
            ['"Yes" said Ada, at last.', "Cy left."],
            "column 1",
        ),
        ("a.csv", "text,tokens\nAda left.,3\nCy too.,3\n", ["Ada left.", "Cy too."], "'text'"),
        ("a.csv", "token,body\nx9f,Ada left.\nq7z,Cy too.\n", ["Ada left.", "Cy too."], "'body'"),
        ("a.csv", "title,text\nOn the road,Ada left.\n", ["Ada left."], "and not 'title'"),
        ("a.jsonl", '{"text": "Ada left.", "tokens": [101, 7]}', ["Ada left."], "'text'"),
        ("a.jsonl", '{"text": "Ada left.", "tokens": ["ada"]}', ["Ada left."], "'text'"),
        ("a.tsv", 'id\ttext\n1\t"Ada\n2\tBo\n3\t6"\n', ['"Ada', "Bo", '6"'], "'text'"),
        (
            "a.csv",
            'id,text\n1,"Ada\n2,Bo 6"\n3,"a\nb, c"\n',
            ['"Ada', 'Bo 6"', "a\nb, c"],
            "'text'",
        ),
    ],
)
def test_a_guess_loses_no_text_and_is_said(tag, file, name, content, texts, said):
    status, out, err = tag(file(name, content))
    assert (status, [record["text"] for record in records(out)]) == (0, texts or [content])
    assert said in err


def test_a_table_of_words_keeps_its_cells_and_rows(tag, file):
    content = "\ufeffExport\r\nword;n\r\nfrom;-1e5\r\nLondon;+1\r\n;\r\n\r\n=x;\r\n\r\n"
    _, out, _ = tag(file("a.csv", content), "--to", "csv")
    lines = [
        "\ufeffExport",
        "word;n;predicted",
        "from;-1e5;O",
        "London;+1;B-GPE",
        ";;",
        "",
        "=x;;O",
        "",
    ]
    assert out.splitlines() == lines


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
@pytest.mark.parametrize(
    ("name", "bad"),
    [
        ("a.jsonl", b'{"id": 2, "text": 12345}'),
        ("a.jsonl", b'{"id": 2, "text": "cut off'),
        ("a.jsonl", b'["a", 2]'),
        ("a.jsonl", b'{"id": 2, "message": "elsewhere"}'),
        ("a.jsonl", b'{"id": 2, "text": "Ren\xe9"}'),
        ("a.csv", b"2,Ada, in Oslo"),
        ("a.csv", b"2"),
        ("a.csv", b"2,Ren\xe9"),
    ],
)
def test_a_bad_item_costs_that_item(tag, file, tmp_path, name, bad, suffix):
    good = [
        json.dumps({"id": n, "text": TEXT}) if "json" in name else f"{n},{TEXT}" for n in (1, 3)
    ]
    start = b"\n" if "json" in name else b"id,text\n"
    source = file(name, start + b"\n".join([good[0].encode(), bad, good[1].encode()]))
    status, _, said = tag(source, "-o", target := tmp_path / f"out{suffix}")
    assert status == 1
    assert f"{name}, line 3" in said
    read = {".csv": pandas.read_csv, ".parquet": pandas.read_parquet}.get(suffix)
    rows = read(target).to_dict("records") if read else records(target.read_text("utf-8"))
    assert ["GPE" in str(row["spans"]) for row in rows] == [True, False, True]
    assert ["line 3" in str(row) for row in rows] == [False, True, False]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx"])
def test_several_text_columns(tag, tagger, tmp_path, name, suffix):
    table = pandas.DataFrame(
        {"title": ["- To Oslo", ""], "n": [1, 2], "body": [TEXT, "@ Paris, France"]}
    )
    source, target = tmp_path / name, tmp_path / f"out{suffix}"
    if name == "a.jsonl":
        table.to_json(source, orient="records", lines=True)
    else:
        getattr(table, f"to_{source.suffix[1:].replace('xlsx', 'excel')}")(source, index=False)
    assert tag(source, "--text-column", "title", "--text-column", "Body", "-o", target)[0] == 0
    read = {".csv": lambda path: as_pandas_reads(path, ","), ".parquet": pandas.read_parquet}.get(
        suffix
    )
    rows = read(target).to_dict("records") if read else records(target.read_text("utf-8"))
    for row, given_row in zip(rows, table.to_dict("records"), strict=True):
        assert list(row) == ["title", "n", "body", "title_spans", "body_spans"]
        for column in ("title", "body"):
            spans = row[f"{column}_spans"]
            spans = json.loads(spans) if isinstance(spans, str) else spans
            cut = [row[column][span["start"] : span["end"]] for span in spans]
            assert cut == [span.text for span in tagger.tag(given_row[column]).spans]


def test_several_text_columns_with_a_row_a_span_and_a_bad_cell(tag, file):
    lines = [{"a": "We left Paris.", "b": TEXT}, {"a": TEXT, "b": 7}, {"b": "We left Oslo."}]
    source = file("a.jsonl", "\n".join(map(json.dumps, lines)))
    status, out, _ = tag(source, "--text-column", "a,b", "--long", "--keep", "GPE")
    found = [(row["document"], row.get("column"), row.get("text")) for row in records(out)]
    assert (status, found) == (
        1,
        [(0, "a", "Paris"), (0, "b", "London"), (1, None, None), (2, "b", "Oslo")],
    )


def test_empty_items_pass_through(tag, file):
    lines = [
        {"id": 1, "text": TEXT},
        {"id": 2, "text": float("nan")},
        {"id": 3, "text": None},
        {"id": 4},
    ]
    status, out, _ = tag(file("a.jsonl", "\n".join(map(json.dumps, lines))))
    assert (status, [(r["id"], len(r["spans"])) for r in records(out)]) == (
        0,
        [(1, 2), (2, 0), (3, 0), (4, 0)],
    )
    assert records(tag(file("b.txt", "\n"))[1]) == [{"text": "\n", "spans": []}]


def test_input_of_which_nothing_can_be_read_is_refused(tag, file):
    assert tag(file("a.jsonl", '{"note": "Ada"}\n' * 3))[:2] == (2, "")


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_an_awkward_folder(tag, new_folder, monkeypatch, suffix):
    folder, elsewhere = new_folder(), new_folder()
    contents = {
        "a.txt": TEXT,
        "a.ann": "",
        "b.txt": "René",
        "c.txt": "\n",
        "d.csv": f"text\n{TEXT}",
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content.encode("cp1252"))
    (elsewhere / "x.txt").write_text(TEXT)
    (folder / "linked").symlink_to(elsewhere)
    (folder / "loop").symlink_to(folder)
    (folder / "private").mkdir()
    listing = Path.iterdir

    def guarded(path):  # Permissions do not stop root.
        if path.name == "private":
            raise PermissionError(13, "Permission denied")
        return listing(path)

    monkeypatch.setattr(Path, "iterdir", guarded)
    status, _, said = tag(folder, "-o", target := new_folder() / f"out{suffix}")
    read = {".csv": pandas.read_csv, ".parquet": pandas.read_parquet}.get(suffix)
    rows = read(target).to_dict("records") if read else records(target.read_text("utf-8"))
    found = {os.path.relpath(row["file"], folder): "GPE" in str(row["spans"]) for row in rows}
    tagged = dict.fromkeys(["a.txt", "d.csv", "linked/x.txt"], True)
    assert (status, found) == (1, tagged | dict.fromkeys(["b.txt", "c.txt", "private"], False))
    assert all(str(folder / name) in said for name in ("a.ann", "b.txt", "loop", "private"))


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ("--keep PERSON", ["PERSON"]),
        ("--drop PERSON", ["GPE"]),
        ("--rename GPE=LOC --keep LOC", ["LOC"]),
    ],
)
def test_choices_of_labels_apply_to_predictions(tag, file, options, labels):
    for given_text in ["--text", TEXT], [file("a.txt", TEXT)]:
        (record,) = records(tag(*given_text, *options.split())[1])
        assert [span["label"] for span in record["spans"]] == labels


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("a.csv --keep PER", "Its labels are"),
        ("a.csv --text-column title,nope", "no column 'nope'"),
        ("a.csv --text-column title,text --to conll", "one text a record"),
        ("a.csv --word-column title --word-column text", "2 times"),
        ("--text a --text b", "2 times"),
        ("a.csv -o out.xlsx", "no .xlsx"),
        ("a.csv -o out.HTML", "no .html"),
        ("a.csv --scheme BIOES", "--scheme"),
        ("a.csv --labels PERSON", "--keep"),
        ("a.csv --documents file", "--documents"),
        ("a.csv --to csv --scheme BIOES", "--scheme"),
        ("a.txt --text-column body", "--text-column"),
        ("--text a --documents line", "--documents"),
        ("a.txt missing.txt", "no file missing.txt"),
        ("a.pdf --encoding latin-1 --format text", "PDF"),
        ("a.docx", "not a sound Word file"),
    ],
)
def test_what_cannot_be_done_is_refused(tag, file, tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    file("a.csv", f"title,text\nHi,{TEXT}\n"), file("a.txt", TEXT), file("a.pdf", b"%PDF-1.7\n\xe2")
    zipfile.ZipFile(tmp_path / "a.docx", "w").writestr("word/document.xml", TEXT)
    status, out, err = tag(*arguments.split())
    assert (status, out, len(list(tmp_path.iterdir()))) == (2, "", 4)
    assert said in err


@pytest.mark.parametrize(
    ("options", "start", "line"),
    [
        ("--documents line", "", "Oslo is far."),
        ("", "", '{"text": "Oslo"}'),
        ("--to csv", "id,text\n", "1,Oslo"),
    ],
)
def test_a_slow_pipe_is_answered_line_by_line(options, start, line):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*LETTERTAG, "tag", *options.split()], **pipes, bufsize=0) as process:
        process.stdin.write(start.encode())
        for _ in range(2):  # It would wait here for ever if the answer were held back.
            process.stdin.write(f"{line}\n".encode())
            next(answer for answer in process.stdout if b"Oslo" in answer)
        process.stdin.close()
        assert process.wait(60) == 0


def test_sigterm_leaves_no_draft(tmp_path):
    command = [*LETTERTAG, "tag", "--documents", "line", "-o", tmp_path / "out.jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"Oslo\n")
        while not any(tmp_path.iterdir()) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert (process.wait(60), list(tmp_path.iterdir())) == (128 + signal.SIGTERM, [])


def test_spawned_workers_give_the_same_answers(tag, file, monkeypatch):
    source = file("a.txt", "".join(f"{TEXT} {n}\n" for n in range(20)))
    expected = tag(source, "--documents", "line", "--threads", 1)[1]
    monkeypatch.setattr(bulk, "_GROUP_CHARS", 200)
    monkeypatch.setattr(bulk, "_START_METHOD", "spawn")
    assert tag(source, "--documents", "line", "--threads", 2)[1] == expected


@pytest.mark.parametrize("content", [{"text": [TEXT]}, {"tokens": [["from", "London"]]}])
def test_parquet_keeps_the_names_of_classes(tag, tmp_path, content):
    rows = datasets.Dataset.from_dict(content | {"mood": [1]})
    rows.cast_column("mood", datasets.ClassLabel(names=["sad", "glad"])).to_parquet(
        tmp_path / "a.parquet"
    )
    tag(tmp_path / "a.parquet", "-o", tmp_path / "b.parquet")
    features = datasets.Features.from_arrow_schema(
        pyarrow.parquet.read_schema(tmp_path / "b.parquet")
    )
    assert features["mood"].names == ["sad", "glad"]


def test_label_studios_regions_have_the_projects_names(tag, file):
    def names(*arguments):
        task, *_ = json.load(io.StringIO(tag(*arguments, "--to", "label-studio")[1]))
        return {(r["from_name"], r["to_name"]) for r in task["predictions"][0]["result"]}

    earlier = {"from_name": "ner", "to_name": "letter", "type": "labels", "value": {}}
    tasks = [
        {"data": {"body": TEXT}},
        {"data": {"body": TEXT}, "annotations": [{"result": [earlier]}]},
    ]
    assert names(file("a.json", json.dumps(tasks))) == {("ner", "letter")}
    assert names("--text", TEXT, "--label-studio-names", "a,b") == {("a", "b")}
