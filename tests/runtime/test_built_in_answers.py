"""What the built-in models give for plain cases. We wrote these sentences, and none was learned."""

import pytest

import lettertag


def found(model, text):
    return [(span.text, span.label) for span in lettertag.load(model, threads=1).tag(text).spans]


def test_en_ner_reads_a_contracts_parties_and_sums():
    text = (
        'This Agreement is between Harbour Lane Partners, LLC (the "Borrower") and First Meridian '
        'Bank, N.A. (the "Lender"). The Borrower shall pay the Lender $250,000.'
    )
    assert [span for span in found("en-ner", text) if span[1] != "LAW"] == [
        ("Harbour Lane Partners, LLC", "ORG"),
        ("First Meridian Bank, N.A.", "ORG"),
        ("$250,000", "MONEY"),
    ]


def test_en_ner_leaves_a_possessive_out_of_a_name():
    assert found("en-ner", "We read Maria Lindqvist's report.") == [("Maria Lindqvist", "PERSON")]


@pytest.mark.parametrize(
    ("frame", "place"),
    [
        ("{} ist gestern nach {} gefahren.", "München"),
        ("{} viajó ayer a {}.", "Sevilla"),
        ("{} est arrivée hier à {}.", "Marseille"),
        ("{} è arrivata ieri a {}.", "Bologna"),
        ("{} chegou ontem a {}.", "Coimbra"),
        ("{} is gisteren naar {} gereisd.", "Rotterdam"),
        ("{} reste i går till {}.", "Göteborg"),
        ("{} rejste i går til {}.", "Odense"),
        ("{} reiste i går til {}.", "Trondheim"),
        ("{} matkusti eilen {}.", "Tampereelle"),
        ("{} je jučer stigla u {}.", "Split"),
        ("{} včera pricestovala do {}.", "Bratislavy"),
        ("{} вчера приехала в {}.", "Новосибирск"),
    ],
)
def test_multi_ner_needs_no_language(frame, place):
    person = "Анна Соколова" if "вчера" in frame else "Maria Lindner"
    assert found("multi-ner", frame.format(person, place)) == [(person, "PER"), (place, "LOC")]


@pytest.mark.parametrize(
    "words",
    [
        "L’ ambassadeur d' Espagne n' est pas à Aix-en-Provence .",
        "Il dott. Rossi parla dell' Italia all' estero .",
        "Sie kam am 3 . Oktober , z.B. mit Prof. Weber .",
        "Se kuuluu EU:n jäsenmaihin .",
        "Он живёт в г. Томске .",
    ],
)
def test_multi_ner_splits_clitics_and_keeps_abbreviations(words):
    text = words.replace("' ", "'").replace("’ ", "’").replace(" .", ".").replace(" ,", ",")
    sentences = lettertag.load("multi-ner", threads=1).tag(text).sentences
    assert [sentence.words for sentence in sentences] == [words.split()]


def test_en_bio_gives_each_of_its_types():
    text = "In mice, cisplatin caused nephrotoxicity. Hepatocytes of the liver expressed p53."
    assert found("en-bio", text) == [
        ("mice", "SPECIES"),
        ("cisplatin", "CHEMICAL"),
        ("nephrotoxicity", "DISEASE"),
        ("Hepatocytes", "CELL"),
        ("liver", "ANATOMY"),
        ("p53", "GENE"),
    ]


def test_en_bio_finds_anatomy_within_a_disease():
    doc = lettertag.load("en-bio", threads=1).tag("She was treated for liver injury.")
    assert [(span.text, span.label) for span in doc.all_spans] == [
        ("liver injury", "DISEASE"),
        ("liver", "ANATOMY"),
    ]
