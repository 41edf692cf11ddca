import gzip
import re

import pytest

from lettertag import LettertagError, read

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
