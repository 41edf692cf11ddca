import html
import random
import textwrap
import unicodedata
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lettertag import LettertagError
from lettertag.text.shown import Reading, Shown
from lettertag.text.tokenizer import Tokenizer

PARAGRAPHS = [
    "The ferry to Helvik was bought by Nordic Coastal Lines in March, and Mr. Ilse Varro of the "
    "Bank of Oslo said that it would sail from New Bergen by the end of the year. Captain "
    "Jean-Paul Okafor, who has led the Oslo-based crew since 2019, was not so sure.",
    '"We have heard that before," he told the Helvik Evening Post on Tuesday. The town of about '
    "4,000 people has had no link with the U.S. Virgin Islands since the last storm.",
]
CLEAN = "\n\n".join(PARAGRAPHS)
PLAIN, HTML = Tokenizer(), Tokenizer(reading=Reading("html"))


def spelt(text, tokenizer=PLAIN):
    sentences = tokenizer.split(text)
    for sentence in sentences:
        assert [text[start:end] for start, end in sentence.offsets] == sentence.words
    return [" ".join(sentence.spellings) for sentence in sentences]


def wrapped(width, between="\n\n", **options):
    return between.join(textwrap.fill(own, width, **options) for own in PARAGRAPHS)


@pytest.mark.parametrize("width", [16, 20, 28, 40, 55, 72, 100, 160])
@pytest.mark.parametrize(
    "lay_out",
    [
        wrapped,
        lambda width: wrapped(width, "\n"),
        lambda width: wrapped(width).replace("\n", "\r\n"),
        lambda width: wrapped(width).replace("\n", "\r\r\n"),
        lambda width: wrapped(width).replace("\n", " \r"),
        lambda width: wrapped(width + 4, initial_indent="    ", subsequent_indent="  "),
        lambda width: textwrap.indent(wrapped(width), "> ", bool),
        lambda width: textwrap.indent(wrapped(width), " >> >", bool),
        lambda width: textwrap.indent(wrapped(width), "&gt; ", bool),
    ],
)
def test_wrapped_and_quoted_text_reads_as_the_clean_text(lay_out, width):
    assert spelt(lay_out(width)) == spelt(CLEAN)


def test_ragged_and_justified_text_reads_as_the_clean_text():
    rng, lines, rest = random.Random(0), [], PARAGRAPHS[0]
    while rest:
        lines.append(textwrap.wrap(rest, rng.randint(34, 46), break_on_hyphens=False)[0])
        rest = rest[len(lines[-1]) + 1 :]
    assert spelt("\n".join(lines)) == spelt(PARAGRAPHS[0])
    lines = textwrap.wrap(PARAGRAPHS[0], 40)
    justified = "\n".join(line.replace(" ", "  ", 40 - len(line)) for line in lines)
    assert Reading().show(justified).text == PARAGRAPHS[0]


@pytest.mark.parametrize(
    "text",
    [
        "The deal was signed by Nordic\nLines and praised by Ilse\nVarro in New\nBergen.",
        "I wrote to Ilse\nVarro at Nordic\nLines on Monday.",
        "Yesterday we all met Mr.\nVarro.",
        "- Book the Grand\n  Harbour Hotel in Oslo",
        "Ilse said that Nordic\nLines was sold.",
        "She works for the Bank\nof Oslo",
        "THE FERRY WAS BOUGHT BY NORDIC\nLINES AND SOLD AGAIN TO ILSE\nVARRO OF OSLO.",
        "- The ferry was bought by Nordic\n  Lines in March.",
        "the ferry was bought by nordic\nlines and then sold again to ilse\nvarro who lives in the town of new\nbergen",  # noqa: E501
    ],
)
def test_a_short_wrapped_text_is_one_sentence(text):
    assert spelt(text) == spelt(" ".join(text.split()))


@pytest.mark.parametrize(
    "text",
    [
        "Ilse Varro\nPavo Drell\nNordic Lines\nNew Bergen",
        "Passengers:\n- Ilse Varro of the Bank\n- Pavo Drell of the Post\n- Ona Quell of Helvik.",
        "1) Call Ilse Varro in Oslo\n2) Write to Pavo in Bergen\n3) Pay Nordic Lines.",
        "olive oil\nbrown sugar\nplain flour\nsea salt",
        "Ferry sold to Nordic Lines\nIlse Varro said on Monday that the ferry was sold at last.",
        "# The ferry to Helvik and New Bergen\nIlse Varro sold it.",
        "Ilse Varro\n12 Harbour Street\nNew Bergen\nNorway.",
        "Best regards,\nIlse Varro\nHead of Sales\nNordic Lines Inc.",
        "Ilse is in Oslo\nPavo is in Bergen\nOna lives in Helvik.",
        "Thanks for your help\nIlse Varro\nNordic Lines.",
        "Errands\nbuy milk in Oslo\ncall Ilse\npay Pavo",
        "Dear Pavo,\nIlse called.",
        "ilse: are you in Oslo with Pavo\npavo: no we went to see Ona\nilse: say hello.",
        "[10:02] Ilse is going to Oslo\n[10:03] Pavo is going to Bergen.",
        "From: Ilse Varro\nTo: Pavo Drell\nSubject: The ferry to Oslo\nOna will come.",
        "did you talk to ilse about it yesterday\nyes she is at the oslo office now\nok",
        "Ilse sold the ferry to Pavo.\nPavo sailed it to Helvik.\nOna met them in the port.",
        "Storm closes the only road between Helvik and New Bergen\n"
        "Nordic Lines buys a second ferry from the Bank of Oslo\n"
        "Ilse Varro steps down after nine years as head of sales",
        "Ilse Varro\tthe Bank of Oslo\nPavo Drell\tthe Evening Post.",
    ],
)
def test_lines_that_are_not_wrapped_still_break(text):
    assert spelt(text) == [sentence for line in text.split("\n") for sentence in spelt(line)]


def test_a_wrapped_letter_keeps_its_greeting_heading_and_signature():
    parts = ["Dear Pavo,", "Ferry News", wrapped(60, "\n"), "Ilse Varro", "Nordic Lines", "Oslo"]
    assert spelt("\n".join(parts)) == [sentence for part in parts for sentence in spelt(part)]


def test_each_depth_of_quoting_has_its_own_sentences_and_width():
    reply, first = textwrap.fill(PARAGRAPHS[0], 70), textwrap.fill(PARAGRAPHS[1], 30)
    text = f"{textwrap.indent(reply, '> ')}\n{textwrap.indent(first, '> > ')}\n> Ilse\nPavo"
    assert spelt(text) == [*spelt(CLEAN), "Ilse", "Pavo"]
    assert spelt(">5 km\n\na > b") == ["> 5 km", "a > b"]


def test_either_reading_can_be_forced():
    text = "> Ilse\n> Varro sold the\n> ferry\n\nOslo"
    assert spelt(text, Tokenizer(reading=Reading(wrapped=True))) == [
        "Ilse Varro sold the ferry",
        "Oslo",
    ]
    assert len(spelt(text, Tokenizer(reading=Reading(wrapped=False)))) == 4
    assert spelt("a &amp; b", Tokenizer(reading=Reading("none"))) == ["a & amp ; b"]
    with pytest.raises(LettertagError, match="markup must be"):
        Reading("xml")


@pytest.mark.parametrize(
    ("divided", "whole"),
    [
        ("Hel-\nvik", "Helvik"),
        ("Hel\u00ad\r\n  vik", "Helvik"),
        ("HEL-\nVIK", "HELVIK"),
        ("Mc-\nVarro", "McVarro"),
        ("six-\nteen", "sixteen"),
        ("Jean-\nPaul", "Jean-Paul"),
        ("Oslo-\nbased", "Oslo-based"),
        ("UN-\nchartered", "UN-chartered"),
        ("49-\nyear-old", "49-year-old"),
        ("well-\nworn", "well-worn"),
        ("sea-going and sea-\ngoing", "sea-going and sea-going"),
        ("Osborn and Os-\nborn", "Osborn and Osborn"),
        ("pre-\nand post-war", "pre- and post-war"),
        ("ilse-\nvarro@example.org", "ilse-varro@example.org"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line(divided, whole):
    assert Reading().show(f"We saw {divided} there.").text == f"We saw {whole} there."


def test_a_script_without_spaces_is_joined_without_one():
    text = "岑雾舟住在青砚镇的一条小河旁边他每天早上都坐船去对岸的学校教孩子们读书写字。"
    assert Reading().show("\n".join(textwrap.wrap(text, 8))).text == text


@pytest.mark.parametrize(
    ("text", "words", "shown"),
    [
        ("AT&amp;T&nbsp;&amp;amp; O&#39;Neil", "AT&amp;T|&amp;amp;|O&#39;Neil", "AT&T & O'Neil"),
        ("R&D; www.a.org?b=1&copy=2", "R&D|;|www.a.org?b=1&copy=2", "R&D ; www.a.org?b=1&copy=2"),
        ("E\u0301. Zoe\u0308 \u1112\u1161\u11ab", None, "É. Zoë 한"),
    ],
)
def test_entities_and_accents_in_plain_text(text, words, shown):
    assert spelt(text) == [shown]
    assert PLAIN.split(text)[0].words == (words.split("|") if words else text.split())


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<h1>Ilse</h1>Pavo\n\n  <B>D</B>rell<td>Oslo", ["Ilse", "Pavo Drell", "Oslo"]),
        ("Thanks to Ilse<br/>Pavo agreed.", ["Thanks to Ilse", "Pavo agreed ."]),
        ("It was the<br>Bank of<br>Oslo.", ["It was the Bank of Oslo ."]),
        ("<pre>Ilse\nPavo</pre>Ona\nQuell", ["Ilse", "Pavo", "Ona Quell"]),
        ("a<script>x = '</b><p>'</SCRIPT >b <style>p{}</style>c<!-- <p> -->d", ["ab cd"]),
        ("""<a title="1 > 2" b='">' c=d'e>a</a> <!DOCTYPE x><?php y ?>b""", ["a b"]),
        ("1 < 2 &copy2020 &lt;b&gt; &#x41;&#66 &zzz;", ["1 < 2 © 2020 < b > AB & zzz ;"]),
        ("a <!--> b <!-- never closed <p> c", ["a b"]),
        ('a <b c="never closed> d', ["a"]),
        ("a <script> never closed", ["a"]),
    ],
)
def test_html_reads_as_a_browser_shows_it(page, expected):
    assert spelt(page, HTML) == expected


def test_only_the_name_of_an_html_file_makes_text_html():
    for file, n_words in [("A.HTM", 1), ("a.html.gz", 1), ("html.txt", 4), (None, 4)]:
        assert len(PLAIN.split("<b>Ilse", file)[0].words) == n_words


class TextOfPage(HTMLParser):
    text = ""

    def handle_starttag(self, tag, attributes):
        self.text += " " * (tag in ("p", "br"))

    def handle_data(self, data):
        self.text += data


TAGS = ["<p>", "<br>", "<b>", "</b>", '<a href="?a=>">', "<!-- a -->", " ", "\n", "  "]
WORDS = ["Ilse", "é", ".", "&amp;", "&eacute;", "&#233;", "&nbsp;", "&lt;"]


@given(st.lists(st.sampled_from(TAGS + WORDS)).map("".join))
def test_html_agrees_with_the_standard_library(page):
    (parser := TextOfPage()).feed(page)
    parser.close()
    shown = Reading("html", wrapped=False).show(page) or Shown(page)
    assert shown.text.split() == parser.text.split()
    assert "  " not in shown.text
    for at, char in enumerate(shown.text):
        if not char.isspace():
            assert html.unescape(page[slice(*shown.given(at, at + 1))]) == char


@given(st.lists(st.sampled_from([*"<>/&#;!-='\" \n\raB1.\u0301", "amp", "pre", "script", "br"])))
def test_any_mark_up_leaves_words_in_order(pieces):
    text = "".join(pieces)
    for tokenizer in (PLAIN, HTML):
        edges = [at for s in tokenizer.split(text) for pair in s.offsets for at in pair]
        assert edges == sorted(edges)
        assert all(map(int.__lt__, edges[::2], edges[1::2]))
    assert spelt(text) == spelt(unicodedata.normalize("NFC", text))


@pytest.mark.parametrize(
    "unit",
    [
        "<",
        "<a ",
        "<a b='",
        "<a =",
        "<!--",
        "</",
        "<style",
        "&#1",
        "&amp",
        "> ",
        " ",
        "a-\n",
        "a b\n",
        "\u0301\u0316",
    ],
)
def test_repetitive_mark_up_is_read_once(unit):
    """Reading it again from each place would not finish."""
    text = "a" + unit * (10_000 if unit[-1] in "\np1" else 100_000)
    for reading in (Reading(), Reading("html")):
        shown = reading.show(text) or Shown(text)
        assert shown.given(0, 1) == (0, 1)
