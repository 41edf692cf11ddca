import csv

import datasets
import pytest

from lettertag import Document, LettertagError, read, write

CLEAN = 'sentence_id,word,tag\n1,Ada,B-PER\n1,",",O\n2,"""",O\n2,NA,B-LOC\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("sentence_id", "ReviewID"),
        "Export of May\n\n" + CLEAN.replace("\n2,N", "\n,,\n2,N"),
        CLEAN.replace("sentence_id,word,tag", "Sentence #, Token, LABEL").replace(",B", ", B"),
        'sep=;\r\nid;word;tag;\r\n1;Ada;B-PER;\r\n1;,;O;\r\n2;"""";O;\r\n2;NA;B-LOC;\r\n',
        'tag\tword\nB-PER\tAda\nO\t,\n\nO\t"\nB-LOC\tNA\n',
        'word|pos|ner\nAda|N|B-PER\n,|P|O\n||\n""""|P|O\nNA|N|B-LOC\n',
        """tokens,ner_tags\n"['Ada', ',']","['B-PER', 'O']"\n"['""', 'NA']","['O', 'B-LOC']"\n""",
        'text,labels\n"Ada ,",B-PER O\n""" NA",O B-LOC\n',
        'id;Words;Tags\r\n1;Ada  , ;B-PER,O\r\n;;\r\n2;""" NA";O,B-LOC\r\n',
        'Ada ,\tB-PER O\n""" NA"\tO B-LOC\n',
        '"Ada ,"\t"B-PER O"\n""" NA"\t"O B-LOC"\n',
        '0,Ada,B-PER,\n0,",",O,\n1,"""",O,\n1,NA,B-LOC,\n',
        'Ada,B-PER\n",",O\n,O\n"""",O\nNA,B-LOC\n,O\n',
        '-DOCSTART-,O\n,O\nAda,B-PER\n",",O\n-DOCSTART-,O\n"""",O\nNA,B-LOC\n',
        CLEAN.replace("sentence_id,word,tag", "Satz,Wort,Klasse"),
        'word,pos,gold\nAda,N,B-PER\n",",P,O\n\n"""",P,O\nNA,N,B-LOC\n',
        """tokens,tags\n"['Ada'\n ',']",['B-PER' 'O']\n"['""' 'NA']",['O' 'B-LOC']\n""",
        """sentences,tags\n"Ada ,","[np.str_('B-PER'), 'O']"\n"\"" NA","['O', 'B-LOC']"\n""",
        'sentence,word_labels\n"Ada ,","B-PER,O"\n""" NA","O,B-LOC"\n',
        '7;"B-PER O";"Ada ,"\n8;"O B-LOC";""" NA"\n',
    ],
)
def test_tables_as_people_save_them(file, content):
    expected = [
        Document.from_words([["Ada", ","]], [["B-PER", "O"]]),
        Document.from_words([['"', "NA"]], [["O", "B-LOC"]]),
    ]
    assert list(read(file("a.csv", content))) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "--word-column"),
        (CLEAN + "2,1,200,O\n", "line 6: this row has 4 cells"),
        (CLEAN + '2,",O\n2,x,O\n', "line 6"),
        (CLEAN + '2,",O\n2,",O\n', "line 6"),
        (CLEAN + "stray\n", "line 6: this row has no cell for 'word'"),
        (CLEAN + "2,x,\n", "line 6: a word has no tag"),
        ("id,start,end,label\n7,0,3,PER\n", "not the text that they are in"),
        ("text,start,end,label\nOslo,9,13,LOC\n", "not the text that they are in"),
        ("doc,word,start,end,label\n7,Ada King,0,8,PER\n", "not the text that they are in"),
        ("Export of May\n-DOCSTART-,O\n\nAda,B-PER\n", "no header"),
        ("text,tags\nAda left,B-PER O\nIt is so,O O\n", "line 3: there are 3 words but 2 tags"),
    ],
)
def test_bad_tables(file, content, message):
    with pytest.raises(LettertagError, match=message):
        list(read(file("a.csv", content)))


def test_a_table_of_texts(file):
    (document,) = read(file("a.csv", 'id,Review\n7,"Good.\r\nVery, good."\n'), word_column="review")
    assert document.text == "Good.\r\nVery, good."


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_formulas_stay_text(tmp_path, name):
    words = ["=SUM(A1)", "+1", "-", "@ada", "'=1", "'s"]
    document = Document.from_words([words], [["=x", *"aaaaa"]])
    write([document], tmp_path / name)
    with (tmp_path / name).open(newline="") as table:
        rows = list(csv.reader(table, delimiter="\t" if "tsv" in name else ","))
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
    assert list(read(tmp_path / name)) == [document]


def test_a_category_is_not_taken_for_a_tag_for_each_word(file):
    (document,) = read(file("a.csv", "text,label\nNice one,very good\n"))
    assert not document.presplit
    assert not document.sentences[0].tags


def test_a_sentence_a_row_with_plain_tags_and_one_that_nobody_labelled(file):
    rows = "sentence\tpos\n" + "Yes , sir\tUH , NN\n" * 5 + "No\t\n"
    tags = [document.sentences[0].tags for document in read(file("a.tsv", rows))]
    assert tags == [["UH", ",", "NN"]] * 5 + [[]]


def test_what_hugging_face_writes_as_csv(tmp_path):
    words = [["Ada's", 'said "so"', "\\", "é", "''"] * 9, ["Oslo"]]
    tags = [[10, 0, 0, 0, 0] * 9, [1]]
    names = ["O", *(f"B-{letter}" for letter in "ABCDEFGHIJ")]
    datasets.Dataset.from_dict({"tokens": words, "ner_tags": tags}).to_csv(tmp_path / "a.csv")
    found = [document.sentences[0] for document in read(tmp_path / "a.csv", labels=names)]
    assert [s.words for s in found] == words
    assert [s.tags for s in found] == [[names[tag] for tag in own] for own in tags]


def test_a_list_that_numpy_has_shortened_is_refused(tmp_path):
    rows = {"tokens": [["a"] * 1001], "ner_tags": [["O"] * 1001]}
    datasets.Dataset.from_dict(rows).to_csv(tmp_path / "a.csv")
    with pytest.raises(LettertagError, match="NumPy has left out"):
        list(read(tmp_path / "a.csv"))


@pytest.mark.parametrize(
    "spans",
    [
        [{"start": 0, "end": 3, "label": "PER"}, {"start": 11, "end": 15, "label": "LOC"}],
        {"start": [0, 11], "end": [3, 15], "label": ["PER", "LOC"]},
    ],
)
@pytest.mark.parametrize("names", [("text", "entities"), ("story", "found")])
@pytest.mark.parametrize("form", ["csv", "parquet", "json"])
def test_spans_as_hugging_face_saves_them(tmp_path, spans, names, form):
    rows = datasets.Dataset.from_list([dict(zip(names, ["Ada was in Oslo", spans], strict=True))])
    getattr(rows, f"to_{form}")(path := tmp_path / f"a.{form}")
    (document,) = read(path)
    assert [(span.text, span.label) for span in document.spans] == [("Ada", "PER"), ("Oslo", "LOC")]


def test_a_row_for_each_span(file):
    rows = "text,start,end,label\nAda met Bo,0,3,P\nRain fell,,,\nAda met Bo,8.0,10.0,P\n"
    found = [[span.text for span in document.spans] for document in read(file("a.csv", rows))]
    assert found == [["Ada", "Bo"], []]


def test_tagging_keeps_the_rows_that_divide_sentences(file, cli):
    out = cli("tag", file("a.csv", "word,tag\nin,O\n,O\nin,O\n,O\n"), "--to", "csv")[1]
    assert out.splitlines() == ["word,tag,predicted", "in,O,O", ",O,", "in,O,O", ",O,"]


def test_a_stray_return_in_the_header(file):
    (document,) = read(file("a.csv", "word,tag,my\rnote\nAda,B-PER,x\n"))
    assert [span.text for span in document.spans] == ["Ada"]
