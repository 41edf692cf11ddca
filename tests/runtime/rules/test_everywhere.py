"""Rules on the command line, in the server and in spaCy, and saved with a model."""

import csv
import json
import shutil
import threading
import time

import httpx
import pyarrow.parquet
import pytest
import spacy

import lettertag
from lettertag.formats.parquet import writer
from lettertag.runtime import bulk
from lettertag.runtime.rules import patterns

TEXT = "Ada Lovelace (ada@example.com) paid $12 for Aspirin."
RULED = [("ada@example.com", "EMAIL", "detector"), ("$12", "PRICE", "pattern")]
RULED += [("Aspirin", "DRUG", "term")]
SLOW, TOO_MUCH = "SLOW=(x|xx)+$(?<=y)", "x" * 60
pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


@pytest.fixture
def rules(file):
    drugs = file("drugs.txt", "aspirin\r\n")
    return ["--pattern", r"PRICE=\$\d+", "--terms", f"DRUG={drugs}", "--detect", "email,phone"]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(patterns, "_SECONDS", 0.02)


def ruled(spans):
    return [(span["text"], span["label"], span["rule"]) for span in spans if span.get("rule")]


def test_only_a_rules_span_has_the_key_and_renaming_keeps_it(cli, rules):
    choices = "--keep", "PERSON,MEDICINE", "--rename", "DRUG=MEDICINE"
    person, drug = json.loads(cli("tag", "--text", TEXT, *rules, *choices)[1])["spans"]
    assert list(person) == ["start", "end", "text", "label", "score"]
    assert (drug["label"], drug["score"], drug["rule"]) == ("MEDICINE", 1, "term")


def test_workers_and_tables(cli, rules, file, tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "_GROUP_CHARS", 200)
    monkeypatch.setattr(writer, "_BATCH_ROWS", 7)
    path = file("in.csv", "id,text\n" + "1,We left Oslo.\n" * 10 + f"2,{TEXT}\n" * 10)
    assert cli("tag", path, *rules, "--threads", 2, "-o", tmp_path / "out.parquet")[0] == 0
    rows = pyarrow.parquet.read_table(tmp_path / "out.parquet")["spans"].to_pylist()
    assert list(map(ruled, rows)) == [[]] * 10 + [RULED] * 10
    long = cli("tag", path, *rules, "--long", "--to", "csv")[1]
    assert ruled(csv.DictReader(long.splitlines())) == RULED * 10


def test_a_frame_has_the_column_only_if_a_rule_found_something():
    tagger = lettertag.load(detect="email")
    assert "rule" not in lettertag.to_frame(tagger.tag("We left Oslo."))
    assert lettertag.to_frame(tagger.tag(TEXT))["rule"].tolist()[:2] == [None, "detector"]


def test_evaluate(cli, rules, file):
    gold = file("gold.conll", "Take O\naspirin B-DRUG\n. O\n")
    assert json.loads(cli("evaluate", gold, "-m", "en-ner", "--json", *rules)[1])["f1"] == 1
    assert "--pattern would do nothing" in cli("evaluate", gold, "--predicted", gold, *rules)[2]


@pytest.mark.parametrize("option", [("--pattern", r"(?<=#)\d+"), ("--terms", "drugs.txt")])
def test_a_forgotten_label_is_refused(cli, option):
    status, _, said = cli("tag", "--text", TEXT, *option)
    assert status == 2
    assert "needs a label" in said


@pytest.mark.parametrize(
    ("name", "start", "line"),
    [("a.txt", "", "{}"), ("a.jsonl", "", '{{"text": "{}"}}'), ("a.csv", "id,text\n", "7,{}")],
)
def test_a_slow_pattern_costs_its_item(cli, file, impatient, name, start, line):
    texts = ["We left Oslo.", TOO_MUCH, "We left Paris."]
    path = file(name, start + "".join(f"{line.format(text)}\n" for text in texts))
    status, printed, said = cli("tag", path, "--pattern", SLOW, "--documents", "line")
    records = list(map(json.loads, printed.splitlines()))
    assert status == 1
    assert [record["text"] for record in records] == texts
    assert [record["spans"] and len(record["spans"]) for record in records] == [1, None, 1]
    assert f"line {2 + bool(start)}: The pattern for SLOW" in records[1]["error"]
    assert records[1]["error"] in said


def test_a_pattern_that_is_slow_on_many_items_ends_the_job(cli, file, impatient, tmp_path):
    path = file("a.jsonl", "".join(f'{{"text": "{n} {TOO_MUCH}"}}\n' for n in range(500)))
    status, _, said = cli("tag", path, "--pattern", SLOW, "-o", tmp_path / "out.jsonl")
    assert status == 2
    assert "The pattern for SLOW" in said
    assert not (tmp_path / "out.jsonl").exists()


def test_time_that_other_threads_use_is_not_held_against_a_pattern(impatient, monkeypatch):
    def burn():
        while time.thread_time() < 0.05:
            pass

    def beside_a_busy_thread(match):
        (thread := threading.Thread(target=burn)).start()
        thread.join()
        return match.span()

    monkeypatch.setattr(patterns, "_stripped", beside_a_busy_thread)
    assert patterns.Pattern("X", "a").find("a a") == [(0, 1), (2, 3)]


def test_the_server_gives_rules_to_its_models_of_spans(serving, rules, cli):
    with serving(*rules, "--pattern", SLOW) as (address, _):
        assert ruled(httpx.post(f"{address}/tag", json={"text": TEXT}).json()["spans"]) == RULED
        assert ["DRUG" in m["labels"] for m in httpx.get(f"{address}/models").json()] == [1, 0]
        refused = httpx.post(f"{address}/tag", json={"text": TOO_MUCH}, timeout=60)
        assert (refused.status_code, "for SLOW" in refused.text) == (422, True)
        tasks = [{"data": {"text": text}} for text in (TOO_MUCH, TEXT)]
        slow, good = httpx.post(f"{address}/predict", json={"tasks": tasks}).json()["results"]
    assert (len(slow["result"]), len(good["result"])) == (0, 4)
    assert not good["model_version"].endswith(lettertag.load().checksum)
    assert "plain tag" in cli("serve", "-m", "en-pos", *rules)[2]


def test_a_saved_spacy_pipeline_needs_no_file_of_terms(file, tmp_path, impatient):
    drugs, nlp = file("drugs.txt", "aspirin"), spacy.blank("en")
    own = {"PRICE": r"\$\d+", "SLOW": [SLOW.partition("=")[2]]}
    config = {"patterns": own, "terms": {"DRUG": str(drugs)}, "detect": ["email"]}
    nlp.add_pipe("lettertag", config=config)
    nlp.to_disk(tmp_path / "saved")
    drugs.unlink()
    for pipeline in nlp, spacy.load(tmp_path / "saved"):
        doc, slow = pipeline.pipe([TEXT, TOO_MUCH])
        found = [(entity.text, entity.label_, entity._.lettertag_rule) for entity in doc.ents]
        assert found == [("Ada Lovelace", "PERSON", None), *RULED]
        assert "SLOW" in slow._.lettertag_error


def test_rules_are_saved_named_added_to_and_inherited(train_small, tmp_path, file, capsys):
    first, drugs = tmp_path / "first", file("drugs.txt", "aspirin\nibuprofen")
    train_small(first, terms={"DRUG": drugs}, detect="email", quiet=False)
    drugs.unlink()
    disclosure = "all 2 terms for DRUG, as text in rules.json"
    assert disclosure in capsys.readouterr().err
    price = {"PRICE": r"\$\d+"}
    child = train_small(tmp_path / "second", from_model=first, vectors=None, patterns=price)
    for tagger in child, lettertag.load(shutil.move(first, tmp_path / "moved"), patterns=price):
        assert ruled(span.to_dict() for span in tagger.tag(TEXT).spans) == RULED
        assert disclosure in (tagger.model.folder / "README.md").read_text()
    with pytest.raises(lettertag.LettertagError, match="plain tag"):
        train_small(tmp_path / "plain", [(["a", "b"], ["DET", "NOUN"])] * 20, detect="email")
