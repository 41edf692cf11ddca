import csv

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
