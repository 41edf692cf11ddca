import gzip
import re
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lettertag import Document, LettertagError, read, write
from lettertag.formats.conll.grid import Grid
from lettertag.scoring.alignment import align

CLEAN = "Ada\tB-PER\nKing\tI-PER\nleft\tO\n\n#Oslo\tB-LOC\nfroze\tO\n"
THREE_TASKS = "Ada NNP B-NP I-PER\nran VBD B-VP O\n"


def spans(documents):
    return [(span.text, span.label) for document in documents for span in document.spans]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\t", "   ").rstrip(),
        CLEAN.replace("\t", " \t ").replace("\n", " \n"),
        "\n\n" + CLEAN.replace("\n\n", "\n\t\n \n\n"),
        CLEAN.replace("B-", "b-").replace("I-", "i_").replace("\tO", "\to"),
        "# made by hand\n" + CLEAN,
        "My export\n\nWord\tTag\n" + CLEAN,
        "token label\n" + CLEAN.replace("\t", " "),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace("\t", ";"),
        CLEAN.replace("\n\n", "\n\tO\n"),
        re.sub(r"(.+)\t(.+)", r"\2 \1", CLEAN),
        re.sub(r"\S+", r'"\g<0>"', CLEAN),
    ],
)
def test_files_as_people_save_them(file, content):
    documents = list(read(file("a.txt", content)))
    assert [document.text for document in documents] == ["Ada King left", "#Oslo froze"]
    assert spans(documents) == [("Ada King", "PER"), ("#Oslo", "LOC")]
    assert documents[0].sentences[0].tags == ["B-PER", "I-PER", "O"]
    assert documents[0].sentences[0].offsets == [(0, 3), (4, 8), (9, 13)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (CLEAN + "lost\n", "line 7"),
        (CLEAN + "oops\tPER\n", "line 7: 'PER' is not a span tag"),
        ("a B-X\nNew York B-X\nb O\nc O\n", "line 2"),
        ("B-X\tAda\tN\nO\tran\tV\nO\toff\tP\n", "--word-column"),
        (CLEAN.replace("\n", "\r"), "CR alone"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "Cannot read"),
        ("".join(f"w\tT{n}\n\n" for n in range(1001)), "limit of 1,000"),
        ("a" * 10_000_001 + "\tO\n", "limit of 10,000,000"),
    ],
    ids=range(11),
)
def test_bad_files_are_refused_with_their_name(file, content, message):
    with pytest.raises(LettertagError, match=message) as refusal:
        list(read(file("bad.conll", content)))
    assert "bad.conll" in str(refusal.value)


def test_no_hashtag_vanishes_in_silence(file):
    corpus = read(file("a.conll", CLEAN + "#lost\n#Kiel\t\tB-LOC\n"))
    assert spans(corpus)[-1] == ("#Kiel", "LOC")
    assert "line 7: #lost" in "".join(corpus.notes.lines(1))


def test_choosing_columns(file):
    path = file("a.conll", THREE_TASKS)
    assert spans(read(path)) == [("Ada", "PER")]
    assert spans(read(path, tag_column=3)) == [("Ada", "NP"), ("ran", "VP")]
    (document,) = read(path, tag_column=2)
    assert (document.sentences[0].tags, document.spans) == (["NNP", "VBD"], [])
    assert spans(read(path, word_column=2)) == [("NNP", "PER")]
    with pytest.raises(LettertagError, match="no column 5"):
        list(read(path, tag_column=5))


def test_documents_start_at_markers(file):
    path = file("a.conll", "a O\n\nb O\n-DOCSTART- O\nc O\n\n# newdoc\nd O\n\ne O\n")
    assert [document.text for document in read(path)] == ["a\nb", "c", "d\ne"]
    assert len(list(read(path, documents="line"))) == 5


def test_label_options_keep_neighbours_apart(file):
    path = file("a.conll", "a I-GPE\nb I-LOC\nc I-DATE\n")
    assert spans(read(path, rename={"GPE": "LOC"}, drop=["DATE"])) == [("a", "LOC"), ("b", "LOC")]
    corpus = read(path, keep="DATE,TYPO")
    assert spans(corpus) == [("c", "DATE")]
    assert "TYPO" in "".join(corpus.notes.lines(5))


def test_lines_are_counted_across_blocks(file):
    body = "é B-X\r\nb O\r\n\r\n\r\n" * 150_000
    documents = iter(read(file("big.conll", body + "lost\n")))
    assert [next(documents).line for _ in range(100_000)] == list(range(1, 400_000, 4))
    with pytest.raises(LettertagError, match="line 600001"):
        list(documents)


@pytest.mark.parametrize(
    "text",
    [
        "Ada left.\nBo came.\nIt rained.\n",
        "One line",
        "1 cup of flour\n",
        "他来了。\n\n她走了。\n",
        "[Ada] left\n",
    ],
)
def test_prose_is_not_taken_for_columns(file, text):
    (document,) = read(file("a.txt", text))
    assert document.text == text
    assert not document.is_labelled


@pytest.mark.parametrize(
    "content",
    [
        "7 Ada B-PER\n7 King I-PER\n7 left O\n\n8 Oslo B-LOC\n8 froze O\n",
        "s1\tAda\tB-PER\ns1\tKing\tI-PER\ns1\tleft\tO\ns2\tOslo\tB-LOC\ns2\tfroze\tO\n",
        "0 Ada B-PER\n1 King I-PER\n2 left O\n\n3 Oslo B-LOC\n4 froze O\n",
        "d1 1 Ada B-PER\nd1 2 King I-PER\nd1 3 left O\n\nd1 1 Oslo B-LOC\nd1 2 froze O\n",
        "1 Ada B-NP B-PER\n2 King I-NP I-PER\n3 left B-VP O\n\n1 Oslo B-NP B-LOC\n2 froze B-VP O\n",
        "Ada BPER\nKing IPER\nleft O\n\nOslo BLOC\nfroze O\n",
        "Ada\tPER_B\nKing\tPER_I\nleft\t-\n\nOslo\tLOC_B\nfroze\t-\n",
        "FORM\tCOARSE\tMISC\n"
        + CLEAN.replace("#", "").replace("\n", "\t_\n").replace("\n\t_", "\n"),
        "## one\tAda left\n" + CLEAN.replace("#", ""),
        "Ada PER-B\nKing PER-I\nleft O\n\nOslo LOC-B\nfroze O\n",
    ],
)
def test_other_arrangements(file, content):
    documents = list(read(file("a.txt", content)))
    assert [document.text for document in documents] == ["Ada King left", "Oslo froze"]
    assert spans(documents) == [("Ada King", "PER"), ("Oslo", "LOC")]


def test_a_space_may_be_a_word(file, tmp_path):
    path = file("a.txt", "青 B-X\n砚 I-X\n  O\n来 O\n")
    write(read(path), copy := tmp_path / "b.conll")
    for (document,) in (read(path), read(copy)):
        assert document.sentences[0].words == ["青", "砚", " ", "来"]


def test_spans_in_brackets_are_refused(file):
    rows = ["Ada NNP (PERSON* -", "King NNP *) -", "left VBD * -", ". . * -"]
    path = file("a.conll", "".join(f"bc/a1 0 {n} {row}\n" for n, row in enumerate(rows)))
    with pytest.raises(LettertagError, match="brackets"):
        list(read(path))
    (document,) = read(path, tag_column=5)
    assert (document.text, document.sentences[0].tags[2]) == ("Ada King left .", "VBD")


def conllu(*rows):
    cells = (row.split() for row in rows)
    return "".join(f"{n}\t{word}\t_\tX" + "\t_" * 5 + f"\t{misc}\n" for n, word, misc in cells)


SPACED = conllu(
    *("1 ( SpaceAfter=No", "2-3 can't _", "2 ca _", "3 n't _", "4-5 du SpaceAfter=No", "4 de _"),
    *("5 le _", "5.1 gone _", "6 ) A=b|SpaceAfter=No"),
)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (SPACED, "(can't de le)"),
        ("# text = (can't du)\n" + SPACED, "(can't de le)"),
        ("# text = Oh,  oh\n" + conllu("1 Oh _", "2 , _", "3 oh _"), "Oh,  oh"),
        (f"# newdoc\n{SPACED}\n{SPACED}", "(can't de le)\n(can't de le)"),
    ],
)
def test_conllu_has_its_real_spacing(file, content, text):
    (document,) = read(file("a.conllu", content))
    assert document.text == text
    for sentence in document.sentences:
        assert [text[start:end] for start, end in sentence.offsets] == sentence.words
    assert document.sentences[-1].offsets[-1][1] == len(text)


def test_conllu_is_scored_against_other_spacing(file):
    gold = file("a.conllu", conllu("1 Ada NE=B-X|SpaceAfter=No", "2 's NE=I-X", "3 cat NE=B-Y"))
    for predicted in (
        file("b.conll", "Ada B-X\n's I-X\n\ncat O\n"),
        file("b.jsonl", '{"text": " Ada \'s  cat", "spans": [[1, 7, "X"]]}'),
    ):
        ((ours, theirs),) = align(read(gold, tag_column="NE"), read(predicted))
        assert theirs.spans == ours.spans[:1]


LINES = ["a\tO", "é😀\tB-X", "#\tO", "# note", "# newdoc", "", "", " ", "-DOCSTART-\tO", "b \tI-X"]
LINES += ["-d\tO", "c\tO\t", "1-2\tO", "x\x01\tO", " d\tO", "e\t\tO"]


@given(st.lists(st.sampled_from(LINES), max_size=12), st.sampled_from("\t "))
def test_the_quick_way_agrees_with_the_careful_one(tmp_path_factory, lines, separator):
    path = tmp_path_factory.mktemp("rows") / "a.conll"
    path.write_bytes("\n".join(["z\tB-X"] * 9 + lines).replace("\t", separator).encode())

    def outcome():
        try:
            return [(d, d.source, [s.line for s in d.sentences]) for d in map(listed, read(path))]
        except LettertagError as error:
            return str(error)

    def listed(document):
        for kept in document.source.sentences:
            kept.words = list(kept.words)
        return document

    quick = outcome()
    with mock.patch.object(Grid, "_odd_lines", lambda grid: grid._is_filled):
        assert outcome() == quick


@pytest.mark.parametrize("form", ["conll", "conllu"])
def test_a_sentence_with_no_words_is_left_out_and_noted(tmp_path, form):
    documents = [Document.from_words([[]]), Document.from_words([["Ada"]])]
    notes = write(documents, path := tmp_path / f"a.{form}")
    assert [document.text for document in read(path)] == ["Ada"]
    assert "no words" in "".join(notes.counts)
