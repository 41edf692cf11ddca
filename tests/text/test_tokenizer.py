import json
import re
import unicodedata
from itertools import pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lettertag import LettertagError
from lettertag.compiled import interpreted
from lettertag.text.accents import composed
from lettertag.text.conventions import Conventions
from lettertag.text.tokenizer import Tokenizer
from lettertag.text.words import WordSplitter

TOKENIZER = Tokenizer()
OTHER_TOKENIZERS = [
    Tokenizer(Conventions(every_character=True)),
    Tokenizer(Conventions(lexicon=frozenset(["青砚"]), proclitics=frozenset(["l'"]), sigils="")),
]
PIECES = st.sampled_from(
    [*"aB1.'’-@#:)!İ青砚\u0301\u200d\u200b\0 \n\r👩🇮\ud800", "www.", "n't", "l'"]
)
MARK_UP = re.compile(
    r"(?<![^\n\r\v\f\x1c-\x1e\x85\u2028\u2029])[\ufeff> \t]+|(?<=\w)-(?=\s*[\n\r])"
)
"""Quote marks, and a hyphen that may only divide a word."""


def divided(text, tokenizer=TOKENIZER):
    return " / ".join("|".join(sentence.words) for sentence in tokenizer.split(text))


def check_exact(text, sentences):
    offsets = [pair for sentence in sentences for pair in sentence.offsets]
    words = [word for sentence in sentences for word in sentence.words]
    assert all(sentence.words for sentence in sentences)
    assert [text[start:end] for start, end in offsets] == words
    assert all(word.split() == [word] for sentence in sentences for word in sentence.spellings)
    gaps = [(a[1], b[0]) for a, b in pairwise([(0, 0), *offsets, (len(text), len(text))])]
    assert all(start <= end for start, end in gaps)
    unquoted = MARK_UP.sub(lambda found: " " * len(found[0]), text)
    lost = "".join(unquoted[start:end] for start, end in gaps)
    assert all(char.isspace() or unicodedata.category(char) in ("Cf", "Cc") for char in lost)


@given(st.text() | st.lists(PIECES).map("".join))
def test_no_text_is_altered_or_lost(text):
    for tokenizer in (TOKENIZER, *OTHER_TOKENIZERS):
        check_exact(text, tokenizer.split(text))


@pytest.mark.parametrize(
    "conventions",
    [
        Conventions(),
        Conventions(every_character=True),
        Conventions(word_joiners="-", clitics=frozenset(), initials=False),
        Conventions(word_joiners="'", proclitics=frozenset(["l'"]), punctuation_runs=False),
        Conventions(word_joiners=",", sigils="(", abbreviations=frozenset(["12.", "dog's."])),
    ],
)
def test_the_shortcut_agrees_with_the_full_rules(conventions):
    splitter, tokenizer = WordSplitter(conventions), Tokenizer(conventions)
    openings = ["", "(", '["', "“"]
    words = [
        "",
        "dog",
        "J",
        "I",
        "Inc",
        "Anti",
        "GonNa",
        "12",
        "5km",
        "B2",
        "Zoë",
        "l",
        "Мир",
        "www",
    ]
    joined = ["", "'s", "’s", "'sa", "-A", "-cannot", "-etc", "-3", "-", "-e-mail", "-a-b's"]
    closings = ["", ".", ".)", '",', "):", "))", ";", ";)", "?”", "?!", "..", "]", ",a", "\u0301"]
    chunks = composed(list(map("".join, product(openings, words, joined, closings))))
    chunks += ["".join(chars) for chars in product("a1A(\")-'s.:,", repeat=4)]
    layout = tokenizer.locate(chunks)
    expected = [
        [offset + start, offset + end]
        for chunk, offset in zip(chunks, layout.offsets, strict=False)
        for start, end in splitter.split(chunk)
    ]
    assert layout.places.T.tolist() == expected
    assert ("dog.)" in tokenizer._pieces) == conventions.every_character


@given(st.lists(st.lists(PIECES).map("".join), min_size=1))
def test_texts_are_read_together_as_each_is_alone_in_python(texts):
    layout, distinct, ids = TOKENIZER.read(texts)
    with interpreted():
        alone = list(map(TOKENIZER.split, texts))
    assert [layout.sentences(*pair) for pair in enumerate(texts)] == alone
    words = [word for sentences in alone for s in sentences for word in s.spellings]
    distinct = composed(distinct)
    assert list(dict.fromkeys(distinct)) == list(dict.fromkeys(words))
    assert [distinct[number] for number in ids] == words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't, won’t and cannot.", "I|ca|n't|,|wo|n’t|and|can|not|."),
        ("An e-mail on well-known AT&T.", "An|e-mail|on|well|-|known|AT&T|."),
        ("Take 20mg at 5:30pm, 1/2 of .75", "Take|20|mg|at|5:30|pm|,|1/2|of|.75"),
        ("(See http://a.org/b_(c).) Then go", "(|See|http://a.org/b_(c)|.|) / Then|go"),
        ("@ada_l says #OsloFjord :-) wow!!!", "@ada_l|says|#OsloFjord|:-)|wow|!!!"),
        ("Made in the U.S. The end.", "Made|in|the|U.S. / The|end|."),
        ('"Why?" she asked. Nobody knew.', '"|Why|?|"|she|asked|. / Nobody|knew|.'),
        ("A heading\nIts text runs\non here.", "A|heading / Its|text|runs|on|here|."),
        ("Fine. Thanks, Ada Bram, Please go.", "Fine|. / Thanks|,|Ada / Bram|,|Please|go|."),
        (
            "Ada Quill, Please go. Dear Ada Quill, It is",
            "Ada|Quill|,|Please|go|. / Dear|Ada|Quill|,|It|is",
        ),
        ("we met you. mrs. bo stayed", "we|met|you|. / mrs|.|bo|stayed"),
        ("@105836 @7up @a_ @a__b @a@b.io #2020vote", "@105836|@7up|@a_|@a__b|@a|@b.io|#2020vote"),
        ("#105836 is #1 @5pm @4.50", "#105836|is|#|1|@|5|pm|@|4.50"),
        (
            "tel:(555) tel:(+1) f=(x) sad:( :(( :P",
            "tel|:|(|555|)|tel|:|(|+|1|)|f|=|(|x|)|sad|:(|:((|:P",
        ),
        ("ID:P-12 at=D:\\x <3mm <3", "ID|:|P|-|12|at|=|D|:|\\|x|<|3|mm|<3"),
        ("Vi\u00adking 1️⃣", "Vi\u00adking|1️⃣"),
    ],
)
def test_words_and_sentences(text, expected):
    assert divided(text) == expected


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a-", "'", "a'", "www.a(", "a@", "1,", "🇮", ".\n", "青"]
)
def test_repetitive_text_is_split_whole(unit):
    """A pattern that backtracked would not finish."""
    text = unit * 30_000
    check_exact(text, TOKENIZER.split(text))


def test_text_past_the_limit_is_refused():
    with pytest.raises(LettertagError, match="10,000,000"):
        TOKENIZER.split("a" * 10_000_001)


def test_shared_cases(shared, subtests):
    for case in json.loads((shared / "cases/text/cases.json").read_bytes()):
        with subtests.test(case["name"]):
            text, sentences = case["text"], TOKENIZER.split(case["text"])
            check_exact(text, sentences)
            words = [word for sentence in sentences for word in sentence.words]
            edges = {edge for sentence in sentences for pair in sentence.offsets for edge in pair}
            assert set(case.get("whole_tokens", ())) <= set(words)
            for name in case.get("on_boundaries", ()):
                assert {text.index(name), text.index(name) + len(name)} <= edges
            assert len(sentences) == case.get("sentences", len(sentences))
            assert len(words) == case.get("token_count", len(words))
