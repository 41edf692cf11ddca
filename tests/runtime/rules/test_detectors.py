import re

import pytest

import lettertag

KINDS = ["email", "url", "phone", "ip", "card", "iban"]
MARKED = re.compile("«(.*?)»")


@pytest.fixture(scope="module")
def tagger():
    return lettertag.load(detect=KINDS)


def found(tagger, text):
    return [(span.text, span.label) for span in tagger.tag(text).spans if span.rule]


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("EMAIL", "Write to «ada.l+x@mail.example.co.uk», or <«o'neil@example.org»>."),
        ("EMAIL", "mailto:«zoë@bücher.de».Then '«A@B.COM»', 请发«li@example.cn»谢谢"),
        ("EMAIL", "@ada, ada@localhost, logo@2x.png, 3@1.50, react@18.2.0"),
        (
            "URL",
            "See («https://en.example.org/wiki/Oslo_(city)»), or «HTTP://EXAMPLE.COM/a?b=1#c».",
        ),
        ("URL", "«www.example.no», «example.com», «bit.ly/3xYz» and «http://10.0.0.1:80/a@b.com»!"),
        ("URL", "Amazon.com, ASP.NET, setup.py, libc.so, e.g. this.In, http://, os.io()"),
        ("IP", "From «192.168.0.1»:8080 and «10.0.0.0»/8 to «8.8.8.8»."),
        ("IP", "[«2001:db8::8a2e:370:7334»], «::1», «::ffff:192.0.2.1» and «fe80::»"),
        ("IP", "256.1.1.1, 1.2.3.4.5, version 2.6.32.1, Section 4.1.2.3, 12:30:45, std::abc"),
        ("CARD", "«4111 1111 1111 1111» 123, «5555-5555-5555-4444», «3782 822463 10005»."),
        ("CARD", "No. 12 «4111111111111111» «6011000990139424»"),
        ("CARD", "4111 1111 1111 1112, 0000000000000000, 0.4111111111111111, A4111111111111111"),
        ("IBAN", "Pay «GB82 WEST 1234 5698 7654 32» by May, or «de89370400440532013000»."),
        ("IBAN", "«BE68 5390 0754 7034» from me, not GB83 WEST 1234 5698 7654 32"),
        ("PHONE", "«(212) 555-0198», «1-800-555-0199» x, «212.555.0198 ext. 12», «2125550198»"),
        ("PHONE", "NY 10001 «212-555-0198» «212-555-0199» 9 am, tel:«(555) 123-4567»"),
        (
            "PHONE",
            "«+44 (0)20 7946 0958», («+33 1 42 68 53 00»), Tel«+4930901820», «0047 2231 0050»",
        ),
        ("PHONE", "Call me at «555-0198», or «555 0199» (fax), but not 555-0197 or 020 7946 0958"),
        ("PHONE", "Tel. «020 7946 0958» or «030 901820» (mobile), fax: «212 555 0198» 24 h"),
        ("PHONE", "1999-2004, 2024-01-15 1030, 123-45-6789, $2125550198, +49 000 000, +12.5 13.45"),
        ("PHONE", "Order 2125550198, INV-212-555-0198, 123-456-7890, 0.2125550198, +44 20 79"),
        ("PHONE", "They sold 1234567 phones, 2 125 550 198 in all"),
    ],
)
def test_just_what_is_marked_is_found(tagger, label, text):
    assert found(tagger, MARKED.sub(r"\1", text)) == [(x, label) for x in MARKED.findall(text)]


def test_regions_replace_the_united_states():
    text = "On 020 7946 0958, 01 42 68 53 00, (212) 555-0198 or +1 212 555 0198; 20 7946 0958."
    tagger = lettertag.load(detect="phone", phone_regions="gb, FR")
    expected = ["020 7946 0958", "01 42 68 53 00", "+1 212 555 0198"]
    assert [number for number, _ in found(tagger, text)] == expected


def test_a_neighbour_in_the_batch_is_no_part_of_a_match_and_no_hint(tagger):
    texts = [
        "Call",
        "555-0198",
        "fax",
        "order",
        "2125550198",
        "4111 1111",
        "1111 1111",
        "a",
        "@b.no",
    ]
    assert list(tagger.tag_many(texts)) == [tagger.tag(text) for text in texts]
