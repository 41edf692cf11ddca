import json
import shutil

import pytest
import spacy
from spacy.cli.package import package
from spacy.tokens import Doc
from spacy.training import Example

import lettertag
from lettertag.limits import MAX_DOCUMENT_CHARS

TEXT = "Barack  Obama flew to Paris.\n\nHe met Zorp on Monday."
RULES = [{"label": "SHOP", "pattern": "Paris", "id": "p"}, {"label": "ACT", "pattern": "flew"}]


def entities(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def test_entities_and_scores_are_the_librarys():
    nlp, texts = spacy.blank("en"), [TEXT, "", " ", "London calls."]
    nlp.add_pipe("lettertag")
    for doc, expected in zip(
        nlp.pipe(texts, batch_size=3), lettertag.load().tag_many(texts), strict=True
    ):
        found = [(e.start_char, e.end_char, e.label_, e._.lettertag_score) for e in doc.ents]
        assert found == [(s.start, s.end, s.label, s.score) for s in expected.spans]
        assert doc.spans["lettertag"].attrs["scores"] == [s.score for s in expected.spans]


def test_it_uses_the_docs_own_tokens_and_sets_tags():
    nlp, words = spacy.blank("en"), ["New York", "is", "n't", "small"]
    nlp.add_pipe("lettertag", config={"model": "en-pos"})
    doc = nlp(Doc(nlp.vocab, words, tags=["", "mine", "", ""]))
    (tags,) = lettertag.load("en-pos").tag_words([words])
    assert [token.pos_ for token in doc] == tags
    assert [token.tag_ for token in doc] == [tags[0], "mine", *tags[2:]]


@pytest.mark.parametrize(
    ("order", "overwrite", "expected"),
    [
        (["entity_ruler", "lettertag"], False, [("flew", "ACT"), ("Paris", "SHOP")]),
        (["entity_ruler", "lettertag"], True, [("Paris", "GPE")]),
        (["lettertag", "entity_ruler"], False, [("flew", "ACT"), ("Paris", "GPE")]),
    ],
)
def test_beside_an_entity_ruler(order, overwrite, expected):
    nlp = spacy.blank("en")
    for name in order:
        nlp.add_pipe(name, config={"overwrite": overwrite} if name == "lettertag" else {})
    nlp.get_pipe("entity_ruler").add_patterns(RULES)
    doc = nlp("Barack Obama flew to Paris.")
    assert entities(doc) == [("Barack Obama", "PERSON"), *expected]
    assert doc.ents[-1].id_ == "p" * (expected[-1][1] == "SHOP")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_saved_pipeline_holds_its_model_and_runs_in_two_processes(model, tmp_path):
    nlp, texts = spacy.blank("en"), ["Maria Lindqvist wrote from Oslo."] * 4
    nlp.add_pipe("lettertag", config={"model": str(shutil.copytree(model, tmp_path / "model"))})
    expected = [(e.text, e._.lettertag_score) for e in nlp(texts[0]).ents]
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "model")
    loaded = spacy.load(tmp_path / "pipeline")
    loaded.to_disk(tmp_path / "pipeline")
    docs = loaded.pipe(texts, n_process=2, batch_size=1)
    assert [[(e.text, e._.lettertag_score) for e in doc.ents] for doc in docs] == [expected] * 4
    assert len(expected) == 2


def test_evaluate_scores_entities_and_tags():
    nlp = spacy.blank("en")
    nlp.add_pipe("lettertag", "names")
    nlp.add_pipe("lettertag", "tags", config={"model": "en-pos"})
    words, tags = ["Obama", "flew", "to", "Paris"], ["PROPN", "VERB", "ADP", "PROPN"]
    gold = {"entities": ["U-PERSON", "U-ACT", "O", "U-SHOP"], "tags": ["X", *tags[1:]], "pos": tags}
    scores = nlp.evaluate([Example.from_dict(Doc(nlp.vocab, words), gold)])
    found = [scores[name] for name in ("ents_p", "ents_r", "ents_f", "tag_acc", "pos_acc")]
    assert found == pytest.approx([1 / 2, 1 / 3, 2 / 5, 3 / 4, 1])
    assert scores["ents_per_type"]["PERSON"]["f"] == 1


def test_threads_reach_the_tagger_and_change_no_answer():
    def tag(threads):
        nlp = spacy.blank("en")
        nlp.add_pipe("lettertag", config={"threads": threads})
        return [entities(doc) for doc in nlp.pipe(TEXT * (n % 9) for n in range(300))]

    assert tag(1) == tag(2) == tag(None)
    with pytest.raises(lettertag.LettertagError, match="threads"):
        tag(0)


def test_a_doc_past_the_limit_costs_only_itself(caplog):
    nlp = spacy.blank("en")
    nlp.add_pipe("lettertag")
    huge = Doc(nlp.vocab, ["x" * 999] * (MAX_DOCUMENT_CHARS // 1000 + 1))
    docs = list(nlp.pipe(["We left Paris.", huge, "We left London."]))
    assert list(map(entities, docs)) == [[("Paris", "GPE")], [], [("London", "GPE")]]
    assert [bool(doc._.lettertag_error) for doc in docs] == [False, True, False]
    assert not huge.has_annotation("ENT_IOB")
    assert "limit" in caplog.text
    with pytest.raises(lettertag.LettertagError, match="limit"):
        nlp(huge)


def test_a_packaged_pipeline_requires_lettertag_once(model, tmp_path):
    nlp = spacy.blank("en")
    nlp.meta["requirements"] = ["regex>=2"]
    for name in "first", "second":
        nlp.add_pipe("lettertag", name, config={"model": str(model)})
    nlp.to_disk(tmp_path / "pipeline")
    package(tmp_path / "pipeline", tmp_path, name="ferries", version="1", create_sdist=False)
    meta = json.loads((tmp_path / "en_ferries-1/meta.json").read_bytes())
    named = [line for line in meta["requirements"] if not line.startswith("spacy")]
    assert named == ["regex>=2", f"lettertag>={lettertag.__version__}"]
