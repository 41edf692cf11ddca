import csv
import json
import re
import statistics

import numpy as np
import pytest

import lettertag

SMALL = ["--set", "epochs=2", "--set", "hidden_width=8", "--set", "projection_width=8"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train missing.conll --output m", "no file missing.conll"),
        ("train {example} --output m --set nope=1", "Unknown key"),
        ("train {example} --output m --vectors nope", "no vectors at nope"),
        ("train {example} --output m --device nope", "not available"),
        ("compare {example} --test {example} --recipe fast -o c --jobs 1 --device nope", "'nope'"),
        ("train prose.txt --output m", "no labelled words"),
        ("tag --text x --model nope", "no model folder"),
        ("tag --text x --model {model} --to nope", "Unknown format"),
        ("tag --text x --model {model} --nope", "No such option"),
        ("evaluate {example}", "either --model"),
        ("evaluate {example} --predicted {example} --min-score 0.5", "goes with --model"),
        ("evaluate {example} --model {model} --predicted-column 2", "goes with --predicted"),
        ("convert {example} --to doccano --scheme BIOES", "would do nothing"),
        ("evaluate prose.txt --model {model}", "no labels"),
        ("convert {example} --to brat", "--output"),
        ("check {example} --encoding nope", "Unknown encoding"),
        ("inspect {model} Oslo --among training", "--training"),
        ("evaluate {example} --predicted {example} --training {example}", "goes with --model"),
        ("inspect {model} Oslo --gate gate.png", "no attention gate"),
    ],
)
def test_refusals_have_status_2(cli, model, example, file, monkeypatch, arguments, message):
    monkeypatch.chdir(folder := file("prose.txt", "Just some text.").parent)
    status, out, err = cli(
        *(part.format(model=model, example=example) for part in arguments.split())
    )
    assert (status, out) == (2, "")
    assert message in err
    assert [path.name for path in folder.iterdir()] == ["prose.txt"]


def test_train_shows_progress_on_standard_error(cli, example, file, tmp_path):
    vectors = file("v.txt", "to 1 2\nfrom 2 1\n")
    status, out, err = cli("train", example, "-o", tmp_path / "m", "--vectors", vectors, *SMALL)
    assert (status, out) == (0, "")
    assert all(part in err for part in ("Epoch 1/2", "dev F1", "left", "coverage", "held out"))


def test_evaluate_agrees_with_the_library(cli, model, example):
    gold = lettertag.read(example)
    scores = lettertag.evaluate(gold, lettertag.load(model).tag_many(gold))
    report = json.loads(
        cli("evaluate", example, "--model", model, "--training", example, "--json")[1]
    )
    names = ["precision", "recall", "f1", "accuracy"]
    assert [report[name] for name in names] == [getattr(scores, name) for name in names]
    assert sum(group["support"] for group in report["vocabulary"].values()) == scores.total.gold
    text = cli("evaluate", example, "--model", model, "--strict")[1]
    assert all(part in text for part in ("strict BIO", "support", "95% bootstrap interval"))


def test_renaming_applies_to_the_models_labels_too(cli, model, example):
    options = ["--rename", "PER=PERSON", "--keep", "PERSON", "--json"]
    report = json.loads(cli("evaluate", example, "--model", model, *options)[1])
    assert list(report["per_label"]) == ["PERSON"]
    assert report["f1"] > 0.8


def test_the_page_shows_errors_as_text(cli, file, tmp_path):
    gold = file("gold.conll", "<script>alert(1)</script>\tB-<img>\nran\tO\n")
    predicted = file("predicted.conll", "<script>alert(1)</script>\tO\nran\tO\n")
    cli("evaluate", gold, "--predicted", predicted, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    marked = "<mark>&lt;script&gt;alert(1)&lt;/script&gt; <small>&lt;img&gt;</small></mark> ran"
    assert marked in re.sub(' style="[^"]*"', "", page)
    assert not any(part in page for part in ("<script", "<img", "src=", "href="))


def test_convert_changes_the_scheme_and_keeps_other_columns(cli, file):
    path = file("a.conll", "# sent_id = 1\nAda NNP I-PER\nKing NNP I-PER\nOslo NNP I-LOC\n")
    _, out, err = cli("convert", path, "--to", "conll", "--scheme", "bioes")
    assert (out, err) == ("# sent_id = 1\nAda NNP B-PER\nKing NNP E-PER\nOslo NNP S-LOC\n\n", "")
    assert "other columns" in cli("convert", path, "--to", "doccano")[2]


def test_check_finds_each_kind_of_problem_with_its_line(cli, file):
    train = file("train.conll", "Oslo B-LOC\n\nin O\nOslo B-ORG\n\nto O\nKiel I-LOC\n\nBo B-Loc\n")
    test = file("test.conll", "Rome B-LOC\n\nin O\nOslo B-LOC\n")
    export = file("a.jsonl", '{"text": "antiKelvra", "label": [[4, 10, "ORG"]]}')
    first, second, third = json.loads(cli("check", train, test, export, "--json")[1])
    assert (first["format"], first["scheme"]) == ("conll", "BIO")
    assert first["labels"] == {"LOC": 2, "ORG": 1, "Loc": 1}
    lines = {
        kind.split()[0]: problem["places"][0].split(", line ")[1].split(":")[0]
        for findings in (first, second, third)
        for kind, problem in findings["problems"].items()
    }
    assert lines == {"illegal": "7", "phrases": "4", "labels": "9", "sentences": "3", "spans": "1"}


def test_neighbours_are_those_with_the_highest_cosine(cli, model, file):
    words = ["Oslo", "Osla", "the", "wrote", "London", "1234"]
    listed = file("words.txt", "\n".join(words))
    found = json.loads(cli("inspect", model, "Oslo", "--among", listed, "--count", 3, "--json")[1])
    query, *others = lettertag.load(model).model.word_features(words, "characters")
    cosines = [query @ other / np.linalg.norm(other) for other in others]
    assert [word for word, _ in found["Oslo"]] == [
        words[1 + n] for n in np.argsort(cosines)[:-4:-1]
    ]


def test_the_heat_map_shows_the_weight_on_characters(cli, train_small, tmp_path):
    tagger = train_small(tmp_path / "m", settings={"combiner": "attention"})
    _, out, _ = cli("inspect", tmp_path / "m", "$\\x$", "--gate", tmp_path / "g.png", "--json")
    gate = tagger.model.word_features(["$\\x$"], "gate")[0]
    assert json.loads(out)["$\\x$"] == pytest.approx(1 - gate)
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")


def test_compare_reuses_finished_runs_unless_something_changed(cli, example, tmp_path):
    def compare(*more):
        recipes = ["--recipe", "fast encoder=none", "--recipe", "fast encoder=char-cnn"]
        options = ["--test", example, "-o", tmp_path, "--seeds", 2, *SMALL, *more]
        status, _, err = cli("compare", example, *recipes, *options)
        assert status == 0, err
        return err

    assert compare("--jobs", 2).count("Finished") == 4
    runs = sorted(tmp_path.glob("fast_encoder=char-cnn/seed-?"))
    gold = list(lettertag.read(example))
    scores = [
        100 * lettertag.evaluate(gold, lettertag.read(r / "predictions.jsonl")).f1 for r in runs
    ]
    with (tmp_path / "comparison.csv").open(newline="") as table:
        _, row = csv.DictReader(table)
    assert float(row["mean F1"]) == pytest.approx(statistics.mean(scores), abs=0.006)
    assert float(row["sd"]) == pytest.approx(statistics.stdev(scores), abs=0.006)
    assert r"\begin{tabular}" in (tmp_path / "comparison.tex").read_text()
    (runs[0] / "result.json").unlink()
    assert compare("--jobs", 1).count("Finished") == 1
    changed = compare("--jobs", 1, "--set", "epochs=1")
    assert changed.count("Changed: epochs") == changed.count("Finished") == 4
