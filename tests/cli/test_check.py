"""What `check` refuses, and what it points out."""

import json

import pytest


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def check(cli, file):
    def run(*contents):
        paths = [file(f"{number}.txt", content) for number, content in enumerate(contents)]
        status, out, _ = cli("check", *paths, "--json")
        assert status == 0
        return json.loads(out)[-1]

    return run


def places(findings, kind):
    found = (problem for name, problem in findings["problems"].items() if kind in name)
    return "\n".join(place for problem in found for place in problem["places"])


@pytest.mark.parametrize("flags", [[], ["--json"]])
@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        ("Ada left Oslo.\n", "--format"),
        ("Ada O\nleft O\n", "every word is tagged O"),
        ("Ada\nleft\nus\n.\n\nBo\ncame\n.\n", "only words"),
        ("Ada\t_\nleft\t_\n.\t_\n", "every word is tagged _"),
        (jsonl({"text": "Ada left", "marked": "Ada"}), "marked"),
        (jsonl({"text": "Ada left", "spans": []}), "no text has a span"),
    ],
)
def test_a_file_with_no_labels_does_not_pass(cli, file, example, content, remedy, flags):
    status, out, err = cli("check", example, file("bare.txt", content), *flags)
    assert status == 2
    assert "bare.txt" in err
    assert remedy in err
    assert "No problems found" not in out.partition("bare.txt")[2]
    if flags:
        assert [bool(findings["error"]) for findings in json.loads(out)] == [False, True]


@pytest.mark.parametrize(
    ("pair", "is_slip"),
    [
        *((pair, True) for pair in ("PER PERSON", "PERSON PERSN", "LOC LCO", "DRUG Drug")),
        *((pair, True) for pair in ("ORGANIZATION ORGANISATION", "job_title JobTitle")),
        *((pair, False) for pair in ("CARDINAL ORDINAL", "LOC LOCderiv", "DNA RNA", "DATE RATE")),
        *((pair, False) for pair in ("Organ Organism", "ARG0 ARG1", "MALE FEMALE", "NP PP")),
    ],
)
def test_misspelt_labels(check, pair, is_slip):
    usual, rare = pair.split()
    assert bool(places(check(f"a B-{usual}\n\n" * 3 + f"b B-{rare}\nc O\n"), "spelling")) == is_slip


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("1\tOslo\tB-ORG\tB-LOC\n2\tBank\tI-ORG\tO\n", "--tag-column 4 has LOC"),
        ("word,tag,inner\nOslo,B-ORG,B-LOC\nBank,I-ORG,O\n", "--tag-column inner has LOC"),
        (
            jsonl({"tokens": ["Oslo"], "ner_tags": ["B-ORG"], "fine": ["B-CITY"]}),
            "--tag-column fine has",
        ),
    ],
)
def test_a_second_column_of_spans(check, content, advice):
    assert advice in places(check(content), "not read")


def test_a_label_that_training_lacks(check):
    findings = check("Ada B-PER\nleft O\n", "Bo B-PER\n\nin O\nOslo B-LOC\n")
    assert places(findings, "first file lacks").endswith("line 4: 'LOC' (1)")


def test_empty_records_and_nested_spans(check):
    full = {"text": "Oslo Bank", "spans": [[0, 9, "ORG"], [0, 4, "LOC"]]}
    findings = check(jsonl(full, *[{"text": "Bo left", "spans": []}] * 9))
    assert "9 of 10" in places(findings, "mostly empty")
    assert (findings["labels"], findings["n_nested_spans"]) == ({"ORG": 1, "LOC": 1}, 1)
    assert not check(jsonl(full, full, {"text": "Bo left", "spans": []}))["problems"]


def test_unknown_words(check):
    findings = check("I O\ntook ?\nthe ?\naspirin B-DRUG\n")
    assert (findings["scheme"], findings["n_unknown_words"]) == ("BIO", 2)
    assert "line 2" in places(findings, "unknown")


def test_a_models_labels(check):
    findings = check("# tag_column = 3 (predicted)\nAda O B-PER\nleft O O\n")
    assert findings["is_model_labelled"]
    assert places(findings, "model-labelled")
