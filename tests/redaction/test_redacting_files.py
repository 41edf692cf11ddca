import gzip
import json
import os
import stat

import docx
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

import lettertag

NAME, HIDDEN = "Ada Lovelace", "[PERSON]"
GERMAN = "Das ist nicht die Sprache, mit der sich Herr Zorblax auskennt, und es wird auch nicht so."
# Each must come back byte for byte, but for what stands in place of NAME.
FILES = {
    "a.txt": "\ufeffDear NAME,\r\n\r\nthank you.  ",
    "a.md": "# Notes\n\nWe met NAME.\n",
    "a.html": "<p title='NAME'>We met NAME.</p>",
    "a.csv": 'id,text,n\n1,We met NAME.,007\n\n2,"NAME said ""no"",\nand left.",""\n3,,1.50',
    "semi.csv": '\ufeffNotes by NAME\r\n\r\n"ID";"Text"\r\n"1";"We met NAME."\r\n;\r\n',
    "padded.csv": 'id, text\n1, "We met NAME, twice."\n2, We met NAME.\n',
    "twice.csv": "text,id,text\nWe met NAME.,1,Ask NAME.\n",
    "bare.csv": "1,We met NAME.,NAME\n2,Ask NAME.,\n3,It rained all day.,\n",
    "short.csv": "id,text,note\n1,Hello,\nfrom NAME, as ever\n",
    "a.tsv": 'id\ttext\n1\t"Stop, said NAME.\n2\tA 5" disk for NAME.\n',
    "a.jsonl": '{"id": 1e400, "text":"A caf\\u00e9: NAME."}\r\n\n{"Text": ["Ask NAME.", null]}',
    "a.json": '[\n {"data": {"text": "We met NAME."}, "n": 1.0},\n {"text": {"NAME": 1}}\n]\n',
    "list.json": '["We met NAME.", "Ask NAME."]',
}


@pytest.mark.parametrize("name", FILES)
def test_all_else_stays_as_it_was(cli, file, tmp_path, name):
    source = file(name, FILES[name].replace("NAME", NAME))
    status, _, said = cli("redact", source, "-o", output := tmp_path / f"out-{name}")
    assert output.read_bytes() == FILES[name].replace("NAME", HIDDEN).encode()
    assert (status, said.splitlines()[-1]) == (0, f"Hidden: PERSON {FILES[name].count('NAME')}.")


def test_a_folder_is_mirrored_and_what_cannot_be_read_is_left_out(cli, file, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    file("in/deep/a.txt.gz", gzip.compress(f"We met {NAME}.".encode()))
    file("in/latin.txt", f"Café {NAME}".encode("cp1252"))
    file("in/german.txt", GERMAN)
    file("in/other.csv", f"who,age\n{NAME},7\n")
    file("in/broken.pdf", f"%PDF-1.4 {NAME}")
    letter = docx.Document()
    letter.add_paragraph(f"We met {NAME}.")
    letter.save(tmp_path / "in/letter.docx")
    status, _, said = cli("redact", tmp_path / "in", "-o", out := tmp_path / "out")
    written = {p.relative_to(out).as_posix(): p.read_bytes() for p in out.rglob("*") if p.is_file()}
    assert gzip.decompress(written.pop("deep/a.txt.gz")) == b"We met [PERSON]."
    assert written == {
        "letter.docx.txt": b"We met [PERSON].\n",
        "latin.txt": b"[WITHHELD]",
        "german.txt": b"[WITHHELD]",
    }
    assert (status, said.count("Withheld:")) == (1, 4)
    assert "Lovelace" not in said
    assert "Zorblax" not in said


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", f'id,text\n1,"{GERMAN}"\n2,Fine.\n', "id,text\n[WITHHELD]\n2,Fine.\n"),
        ("a.csv", f"id,text\n1,Hi, {NAME}\n2,Fine.\n", "id,text\n[WITHHELD]\n2,Fine.\n"),
        ("a.csv", f"id,text\n1,Hi\n{NAME}\n", "id,text\n1,Hi\n[WITHHELD]\n"),
        ("a.jsonl", f'{{"text": "Hi"}}\n{{"text": "{NAME}\n', '{"text": "Hi"}\n"[WITHHELD]"\n'),
        (
            "a.json",
            f'[{{"text": "{GERMAN}"}},\n{{"text": "Hi"}}]',
            '["[WITHHELD]",\n{"text": "Hi"}]',
        ),
        (
            "a.json",
            f'[{{"text": "Hi"}},\n{{"text": "{GERMAN}"}}]',
            '[{"text": "Hi"},\n"[WITHHELD]"]',
        ),
    ],
)
def test_a_bad_item_is_never_copied(cli, file, name, content, expected):
    status, printed, said = cli("redact", file(name, content))
    assert (status, printed) == (1, expected)
    assert "Lovelace" not in said


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.csv", f"id,text\n1,{NAME}\n", ["--text-column", "text,nots"], "no column 'nots'"),
        ("a.csv", f"{NAME},7\n", ["--text-column", "name"], "no column 'name'"),
        ("a.csv", f'id,text\n1,"Hi\n{NAME},you\n', [], "never closed"),
        ("a.jsonl", f'{{"text": "", "notes": "{NAME}"}}', ["--text-column", "text,nots"], "'nots'"),
        ("a.jsonl", f'{{"who": "{NAME}"}}', [], "--text-column"),
        ("a.json", f'{{\n"text": "{NAME}",\n}}', [], "not valid JSON"),
        ("a.eml", f"From: {NAME}", [], "cannot read"),
        ("a.txt", NAME, ["--key", "key"], "--style number"),
        ("a.txt", NAME, ["-o", "a.pdf"], ".txt file"),
    ],
)
def test_what_is_not_understood_is_refused(cli, file, name, content, options, cause):
    status, printed, said = cli("redact", file(name, content), *options)
    assert (status, printed) == (2, "")
    assert cause in said
    assert "Lovelace" not in said


def test_named_columns_share_their_stand_ins_and_the_others_are_named(cli, file):
    table = file("a.csv", f"n,who,body,notes\n1,{NAME},Ask Lovelace.,kind\n2,Charles Babbage,,\n")
    _, printed, said = cli("redact", table, "--text-column", "who,body", "--style", "number")
    assert printed == "n,who,body,notes\n1,[PERSON_1],Ask [PERSON_1].,kind\n2,[PERSON_1],,\n"
    assert "the columns 'notes'." in said
    record = {"a": {"b": NAME, "tel": 2025550143}, "notes": "x", "Charles Babbage": "y"}
    _, printed, said = cli("redact", file("a.jsonl", json.dumps(record)), "--text-column", "a.b")
    assert json.loads(printed) == record | {"a": {"b": HIDDEN, "tel": 2025550143}}
    assert "the fields 'a.tel', 'notes', '[PERSON]'." in said


def test_a_first_row_is_read_too_when_columns_are_given_by_number(cli, file):
    table = file("a.csv", f"a,{NAME}\nb,Charles Babbage\n")
    assert cli("redact", table, "--text-column", 2)[1] == "a,[PERSON]\nb,[PERSON]\n"


def test_parquet_keeps_its_schema_and_a_workbook_gives_csv(cli, tmp_path):
    texts = pyarrow.array([f"We met {NAME}.", None, GERMAN]).dictionary_encode()
    table = pyarrow.table({"id": [1, 2, 3], "text": texts, "note": list("abc")})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    status, _, said = cli("redact", tmp_path / "a.parquet", "-o", tmp_path / "b.parquet")
    written = pyarrow.parquet.read_table(tmp_path / "b.parquet")
    assert (status, written.schema, "'note'" in said) == (1, table.schema, True)
    assert written["text"].to_pylist() == ["We met [PERSON].", None, "[WITHHELD]"]
    assert b"Lovelace" not in (tmp_path / "b.parquet").read_bytes()

    book = openpyxl.Workbook()
    for row in ["text", "n"], [f"Hello,\n{NAME}", "+x"], ["Fine.", 2]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    printed = cli("redact", tmp_path / "a.xlsx")[1]
    assert printed == '\ufeff"text","n"\n"Hello,\n[PERSON]","\'+x"\n"Fine.","2"\n'


def test_the_key_is_private_and_restores_the_text(cli, file, tmp_path):
    source, key = file("a.txt", f"We met {NAME}.\nLovelace left."), file("key", "old")
    key.chmod(0o644)
    command = "redact", source, "--style", "number", "--overwrite", "--key"
    _, printed, _ = cli(*command, key)
    assert printed == "We met [PERSON_1].\n[PERSON_1] left."
    assert lettertag.restore(printed, key) == source.read_text()
    assert os.name == "nt" or stat.S_IMODE(key.stat().st_mode) == 0o600
    assert cli(*command, source)[0] == cli(*command, key, "-o", source)[0] == 2
    assert "apart" in cli(*command, tmp_path / "out/key", source, "-o", tmp_path / "out")[2]


def test_the_encoding_is_kept(cli, file, tmp_path):
    source = file("a.txt", f"Tea with {NAME}.\nA café.".encode("utf-16"))
    cli("redact", source, "--encoding", "utf-16", "--documents", "line", "-o", tmp_path / "b.txt")
    assert (tmp_path / "b.txt").read_bytes() == "Tea with [PERSON].\nA café.".encode("utf-16")
