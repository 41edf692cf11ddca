import gzip
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lettertag
from lettertag import LettertagError
from lettertag.compiled import interpreted
from lettertag.runtime.rules.definition import Rules
from lettertag.runtime.rules.terms import CAPITAL, SPACED, TermIndex


def mentions(terms, text, must_agree=SPACED):
    found = zip(*(column.tolist() for column in TermIndex(terms).find(text)), strict=True)
    return sorted((start, end, term) for start, end, term, flags in found if not flags & must_agree)


@given(
    st.lists(st.text("abA .+", min_size=1, max_size=4).filter(str.strip), min_size=1, max_size=9),
    st.lists(st.sampled_from(["a", "b", "A", "ab", " ", " ", "\n\t", ".", "+"])).map("".join),
    st.booleans(),
    st.booleans(),
)
def test_the_index_finds_what_a_regular_expression_does(terms, text, match_case, as_python):
    expected = []
    for number, term in enumerate(terms):
        words = r"\s+".join(map(re.escape, term.split()))
        search = re.finditer(rf"(?<!\w)(?=({words})(?!\w))", text, 0 if match_case else re.I)
        expected += [(*match.span(1), number) for match in search]
    with interpreted(as_python):
        assert mentions(terms, text, SPACED | CAPITAL * match_case) == sorted(expected)


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("Straße", "STRASSE, strasse", ["STRASSE", "strasse"]),
        ("ΟΔΌΣ", "οδός", ["οδός"]),
        ("café", unicodedata.normalize("NFD", "Café cafe"), ["Cafe\u0301"]),
        ("cafe", "café cafe\u0301", []),
        ("o'brien-smith", "O’Brien‑Smith's", ["O’Brien‑Smith"]),
        ("fish oil", "ﬁsh\xa0\r\n o\xadil", ["ﬁsh\xa0\r\n o\xadil"]),
        ("Don", "Don't, don’t, Don's 'Don'", ["Don", "Don"]),
        ("東京", "私は東京都に", ["東京"]),
        ("iPhone", "新しいiPhoneを", ["iPhone"]),
        ("か", "が", []),
        ("a😀", "\ud800 a😀 b", ["a😀"]),
        ("a b", "a\0b", []),
    ],
)
def test_spellings(term, text, expected):
    assert [text[start:end] for start, end, _ in mentions([term], text)] == expected


def test_more_matches_than_the_first_guess_of_room():
    assert len(mentions(["a", "a a", "a a a"], "a " * 100)) == 100 + 99 + 98


ENTRIES = ["Smith, Jo", "St. John's wort", "aspirin"]
CLEAN = "aspirin\nSt. John's wort\nSmith, Jo"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", CLEAN),
        ("a.txt", "\ufeffaspirin \r\n\r\n St.  John's wort\t\r\nSmith, Jo\r\naspirin\r\n"),
        ("a", CLEAN.replace("\n", "\r")),
        ("a.txt.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("a.CSV", '\ufeffaspirin,\r\n,\r\n"St. John\'s wort",\r\n"Smith, Jo",\r\n'),
        ("a.csv", "aspirin;\nSt. John's wort;\nSmith, Jo;\n"),
        ("a.tsv", CLEAN),
    ],
)
def test_a_list_as_people_save_it(file, name, content):
    assert Rules.of(terms={"X": str(file(name, content))}).terms[0].entries == ENTRIES


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "\n \n", "is empty"),
        ("a.txt", "café".encode("cp1252"), "not UTF-8"),
        ("a.txt", "aspirin".encode("utf-16-le"), "not UTF-8"),
        ("a.txt", "aspirin\nibuprofen\t200", "line 2: this has several columns"),
        ("a.csv", "name,dose\naspirin,200", "line 1: this has several columns"),
    ],
)
def test_a_doubtful_list_is_refused(file, name, content, message):
    with pytest.raises(LettertagError, match=message):
        lettertag.load(terms={"X": file(name, content)})
