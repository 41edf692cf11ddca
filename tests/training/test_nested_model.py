"""A model of nested spans, from its training data to all that shows its answers."""

import itertools
import json
import pickle
import random

import numpy as np
import pytest

import lettertag
from lettertag import Document, LettertagError, Span
from lettertag.runtime import bulk
from lettertag.runtime.config import Nesting
from lettertag.text import schemes
from lettertag.training.data.examples import NO_TARGET, TARGET, Examples
from lettertag.training.data.nesting import choose_nesting, layers_of, with_open_insides
from lettertag.training.finetune import rehearsal
from lettertag.training.recipe import resolve

TEXT = "Ada left the Bank of Oslo today"
SPANS = [("Ada", "PER"), ("Bank of Oslo", "ORG"), ("Oslo", "LOC")]


def labelled(spans):
    return [(span.text, span.label) for span in spans]


def document(text, *named, **options):
    spans = [Span(at := text.index(part), at + len(part), part, label) for part, label in named]
    return Document(text, spans=spans, **options)


def corpus(size, *, nested=True, file=None):
    """LOC is only ever nested."""
    rng = random.Random(0)
    for _ in range(size):
        name, city = rng.choice(["Ada", "Bo", "Eva"]), rng.choice(["Oslo", "Kiel", "Bergen"])
        firm = f"{rng.choice(['Bank', 'Port'])} of {city}" if rng.random() < 0.7 else "Red Cross"
        text = f"{name} {rng.choice(['left', 'saw'])} the {firm} {rng.choice(['today', 'again'])}"
        inner = [(city, "LOC")] * (nested and city in firm)
        yield document(text, (name, "PER"), (firm, "ORG"), *inner, file=file)


@pytest.fixture(scope="module")
def tagger(train_small, tmp_path_factory):
    settings = {"epochs": 8, "learning_rate": 0.03}
    return train_small(tmp_path_factory.mktemp("nested") / "m", list(corpus(150)), settings)


def test_one_model_gives_all_the_layers(tagger):
    for options in {}, {"int8": False}, {"jit": False}:
        tagged = lettertag.load(tagger.model.folder, **options).tag(TEXT)
        assert (labelled(tagged.all_spans), labelled(tagged.spans)) == (SPANS, SPANS[:2])
    assert tagger.labels == ["LOC", "ORG", "PER"]
    assert tagger.config.nesting.calibration not in ((1, 0), tagger.config.calibration)
    assert pickle.loads(pickle.dumps(tagged)) == tagged
    assert labelled(lettertag.to_frame(tagged).itertuples()) == SPANS
    assert "Bank of <mark" in tagged._repr_html_()


def test_a_flat_model_has_nothing_of_layers(train_small, tmp_path):
    flat = train_small(tmp_path / "m", list(corpus(20)), {"layers": 1})
    assert "nesting" not in json.loads(flat.model.files["config.json"])
    assert len(flat.model.parts.weights["context_encoder.output.0.bias"]) == 1 + 2 * 4
    assert "nested_spans" not in flat.tag(TEXT).to_dict()


def test_the_processes_of_the_command_give_them(tagger, cli, file, monkeypatch):
    monkeypatch.setattr(bulk, "_GROUP_CHARS", 100)
    texts = file("a.jsonl", f"{json.dumps({'text': TEXT})}\n" * 9)
    _, lines, _ = cli("tag", texts, "--model", tagger.model.folder, "--threads", 2)
    assert list(map(json.loads, lines.splitlines())) == [tagger.tag(TEXT).to_dict()] * 9


@pytest.mark.parametrize(
    ("name", "content", "to"),
    [
        ("a.conll", "".join(f"{word}\tO\n" for word in TEXT.split()), "b.conll"),
        ("a.conll", "".join(f"{word}\n" for word in TEXT.split()), "b.conll"),
        ("a.iob2", "".join(f"{n}\t{w}\tO\n" for n, w in enumerate(TEXT.split(), 1)), "b.iob2"),
        ("a.csv", "word,tag\n" + "".join(f"{word},O\n" for word in TEXT.split()), "b.csv"),
        ("a.csv", f"id,text\n1,Eva saw the Red Cross today\n2,{TEXT}\n", "b.csv"),
        ("a.jsonl", json.dumps({"tokens": TEXT.split()}), "b.parquet"),
        ("a.jsonl", json.dumps({"tokens": TEXT.split()}), "b.csv"),
        *(("a.txt", TEXT, f"b.{to}") for to in "jsonl conll conllu tsv parquet spacy".split()),
    ],
)
def test_tagged_files_hold_them(tagger, cli, file, name, content, to):
    output = (given := file(name, content)).with_name(to)
    status, _, said = cli("tag", given, "--model", tagger.model.folder, "-o", output)
    assert (status, "left out" in said) == (0, False)
    assert labelled(list(lettertag.read(output))[-1].all_spans) == SPANS


def test_spacy_has_them_in_its_span_group(tagger):
    import spacy

    import lettertag.integrations.spacy_component  # noqa: F401

    nlp = spacy.blank("en")
    nlp.add_pipe("lettertag", config={"model": str(tagger.model.folder)})
    doc = nlp(TEXT)
    assert [(span.text, span.label_) for span in doc.spans["lettertag"]] == SPANS
    assert [(span.text, span.label_) for span in doc.ents] == SPANS[:2]
    scores = [span.score for span in tagger.tag(TEXT).all_spans]
    assert [span._.lettertag_score for span in doc.spans["lettertag"]] == scores


def test_the_server_and_its_page_give_them(tagger, serving, tab):
    with serving("--model", tagger.model.folder) as (address, _):
        answer = tab.request.post(f"{address}/tag", data={"text": TEXT}).json()
        assert answer == tagger.tag(TEXT).to_dict()
        tab.goto(address)
        tab.fill("#text", TEXT)
        tab.get_by_text("Up to date: 3 of 3 spans").wait_for()
        assert tab.locator("#result mark mark > span").all_inner_texts() == ["Oslo"]
        tab.locator("#filters label", has_text="ORG").click()
        with tab.expect_download() as download:
            tab.click("#download")
        saved = json.loads(download.value.path().read_bytes())
    assert saved == {"text": TEXT, "spans": [answer["spans"][0], *answer["nested_spans"]]}


def test_going_on_with_flat_data_keeps_the_inner_layer(tagger, tmp_path):
    options = {"from_model": tagger.model.folder, "threads": 1, "quiet": True}
    data = [*corpus(60, nested=False), document("Ada saw Oslo", ("Ada", "PER"), ("Oslo", "LOC"))]
    settings = {"epochs": 3, "learning_rate": 0.01}
    later = lettertag.train(data, output=tmp_path / "m", settings=settings, **options)
    assert labelled(later.tag(TEXT).all_spans) == SPANS
    assert later.model.training["dev"]["precision"] == 1
    assert later.config.nesting == tagger.config.nesting


def test_a_new_nested_label_leaves_the_old_ones_their_inner_layer(tagger, tmp_path, monkeypatch):
    monkeypatch.setattr(rehearsal, "_REHEARSED_WORDS", 2000)
    data = [
        document(f"{d.text} at noon", ("at noon", "TIME"), ("noon", "TIME")) for d in corpus(60)
    ]
    options = {"from_model": tagger.model.folder, "threads": 1, "quiet": True}
    later = lettertag.train(
        data,
        output=tmp_path / "m",
        settings={"learning_rate": 0.03, "batch_size": 100, "epochs": 12},
        **options,
    )
    found = labelled(later.tag(f"{TEXT} at noon").all_spans)
    assert {*found} >= {*SPANS, ("at noon", "TIME"), ("noon", "TIME")}


def test_a_flat_model_goes_on_to_learn_the_inner_layer(train_small, tmp_path):
    flat = train_small(tmp_path / "flat", list(corpus(60, nested=False)))
    options = {"from_model": flat.model.folder, "threads": 1, "quiet": True}
    settings = {"epochs": 8, "learning_rate": 0.03}
    later = lettertag.train(list(corpus(150)), output=tmp_path / "m", settings=settings, **options)
    assert labelled(later.tag(TEXT).all_spans) == SPANS


def test_a_student_learns_the_inner_layer_that_its_teacher_lacks(encoder, tmp_path):
    settings = {"epochs": 8, "learning_rate": 0.03, "hidden_width": 16, "projection_width": 16}
    options = {"teacher": encoder, "teacher_epochs": 1, "recipe": "fast", "vectors": "none"}
    distilled = lettertag.distill(
        list(corpus(150)), output=tmp_path / "m", settings=settings, threads=1, **options
    )
    assert labelled(distilled.tagger.tag(TEXT).all_spans) == SPANS


def test_a_layer_has_its_own_spans_and_those_above_that_hold_none():
    chunks = [(0, 1, "A"), (2, 8, "A"), (2, 4, "B"), (3, 4, "C"), (6, 7, "C"), (6, 7, "B")]
    assert layers_of(chunks, Nesting(4, [("B", "C")])) == [
        [(0, 1, "A"), (2, 8, "A")],
        [(0, 1, "A"), (2, 4, "B"), (6, 7, "B")],
        *[[(0, 1, "A"), (3, 4, "C"), (6, 7, "C")]] * 2,
    ]


def test_the_data_decides_the_layers(caplog):
    recipe, plain = resolve("fast"), document("a b", ("a", "X"))
    deep = document("a b c", ("a b c", "X"), ("a b", "X"), ("a", "Y"))
    crossing = document("a b c", ("a b", "X"), ("b c", "Y"))
    assert choose_nesting([plain, crossing], recipe, None) is None
    assert choose_nesting([plain, deep], recipe, None) == Nesting(3)
    assert not caplog.text
    assert choose_nesting([plain] * 300 + [deep], recipe, None) == Nesting(2)
    assert "--set layers=3" in caplog.text
    assert choose_nesting([deep], resolve("rei-word"), None) is None
    assert "this recipe has one layer" in caplog.text
    with pytest.raises(LettertagError, match="scheme=bioes"):
        choose_nesting([deep], resolve("rei-word", {"layers": 2}), None)
    both = [document("a", *(("a", label) for label in order)) for order in ("YX", "YX", "XY")]
    assert choose_nesting(both, recipe, None) == Nesting(2, [("Y", "X")])


def test_a_swapped_mention_brings_its_nested_spans():
    recipe = resolve("fast", {"swap_rate": 0.9}).sized_for(2000)
    examples = Examples(list(corpus(40)), recipe, nesting=Nesting(2))
    for sentence in itertools.chain(*examples.batches(np.random.default_rng(0))):
        inner = schemes.decode([examples.states[state] for state in sentence[:, TARGET + 1]])
        last = examples.words[sentence[inner[1][1] - 1, 0]]
        assert [label for *_, label in inner] == ["PER", "ORG" if last == "Cross" else "LOC"]


def test_a_flat_file_says_nothing_of_the_inner_layers():
    files = {"nested": corpus(40, file="a"), "flat": corpus(40, nested=False, file="b")}
    small = corpus(2, nested=False, file="c")  # It may lack nested spans by chance.
    bare = document("nobody left", file="b")
    documents = with_open_insides([*files["nested"], *files["flat"], bare, *small])
    examples = Examples(documents, resolve("fast"), nesting=Nesting(2))
    are_skipped = [NO_TARGET in sentence[:, TARGET + 1] for sentence in examples.sentences]
    assert are_skipped == [False] * 40 + [True] * 41 + [False] * 2


def test_where_spans_were_missed_a_span_may_hold_one():
    given = [document("the Red Cross left", ("Red Cross", "ORG")), *corpus(3)]
    for is_partial, wanted in (False, {"B-ORG"}), (True, {"B-ORG", "O", "S-LOC"}):
        examples = Examples(given, resolve("fast"), nesting=Nesting(2), is_partial=is_partial)
        aim = examples.targets.for_crf(examples.sentences[0][1, TARGET:])
        rows = np.isfinite(aim.scores) if is_partial else np.eye(len(examples.states))[aim]
        outer, inner = ({*itertools.compress(examples.states, row)} for row in rows)
        assert (outer, inner & {"B-ORG", "O", "S-LOC"}) == ({"B-ORG"}, wanted)
