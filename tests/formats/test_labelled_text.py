"""WebAnno, PubTator, BioC, labels within the text, and a sentence a line."""

import pytest

from lettertag import LettertagError, read

ENTITIES = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n"
POS = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"


def spans(documents):
    return [(span.text, span.label) for document in documents for span in document.all_spans]


def webanno(layers, *lines):
    rows = (line if line[:1] in "#" else line.replace(" ", "\t") + "\t" for line in lines)
    return f"#FORMAT=WebAnno TSV 3.3\n{layers}\n\n" + "\n".join(rows) + "\n"


EXPORT = webanno(
    POS + ENTITIES + "#T_RL=webanno.custom.Link|kind|BT_x.NamedEntity\n",
    *("#Sentence.id=s1", "#Text=😀ex-Oslo Bank\\r", "#Text=a\\\\b fell"),
    "1-1 0-9 😀ex-Oslo NNP _ _ _ _",
    "1-1.1 5-9 Oslo _ *[1]|Q7[2] BIG\\_ORG[1]|LOC[2] _ _",
    "1-2 10-14 Bank NNP *[1] BIG\\_ORG[1] in 1-1.1[2_1]",
    "1-3 16-19 a\\b SYM * X\\|Y\\[1\\] _ _",
    "1-4 20-24 fell VBD * * _ _",
    *("", "#Text=Bo Bo", "2-1 27-29 Bo NNP * PER _ _", "2-2 30-32 Bo NNP * PER _ _"),
)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_webanno(file, line_end):
    (document,) = corpus = read(file("a.tsv", EXPORT.replace("\n", line_end)))
    assert document.text == "😀ex-Oslo Bank\r\na\\b fell  \nBo Bo"
    assert spans([document]) == [
        *[("Oslo Bank", "BIG_ORG"), ("Oslo", "LOC"), ("a\\b", "X|Y[1]")],
        *[("Bo", "PER")] * 2,
    ]
    assert document.sentences[0].tags[-1] == "?"
    assert "relations" in "".join(corpus.notes.counts)


def test_webanno_layers(file):
    (document,) = read(file("a.tsv", EXPORT), tag_column="pos")
    assert document.sentences[0].tags == ["NNP", "NNP", "SYM", "VBD"]
    rows = "#Text=Ada Oslo", "1-1 0-3 Ada * _", "1-2 4-8 Oslo _ *"
    bare = "#T_SP=webanno.custom.Person|\n#T_SP=webanno.custom.City|\n"
    assert spans(read(file("b.tsv", webanno(bare, *rows)))) == [("Ada", "Person"), ("Oslo", "City")]
    rows = "#Text=Ada Oslo", "1-1 0-3 Ada glad _", "1-2 4-8 Oslo _ town"
    two = file("c.tsv", webanno("#T_SP=my.Mood|kind\n#T_SP=my.Place|kind\n", *rows))
    with pytest.raises(LettertagError, match=r"Mood\.kind, Place\.kind"):
        list(read(two))
    assert spans(read(two, tag_column="Place")) == [("Oslo", "town")]
    assert len(spans(read(two, tag_column="Mood.kind,5"))) == 2


PUBTATOR = (
    "7|t|Gout | salt\n7|a|Zinc helps.\n7\t0\t4\tGout\tDisease\tD1|D2\tGo|ut\n"
    "7\t12\t16\tZinc\tChemical\n7\tCID\tD3\tD1\n\n8|t|Nothing here\n8|a|\n"
)
BIOC = """<?xml version="1.0"?><!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><document><id>7</id>
<passage><offset>0</offset><text>Gout &amp; é</text>
<annotation><infon key="type">Disease</infon><location offset="0" length="4"/><text>Gout</text>
</annotation></passage>
<passage><offset>10</offset><sentence><offset>10</offset><text>é Zinc helps.</text></sentence>
<annotation><infon key="type">Chemical</infon><location offset="13" length="4"/><text>Zinc</text>
</annotation></passage></document></collection>"""


@pytest.mark.parametrize("content", [PUBTATOR, PUBTATOR.replace("\n", " \n"), BIOC])
def test_biomedical_formats(file, content):
    documents = list(read(path := file("a.txt", content)))
    assert spans(documents) == [("Gout", "Disease"), ("Zinc", "Chemical")]
    assert [document.is_labelled for document in documents] == [True, True]
    untagged = list(read(path, ignore_labels=True))
    assert [d.text.split() for d in untagged] == [d.text.split() for d in documents]
    assert not any(document.is_labelled for document in untagged)


@pytest.mark.parametrize(
    "line",
    [
        '<ENAMEX TYPE="PER">Ada King</ENAMEX> left <b_x><ENAMEX type=LOC>Oslo</ENAMEX> [sic]',
        "<START:PER> Ada King <END> left <START:LOC> Oslo <END> [sic]",
        "<PER>Ada King</PER> left <LOC>Oslo</LOC> [sic]",
        '<s><ne type="PER">Ada King</ne> left <category="LOC">Oslo</category> [sic]</s>',
        "{{PER:Ada King}} left {{LOC:Oslo}} [sic]",
        "[@Ada King#PER*] left [$Oslo#LOC*] [sic]",
        "[Ada King](PER) left [Oslo](LOC:oslo) [sic]",
        "[PER Ada King ] left [LOC Oslo] [sic]",
        "[PER : Ada King] left [LOC : Oslo] [sic]",
    ],
)
def test_labels_within_the_text(file, line):
    path = file("a.txt", content := f"{line}\n\nIt rained.\n")
    documents = list(read(path))
    assert [document.text for document in documents] == ["Ada King left Oslo [sic]", "It rained."]
    assert spans(documents) == [("Ada King", "PER"), ("Oslo", "LOC")]
    assert [document.text for document in read(path, ignore_labels=True)] == [content]


def test_nested_labels_within_the_text(file):
    path = file("a.txt", "The <ORG>Bank of <LOC>Oslo</LOC> &amp; Co</ORG> fell.\n")
    assert spans(read(path)) == [("Bank of Oslo & Co", "ORG"), ("Oslo", "LOC")]


@pytest.mark.parametrize(
    "text",
    [
        "Use <b>bold</b> and <code>code</code> here.\n",
        "Use <B>bold</B> and <STRONG>more</STRONG> here.\n",
        "See [the docs](docs/a.md) and [this](here).\n",
        "* Fixed [#1](https://a.org/1) and [it](LICENSE)\n" * 20,
        "Dear {{name}}, your {{order:id}} is late.\n",
        "<person>\n<name>Ada</name>\n<city>Oslo</city>\n</person>\n",
        "[INFO started] on port 80\n[WARN slow disk] at night\n",
        "and/or either/or\nsrc/main docs/a\n",
        "ada|7|Oslo\nbo|8|Lima\n",
        "1|t|a\n2|f|b\n",
    ],
)
def test_text_that_only_looks_labelled(file, text):
    assert [document.text for document in read(file("a.txt", text))] == [text]


RASA = """version: "3.1"
nlu:
- intent: go
  metadata:
    moods:
    - glad
  examples: |
    - to [Oslo]{"entity": "city", "role": "to"} [now]
    - intent: none
- lookup: city
  examples: |
    - Lima
- intent: ask
  examples:
  - text: |
      is [NYC](city:New York) far
    metadata:
      notes:
      - hidden
  - text: |
      [Bo][{"entity": "name"}, {"entity": "friend"}]?
responses:
  utter_go:
  - text: Off we go
"""


def test_rasa(file):
    documents = list(read(file("nlu.yml", RASA)))
    assert [d.text for d in documents] == ["to Oslo [now]", "intent: none", "is NYC far", "Bo?"]
    assert spans(documents) == [("Oslo", "city"), ("NYC", "city"), ("Bo", "name"), ("Bo", "friend")]
    older = "## intent:go\n- to [Oslo](city) <!-- x -->\n\n## synonym:a\n- b\n## intent:hi\n* hi\n"
    assert [document.text for document in read(file("nlu.md", older))] == ["to Oslo", "hi"]


@pytest.mark.parametrize(
    ("content", "tags"),
    [
        ("1/2/CD a_b/NN ./.\n", ["CD", "NN", "."]),
        ("1/2_CD a_b_NN ._.\n", ["CD", "NN", "."]),
        ("1/2/CD\na_b/NN\n./.\n", ["CD", "NN", "."]),
        ("1/2|B-X\na_b|I-X\n.|O\n", ["B-X", "I-X", "O"]),
        ("1/2|CD|B-X a_b|NN|I-X .|.|O\n", ["B-X", "I-X", "O"]),
        ("1/2_B-X_Y a_b_I-X_Y ._O\n", ["B-X_Y", "I-X_Y", "O"]),
    ],
)
def test_tags_joined_to_words(file, content, tags):
    (document,) = read(path := file("a.txt", content))
    assert (document.text, document.sentences[0].tags) == ("1/2 a_b .", tags)
    assert next(iter(read(path, ignore_labels=True))).text == content


@pytest.mark.parametrize(
    "names", [("seq.in", "seq.out"), ("a.words.txt", "a.tags.txt"), ("text_a.txt", "labels_a.txt")]
)
def test_tags_in_a_second_file(file, names):
    paths = file(names[0], "Ada King left\n\nto Oslo\n"), file(names[1], "B-P I-P O\n\nO B-L\n")
    for path in paths:
        assert spans(read(path)) == [("Ada King", "P"), ("Oslo", "L")]


def test_files_of_unequal_length_are_refused(file):
    file("seq.out", "B-P O\nO B-L\n")
    with pytest.raises(LettertagError, match=r"line 3: .*seq\.out has 0 tags"):
        list(read(file("seq.in", "Ada left\nto Oslo\nat noon\n")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (EXPORT.replace("\tBank\t", "\tBunk\t"), "line 12: 'Bunk' is not in"),
        (EXPORT + "2-3\t33-34\tx\n", "expected 8 columns"),
        (PUBTATOR + "9\t0\t4\tGout\tX\n", "line 9: this span is of 9"),
        (PUBTATOR + "8 0 4 Noth X\n", "line 9: expected"),
        ("a/DT cat/NN ran/VBD\r" * 9, "CR alone"),
        (BIOC[:-5], "not valid XML"),
        (BIOC.replace('"BioC.dtd"', '"BioC.dtd" [<!ENTITY a "b">]'), "entities"),
        (BIOC.replace("&amp;", "&other;"), "line 3: XML entities"),
        (BIOC.replace('"13"', '"x"'), "line 7: .* whole numbers"),
        ("<START:PER> Ada <END> left\n<START:PER> Bo left\n", "line 2: a span is not closed"),
        ("a/DT cat/NN\n" * 20 + "ran\n", "line 21: 'ran'"),
    ],
    ids=range(11),
)
def test_refusals(file, content, message):
    with pytest.raises(LettertagError, match=message):
        list(read(file("a.txt", content)))
