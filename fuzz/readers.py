"""Fuzz one reader: any bytes must give sound documents, which can be written, or our own error.

pip install atheris
python fuzz/readers.py columns -max_total_time=300
"""

import contextlib
import functools
import io
import logging
import re
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

import atheris
import openpyxl

with atheris.instrument_imports(include=["lettertag"]):
    from lettertag import Document, LettertagError
    from lettertag.formats import read, write
    from lettertag.formats.options import WriteOptions
    from lettertag.formats.registry import FORMATS
    from lettertag.text.annotation import TextSpans
    from lettertag.text.spans import Mark

TEXT = "😀 Ada King's ship,\r\nthe Oslo. Dr. Bo left!"
SPANS = [(((2, 10),), "PER"), (((6, 10),), "X"), (((24, 28),), "LOC"), (((2, 5), (13, 17)), "Y")]
# Each parser's file name, and the formats whose files start it off.
PARSERS = {
    "columns": ("input.conll", ["conll", "conllu"]),
    "tables": ("input.csv", ["csv", "tsv"]),
    "json": ("input.jsonl", ["jsonl", "tokens", "doccano", "prodigy", "label-studio"]),
    "python": ("input.py", []),
    "excel": ("input.xlsx", []),
    "brat": ("input.ann", []),
    "webanno": ("input.tsv", []),
    "pubtator": ("input.pubtator", []),
    "bioc": ("input.xml", []),
    "inline": ("input.txt", []),
    "rasa": ("input.yml", []),
    "joined": ("input.txt", []),
    "paired": ("input.out", []),
    "parquet": ("input.parquet", ["parquet"]),
    "spacy": ("input.spacy", ["spacy"]),
    "text": ("input.txt", ["conll", "tsv"]),  # Also detection, which sees any file by this name.
}
MORE_SEEDS = {
    "columns": [
        "-DOCSTART- -X- O\n\n# a\na N I-X\n# N O\n",
        "# c\n1\ta\tB-X\tO\n2-3\tb\tO\n2\tb\tO\n",
    ],
    "tables": [
        'Title\nid;text;label\n1;"a b";"[[0, 1, ""X""]]"\n',
        "tokens,tags\n['a'],['O']\n['a' \"b'\"],[-100 -1]\n",
        "text,ner\na b,\"[{'start': np.int64(0), 'end': 1, 'label': array(['X'], dtype=a)}\n {}]\"",
        "text,start,end,label\na b,0,1,X\na b,2.0,3,Y\n",
        "-DOCSTART-,O\n,O\na,B-X\n",
        "0,a,B-X,\n0,b,O,\n1,c,O,\n",
    ],
    "json": [
        '{"classes": ["X"], "annotations": [["a b", {"entities": [[0, 1, "X"]]}], null]}',
        '{"tokenized_text": ["a", "b"], "ner": [[0, 0, "X"]]}',
        '{"sents": [["a"], ["b"]], "vertexSet": [[{"pos": [0, 1], "sent_id": 1, "type": "X"}]]}',
        '{"text": "a B", "entities": [{"text": "b", "label": "X"}, ["a", "Y"]]}',
        '{"text": "a b", "label": {"X": ["a"], "Y": {"b": [[2, 2]]}}}',
        '{"content": "a", "annotation": [{"label": ["X"], "points": [{"start": 0, "end": 0}]}]}',
        '{"id": 1,"annotation_id": 1, "t": "a", "n": [{"start": 0, "end": 1, "taxonomy": [[""]]}]}',
        '{"text": "a", "answer": "accept", "_view_id": "ner", "spans": [[0, 1, "X"]]}',
        '[[{"text": "a", "ner": "B-X"}], [["a", "B-X"]], [["a", "##b"], ["B-X", -100]]]',
        '{"text": {"0": "a"}, "spans": {"0": {"start": [0], "end": [1], "label": [2]}}}',
    ],
    "python": [
        "L = 'X'\nA = [('a b', {'entities': [(0, 1, L), (-1, 3, 'Y')]})]\nA.append(('c', []))\n",
        "{'tokens': ['a'], 'tags': ['B-X']}\n[[('a', 'B-X'), ('b', 'O')]]\n",
    ],
    "excel": [
        f'{form}\n<row><c t="str"><v>word</v></c><c t="str"><v>tag</v></c></row>'
        '<row r="3"><c r="A3" s="1"><v>-1.5</v></c><c t="str"><v>B-X</v></c></row>'
        '<row><c s="1"><v>45000</v></c><c t="b"><v>1</v></c></row>'
        for form in ("[$a-1]#,##0.0#%_);(0-00)", "d mmm yy h:mm AM/PM")
    ],
    "brat": [
        "T1\tPER 2 10\tAda King\nT2\tY 2 5;13 17\tAda ship\nR1\tr Arg1:T1 Arg2:T2\n#1\tn T1\tx\n"
    ],
    "webanno": [
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.api.lexmorph.POS|PosValue\n#T_SP=a.NamedEntity|value\n"
        "#T_RL=a.R|BT_a.B\n\n#Text=😀ab c\\r\n#Text=d\n1-1\t0-4\t😀ab\tN\t_\t_\n"
        "1-1.1\t2-4\tab\t_\tX[1]|Y\\_[2]\t_\n1-2\t5-6\tc\tV\tX[1]\t1-1\n1-3\t8-9\td\tN\t*\t_\n",
        "#FORMAT=WebAnno TSV 3\n#T_SP=a.P|\n#T_SP=a.Q|\n#Text=a\n1-1\t0-1\ta\t*\t*[1]\n",
    ],
    "pubtator": ["1|t|Ab é\n1|a|cd e\n1\t0\t2\tAb\tX\tD\n1\t5\t7\tcd\tY\n1\tCID\ta\tb\n\n2|t|f\n"],
    "bioc": [
        '<!DOCTYPE collection SYSTEM "a"><collection><document><passage><offset>2</offset>'
        '<text>a &amp; é</text><annotation><infon key="type">X</infon><text>a</text>'
        '<location offset="2" length="1"/></annotation><relation/></passage></document>'
        "</collection>"
    ],
    "inline": [
        '<ENAMEX TYPE="X">a\nb</ENAMEX> &amp; <p>c',
        *("<START:X> a <END> b", "[@a#PER*] b [$c#X*]", "{{name:a}} b {{X:c}}"),
        *(
            "<PER>a <X>b</X></PER> c",
            "[a](PER) b [c](X)",
            "[PER a] b [X c]",
            "[X : a] b [name : c]",
        ),
    ],
    "rasa": [
        'nlu:\n- intent: a\n  examples: |\n    - [a](X:b) [c]{"entity": "Y"}\n- regex: b\n'
        '- intent: c\n  examples:\n  - text: |\n      [d][{"entity": "Z"}]\n',
    ],
    "joined": ["a/DT b/NN\n./.\n", "a|N|B-X b|V|O\n", "a_B-X b_O\n", "a/DT\n\nb/NN\n"],
    "paired": ["B-X I-X O\n\nO B-Y\n"],
    "text": [TEXT, "www.a.org/(b) a@b.c U.S. 3.5kg can't :-) 青砚。\n\n“No!” he said..."],
}


@functools.cache
def template() -> io.BytesIO:
    book = openpyxl.Workbook()
    book.worksheets[0]["A1"].number_format = "FORM"
    book.save(saved := io.BytesIO())
    return saved


def workbook(content: bytes) -> bytes:
    """The first line is a format for numbers, and the rest a sheet's rows."""
    form, _, rows = content.partition(b"\n")
    with (
        zipfile.ZipFile(template()) as parts,
        zipfile.ZipFile(packed := io.BytesIO(), "w") as archive,
    ):
        for name in parts.namelist():
            before, row, after = re.split(b"(<row .*</row>|$)", parts.read(name), maxsplit=1)
            archive.writestr(name, before.replace(b"FORM", form) + (row and rows) + after)
    return packed.getvalue()


def check(path: Path, content: bytes) -> None:
    # These are mutated inside their compression, whose checksum would stop every change.
    pack = {".spacy": zlib.compress, ".xlsx": workbook}.get(path.suffix, bytes)
    path.write_bytes(pack(content))
    with contextlib.suppress(LettertagError):
        documents = list(read(path))
        for document in documents:
            for sentence in document.sentences:
                assert [document.text[a:b] for a, b in sentence.offsets] == sentence.words
                assert len(sentence.tags) in (0, len(sentence.words))
            assert all(document.text[s.start : s.end] == s.text for s in document.all_spans)
        writers = [form.to_text for form in FORMATS.values() if form.to_text]
        "".join(writers[len(content) % len(writers)](documents, WriteOptions()))


def main() -> None:
    logging.disable()
    parser, *flags = sys.argv[1:]
    name, formats = PARSERS[parser]
    raw = Document(TEXT, annotation=TextSpans.of(TEXT, [Mark(*span) for span in SPANS]))
    split = Document.from_words([["Ada", "#", "ran"], ["Oslo"]], [["B-X", "I-X", "O"], ["B-Y"]])
    with tempfile.TemporaryDirectory() as scratch:
        seeds = Path(scratch, "seeds")
        seeds.mkdir()
        for form in formats:
            write([split, raw], seeds / form, form)
            if form == "spacy":
                (seeds / form).write_bytes(zlib.decompress((seeds / form).read_bytes()))
        for number, content in enumerate(MORE_SEEDS.get(parser, [])):
            (seeds / str(number)).write_bytes(content.encode())
        Path(scratch, "input.txt").write_bytes(TEXT.encode())
        Path(scratch, "input.in").write_bytes(b"a b c\n\nd e\n")
        atheris.Setup(
            [sys.argv[0], str(seeds), *flags], lambda data: check(Path(scratch, name), data)
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
