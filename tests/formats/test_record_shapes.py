"""The ways in which people spell the same spans in JSON and in Python."""

import contextlib
import json
from random import Random

import pytest

from lettertag import LettertagError, read

N_MUTANTS = 1000
TEXT = "Ada King sailed to Oslo ."
WORDS, TAGS = TEXT.split(), ["B-PER", "I-PER", "O", "O", "B-LOC", "O"]
SPANS = [("Ada King", "PER"), ("Oslo", "LOC")]
TRIPLES = [[0, 8, "PER"], [19, 23, "LOC"]]
PAIR = [TEXT, {"entities": TRIPLES}]
RECORD = {"text": TEXT, "entities": TRIPLES}
TAGGED = [{"text": word, "ner": tag} for word, tag in zip(WORDS, TAGS, strict=True)]


def each(spell):
    return [spell(start, end, label, TEXT[start:end]) for start, end, label in TRIPLES]


def spans(documents):
    return [(span.text, span.label) for document in documents for span in document.all_spans]


def said(corpus):
    return "\n".join(corpus.notes.lines(20))


@pytest.fixture
def dumped(file):
    return lambda value, **options: read(file("a.json", json.dumps(value, indent=1)), **options)


SPELLINGS = [
    each(lambda a, b, label, quote: [label, a, b]),
    each(lambda a, b, label, quote: [str(a), str(b), label]),
    each(lambda a, b, label, quote: [quote, a, b, label]),
    each(lambda a, b, label, quote: [a, b, label, quote]),
    each(lambda a, b, label, quote: [quote, label, a, b]),
    each(lambda a, b, label, quote: [[a, b], label]),
    each(lambda a, b, label, quote: [quote, label]),
    each(lambda a, b, label, quote: [label, quote]),
    each(lambda a, b, label, quote: {quote: label}),
    each(lambda a, b, label, quote: {"start": a, "end": b, "entity": label, "value": "King"}),
    each(lambda a, b, label, quote: {"begin": a, "end": b, "type": label, "name": "Q7"}),
    each(lambda a, b, label, quote: {"BeginOffset": a, "EndOffset": b, "Type": label}),
    each(lambda a, b, label, quote: {"offset": a, "length": b - a, "category": label}),
    each(lambda a, b, label, quote: {"start": a, "end": b, "label": quote, "type": label}),
    each(lambda a, b, label, quote: {"offsets": [[a, b]], "text": [quote], "type": label}),
    each(lambda a, b, label, quote: {"position": {"start": a, "end": b}, "tag": label}),
    each(
        lambda a, b, label, quote: {
            "start_idx": a,
            "end_idx": b - 1,
            "type": label,
            "entity": quote,
        }
    ),
    each(lambda a, b, label, quote: {"word": quote, "entity": label}),
    each(lambda a, b, label, quote: {"name": quote, "type": label, "start": None, "end": None}),
    [[0, 3, "B-PER"], [4, 8, "I-PER"], [9, 15, "O"], [19, 23, "B-LOC"]],
    each(lambda a, b, label, quote: {"type": label, "mentions": [quote]}),
    [{"Ada King": "PER", "Oslo": "LOC"}],
    {"PER": ["Ada King"], "LOC": ["Oslo"], "ORG": []},
    {"PER": "Ada King", "LOC": "Oslo", "ORG": None},
    {"Ada King": "PER", "Oslo": "LOC"},
    {"PER": [[0, 8]], "LOC": [[19, 23]]},
    {"PER": {"Ada King": [[0, 7]]}, "LOC": {"Oslo": [[19, 22]]}},
    {"start": [0, 19], "end": [8, 23], "label": ["PER", "LOC"]},
    {"entities": TRIPLES},
    json.dumps(TRIPLES),
]


@pytest.mark.parametrize("entities", SPELLINGS)
def test_spellings_of_spans(dumped, entities):
    assert spans(dumped([{"text": TEXT, "entities": entities}])) == SPANS


REGIONS = each(lambda a, b, label, quote: {"start": a, "end": b, "text": quote, "labels": [label]})
FILES = [
    [{"data": {"story": TEXT}, "annotations": [{"result": [{"value": r} for r in REGIONS]}]}],
    [{"id": 1, "annotation_id": 4, "story": TEXT, "who": REGIONS[:1], "where": REGIONS[1:]}],
    [
        {"text": TEXT, "answer": "accept", "_input_hash": 1, "_view_id": "ner", "spans": [t]}
        for t in TRIPLES
    ],
    [{"text": TEXT, "spans": TRIPLES[:1], "nested_spans": TRIPLES[1:], "unknown": [[9, 15]]}],
    [
        {
            "sents": [WORDS[:3], WORDS[3:]],
            "labels": [{"h": 0, "t": 1}],
            "vertexSet": [
                [{"pos": [0, 2], "sent_id": 0, "type": "PER"}],
                [{"pos": [1, 2], "sent_id": 1, "type": "LOC"}],
            ],
        }
    ],
    {"classes": ["PER", "LOC"], "annotations": [None, PAIR]},
    {"version": 1, "data": [RECORD]},
    {"rasa_nlu_data": {"synonyms": [], "common_examples": [RECORD]}},
    {"sentences": [RECORD]},
    {"a": RECORD, "b": {"text": "Rain.", "entities": []}},
    {"text": {"0": TEXT}, "entities": {"0": TRIPLES}},
    {"tokens": [WORDS], "ner_tags": [TAGS]},
    {"entities": each(lambda a, b, label, q: {"text": q, "label": label}), "review": TEXT},
    {TEXT: {"entities": TRIPLES}},
    [
        {
            "document": TEXT,
            "tokens": each(lambda a, b, x, q: {"text": q, "start": a, "end": b, "label": x}),
        }
    ],
    [{"tokens": WORDS, "tags": " ".join(TAGS)}],
    [None, PAIR],
    [[TEXT, TRIPLES]],
    [[WORDS, TAGS]],
    [list(zip(WORDS, TAGS, strict=True))],
    [TAGGED],
    [{"id": 0, "paragraphs": [{"raw": TEXT, "sentences": [{"tokens": TAGGED}]}]}],
    [{"tokens": WORDS, "pos": ["X"] * 6, "gold": TAGS}],
    [{"note": "Rain fell.", "found": []}, {"note": TEXT, "found": TRIPLES}],
    [
        {"tokenized_text": ["Rain"], "ner": []},
        {"tokenized_text": WORDS, "ner": [[0, 1, "PER"], [4, 4, "LOC"]]},
    ],
    [{"tokens": WORDS, "pos": ["X"] * 6, "entities": [[0, 2, "PER"], [4, 5, "LOC"]]}],
    [{"tokens": WORDS, "entities": [[0, 1, "PER"], [4, 4, "LOC"]]}],
    [{"tokens": WORDS, "entities": TRIPLES}],
    [{"text": TEXT, "tokens": WORDS, "spans": [[0, 2, "PER"], [4, 5, "LOC"]]}],
    [{"sentences": [WORDS[:3], WORDS[3:]], "ner": [[[0, 1, "PER"]], [[4, 4, "LOC"]]]}],
    [{"sentences": [WORDS[:3], WORDS[3:]], "ner": [[[0, 1, "PER"]], [[1, 1, "LOC"]]]}],
    each(lambda a, b, label, quote: {"text": TEXT, "start": a, "end": b, "label": label}),
    each(lambda a, b, label, quote: {"text": TEXT, "entity": quote, "label": label}),
]


@pytest.mark.parametrize("content", FILES)
def test_shapes_of_files(dumped, content):
    documents = list(dumped(content))
    assert spans(documents) == SPANS
    assert all(document.is_labelled for document in documents)


def test_a_tag_for_each_character(dumped):
    record = {"text": "去青砚镇", "labels": ["O", "B-LOC", "I-LOC", "I-LOC"]}
    assert spans(dumped([record])) == [("青 砚 镇", "LOC")]


def test_options_name_the_fields_of_any_other_shape(dumped, cli):
    found = each(lambda a, b, label, quote: {"a": a, "z": b, "what": label})
    corpus = dumped([{"title": "A voyage", "story": TEXT, "marks": found}])
    flags = "--text-column story --tag-column marks --span-fields start=a,end=z,label=what".split()
    status, out, _ = cli("convert", corpus.path, "--to", "jsonl", *flags)
    assert (status, [(s["text"], s["label"]) for s in json.loads(out)["spans"]]) == (0, SPANS)
    assert "--span-fields" in cli("check", corpus.path, *flags[:4])[2]


def test_one_of_several_splits_must_be_chosen(dumped):
    content = {"train": [RECORD], "test": [{"text": "Rain.", "entities": []}, RECORD]}
    with pytest.raises(LettertagError, match=r"train, test.*--part"):
        list(dumped(content))
    lines = json.dumps(content, indent=1).split("\n")
    last = max(n for n, line in enumerate(lines, 1) if line == "  {")
    assert [d.line for d in dumped(content, part="test")][1] == last
    with pytest.raises(LettertagError, match="--part"):
        list(dumped([RECORD], part="test"))


def test_nested_spans_of_words(dumped):
    record = {"tokenized_text": ["Bank", "of", "Oslo"], "ner": [[0, 2, "ORG"], [2, 2, "LOC"]]}
    assert spans(dumped([record])) == [("Bank of Oslo", "ORG"), ("Oslo", "LOC")]


def test_a_guess_at_the_ends_of_words_is_said(dumped):
    record = {"tokens": WORDS, "entities": [[0, 2, "PER"]]}
    assert spans(corpus := dumped([record])) == SPANS[:1]
    assert "--ends inclusive" in said(corpus)
    assert spans(dumped([record], ends="inclusive")) == [("Ada King sailed", "PER")]


@pytest.mark.parametrize(
    "other",
    [
        {"entities": ["Ada King"]},
        {"people": ["Ada King"]},
        {"label": "travel"},
        {"place": "Oslo"},
        {"marks": [{"begin": 0, "end": 3, "what": "PER"}]},
        {"replies": [{"text": "Bon voyage", "type": "wish"}]},
        {"annotation": None, "prediction": TRIPLES},
        {"entities": [], "more": TRIPLES},
        {"first": TRIPLES, "second": TRIPLES},
        {"tags": "B-PER O"},
    ],
)
def test_labels_that_are_not_read_are_named(dumped, other):
    assert not spans(corpus := dumped([{"text": TEXT} | other]))
    assert f"--tag-column {list(other)[-1]} has" in said(corpus)


@pytest.mark.parametrize(
    ("text", "quoted", "found", "unknown", "note"),
    [
        ("Ada met Adam and Ada", [["Ada", "P"]], [(0, "P"), (17, "P")], [], "repeats"),
        ("New York, York", [["York", "A"], ["New York", "B"]], [(0, "B"), (10, "A")], [], ""),
        ("Bank of Oslo", [["Bank of Oslo", "A"], ["Oslo", "B"]], [(0, "A"), (8, "B")], [], ""),
        (
            "a person, Ada",
            [["Ada", "person"], ["Eve", "person"]],
            [(10, "person")],
            [(0, 10)],
            "Eve",
        ),
        ("us and the US", [["US", "A"]], [(11, "A")], [], ""),
        ("to ADA\nKING", [["Ada King", "P"]], [(3, "P")], [], "letter case"),
        (
            "O\u2019Neill, Rene\u0301",
            [["O'Neill", "P"], ["René", "P"]],
            [(0, "P"), (9, "P")],
            [],
            "spelling",
        ),
        ("Ford left Ford", [["Ford", "P"], ["Ford", "X"]], [(0, "P"), (10, "X")], [], "order"),
        ("Ford left Ford", {"P": ["Ford"], "X": ["Ford"]}, [], [(0, 4), (10, 14)], "no certain"),
        ("Ada met Adam", [["Ada", "P"], ["Eve", "P"]], [(0, "P")], [(3, 12)], "'Eve' is not in"),
        ("他去了青砚镇。", [["青砚镇", "L"]], [(3, "L")], [], ""),
    ],
)
def test_quoted_spans(dumped, text, quoted, found, unknown, note):
    (document,) = corpus = dumped([{"text": text, "entities": quoted}])
    assert [(span.start, span.label) for span in document.all_spans] == found
    assert document.unknown == unknown
    assert note in said(corpus) if note else not said(corpus)


def test_a_bad_span_is_listed_and_not_learned_as_outside(file):
    rows = [RECORD, {"text": "Wind from the west", "entities": [[14, 20, "LOC"]]}, RECORD]
    documents = list(corpus := read(file("a.jsonl", "\n".join(map(json.dumps, rows)))))
    assert documents[1].sentences[0].tags == ["O", "O", "O", "?"]
    assert "line 2: the offsets (14, 20)" in said(corpus)


@pytest.mark.parametrize(
    ("entities", "n_good", "remedy"),
    [
        ([[0, 80, "PER"]] * 3, 5, "--offsets"),
        (each(lambda a, b, x, q: {"start": 1, "end": 5, "label": x, "text": q}), 0, "quotes"),
        (each(lambda a, b, x, q: [a + 1, b + 1, x]) * 2, 0, "starts inside a word"),
        (each(lambda a, b, x, q: [a, b - 1, x]), 0, "--ends inclusive"),
        ([["Eve", "PER"]], 0, "not in the text"),
    ],
)
def test_many_bad_spans_refuse_the_file(dumped, entities, n_good, remedy):
    with pytest.raises(LettertagError, match=remedy):
        list(dumped([{"text": TEXT, "entities": entities}, *[RECORD] * n_good]))


def test_one_stray_span_does_not_move_every_end(dumped):
    stray = {"start": 18, "end": 22, "label": "LOC", "text": "Oslo"}
    assert spans(corpus := dumped([{"text": TEXT, "spans": [*REGIONS, stray]}])) == SPANS
    assert "point at ' Osl'" in said(corpus)


def test_wrong_offsets_can_give_way_to_their_quotes(dumped):
    wrong = each(lambda a, b, label, quote: {"start": 1, "end": 5, "label": label, "text": quote})
    assert spans(dumped([{"text": TEXT, "spans": wrong}], offsets="quotes")) == SPANS


@pytest.mark.parametrize(
    ("text", "triples", "found"),
    [
        (TEXT, [[0, 7, "PER"], [19, 22, "LOC"]], SPANS),
        ("去青砚镇。", [[1, 3, "L"]], [("青砚镇", "L")]),
    ],
)
def test_inclusive_ends_lose_no_letter(dumped, text, triples, found):
    assert spans(corpus := dumped([{"text": text, "entities": triples}] * 10)) == found * 10
    assert "--ends exclusive" in said(corpus)


@pytest.mark.parametrize(
    ("before", "name", "after"),
    [("나는 ", "서울", "에 갔다"), ("Det är ", "Lund", "s hamn"), ("אני גר ב", "חיפה", " היום")],
)
def test_spans_that_leave_out_an_affix_are_read_as_they_are(dumped, before, name, after):
    label = [[len(before), len(before + name), "LOC"]]
    corpus = dumped([{"text": before + name + after, "label": label}] * 20)
    assert (spans(corpus), said(corpus)) == ([(name, "LOC")] * 20, "")


def test_a_transformers_own_tokens_and_pieces(dumped):
    record = {"tokens": ["[CLS]", "Os", "##lo", "is", "far"], "labels": [-100, 1, -100, -100, 0]}
    (document,) = dumped([record], labels=["O", "B-LOC"])
    (sentence,) = document.sentences
    assert (sentence.words, sentence.tags) == (["Oslo", "is", "far"], ["B-LOC", "?", "O"])


EXAMPLE = f"({TEXT!r}, {{'entities': [(0, 8, 'PER'), (19, 23, 'LOC')]}})"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"[{EXAMPLE}]"),
        ("a.json", f"[{EXAMPLE}]".replace("'", '"')),
        ("a.json", f"[{json.dumps(RECORD)},\n]"),
        ("a.txt", f"{EXAMPLE},\n('Rain.', {{'entities': []}}),\n"),
        ("a.jsonl", f"{RECORD!r}\n"),
        ("a", f"# By Bo\nTRAIN_DATA: list = [\n  {EXAMPLE},  # checked\n]\n"),
        ("a.py", f"import os\nos._exit(1)\nDATA = []\nDATA.append({EXAMPLE})\n"),
        ("a.py", f"L = 'LOC'\ndef main():\n    data = [{EXAMPLE.replace(repr('LOC'), 'L')}]\n"),
        ("a.txt", repr([list(zip(WORDS, TAGS, strict=True))])),
    ],
)
def test_python_is_parsed_and_never_run(file, name, content):
    assert spans(read(file(name, content))) == SPANS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"A = [\n{EXAMPLE},\n(open('x').read(), {{'entities': []}})]", "line 3: .*never run"),
        (f"A = [\n(f(), {{'entities': []}}),\n{EXAMPLE}]", "line 2: .*never run"),
        (f"TRAIN = [{EXAMPLE}]\nTEST = [{EXAMPLE}]", "TRAIN, TEST.*--part"),
        (f"A = [{EXAMPLE}]\nprint 'done'", "line 2: .*Python 3"),
        (f"A = [{EXAMPLE}]\n" + "#" * 10_000_000, "limit"),
    ],
    ids=range(5),
)
def test_python_that_cannot_be_read(file, content, message):
    with pytest.raises(LettertagError, match=message):
        list(read(file("a.py", content)))


def mutated(value, random):
    """With one part replaced by something of another kind."""
    if isinstance(value, list | dict) and value and random.random() < 0.85:
        copy = value.copy()
        key = random.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
        copy[key] = mutated(copy[key], random)
        return copy
    odd = [None, True, -1, 3, 1.5, float("nan"), "", "O", "[", [], [[]], [None], {}, {"a": []}]
    return random.choice([*odd, [value], {"text": value}, TRIPLES, TAGGED, WORDS])


def test_any_json_gives_documents_or_our_error(dumped):
    random = Random(0)
    for _ in range(N_MUTANTS):
        content = random.choice(
            [[{"text": TEXT, "entities": random.choice(SPELLINGS)}], random.choice(FILES)]
        )
        content = mutated(mutated(json.loads(json.dumps(content)), random), random)
        with contextlib.suppress(LettertagError):
            for document in dumped(content, ignore_labels=random.random() < 0.2):
                assert all(document.text[s.start : s.end] == s.text for s in document.all_spans)
                assert all(len(s.tags) in (0, len(s.words)) for s in document.sentences)
