import json
from functools import partial

import pytest
import torch

import lettertag
from lettertag import Document, LettertagError
from lettertag.training import loop
from lettertag.training.data.split import hold_out

MODEL_FILES = ["weights.safetensors", "tables.safetensors", "vectors.safetensors", "config.json"]


def content(folder):
    return [(folder / name).read_bytes() for name in MODEL_FILES]


def test_the_seed_decides_the_model(train_small, tmp_path, device):
    random_state = (torch if device == "cpu" else torch.cuda).get_rng_state
    state, threads = random_state(), torch.get_num_threads()
    settings = {"epochs": 1, "batch_size": 400}
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        train_small(tmp_path / name, seed=seed, threads=2, settings=settings, device=device)
    assert content(tmp_path / "a") == content(tmp_path / "b") != content(tmp_path / "c")
    assert torch.equal(state, random_state())
    assert not torch.are_deterministic_algorithms_enabled()
    assert threads == torch.get_num_threads()


@pytest.mark.parametrize("recipe", ["fast", "xin-char-cnn", "rei-word"])
def test_an_interrupted_run_goes_on_to_the_same_model(
    train_small, tmp_path, monkeypatch, recipe, device
):
    train_small = partial(train_small, recipe=recipe, device=device)
    train_small(tmp_path / "whole")
    train_epoch = loop.Loop._train_epoch

    def interrupted(self, epoch):
        if epoch:
            raise KeyboardInterrupt
        return train_epoch(self, epoch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.Loop, "_train_epoch", interrupted)
        train_small(tmp_path / "m")
    assert {path.name for path in tmp_path.iterdir()} == {"whole", "m.checkpoint"}
    with pytest.raises(LettertagError, match="--resume"):
        train_small(tmp_path / "m")
    with pytest.raises(LettertagError, match="seed was 0 and is now 5"):
        train_small(tmp_path / "m", resume=True, seed=5)
    train_small(tmp_path / "m", resume=True)
    assert content(tmp_path / "m") == content(tmp_path / "whole")
    assert not (tmp_path / "m.checkpoint").exists()


def test_the_best_epoch_is_kept_and_patience_stops(train_small, tmp_path, monkeypatch):
    constant = {"schedule": "inverse", "context": False}
    train_small(tmp_path / "one", settings=constant | {"epochs": 1})
    falling = (1 / n for n in range(1, 1000))
    monkeypatch.setattr(loop.Scores, "score", property(lambda _: next(falling)))
    tagger = train_small(tmp_path / "m", settings=constant | {"epochs": 9, "patience": 2})
    assert len(tagger.model.training["history"]) == 3
    assert content(tmp_path / "m") == content(tmp_path / "one")


def test_whole_documents_are_held_out_with_their_duplicates():
    texts = [[[f"{case}{n}"], ["end"]] for n in range(50) for case in "aA"]
    split = hold_out([Document.from_words(words, [["x"], ["y"]]) for words in texts])
    train, dev = ({doc.text.lower() for doc in part} for part in split[:2])
    assert (len(split.dev), len(split.train), train & dev) == (10, 90, set())


def test_a_single_document_is_held_out_by_sentence():
    words = [["a", str(n)] for n in range(20)]
    split = hold_out([Document.from_words(words, [["O", "B-X"]] * 20)])
    assert split.record["unit"] == "sentences"
    assert [[span.text for span in doc.spans] for doc in split.dev] == [
        [str(number)] for number in split.record["held_out"]
    ]


def test_a_rare_label_is_never_held_out_altogether():
    rare = [Document.from_words([[str(n)]], [[f"B-{n}"]]) for n in range(30)]
    common = [Document.from_words([[f"w{n}"]], [["O"]]) for n in range(9)]
    assert all(not document.spans for document in hold_out(rare + common).dev)


def test_one_sentence_is_enough_to_try_it_out(train_small, tmp_path, caplog):
    tagger = train_small(tmp_path / "m", [Document.from_words([["a", "Bo"]], [["O", "B-X"]])] * 3)
    assert tagger.labels == ["X"]
    assert "dev scores are of the training data" in caplog.text


def test_the_split_is_saved(model, example):
    saved = json.loads((model / "split.json").read_bytes())
    documents = list(lettertag.read(example))
    assert [documents[number].line for number in saved["held_out"]] == saved["lines"] != []


def test_plain_tags(train_small, tmp_path):
    data = [Document.from_words([["the", f"cat{n}", "."]], [["DT", "NN", "."]]) for n in range(99)]
    tagger = train_small(tmp_path / "m", data, {"epochs": 12})
    document = tagger.tag("the cat7.")
    assert (document.sentences[0].tags, document.spans) == (["DT", "NN", "."], [])


def test_an_export_trains_and_its_conventions_reach_the_tagger(train_small, tmp_path, file):
    rows = [
        {"text": f"Le {n} mai près d'Arles.", "label": [[17, 22, "LOC"]]} for n in range(10, 99)
    ]
    path = file("a.jsonl", "\n".join(map(json.dumps, rows)))
    tagger = train_small(tmp_path / "m", path, {"epochs": 8})
    assert [span.text for span in tagger.tag("Le 5 mai près d'Arles.").spans] == ["Arles"]
    # The cut after the apostrophe is now the tagger's own, in memory and through a file.
    gold = list(lettertag.read(path))
    lettertag.write(tagger.tag_afresh(gold), tmp_path / "out.jsonl", predicted=True)
    for predicted in (tagger.tag_many(gold), lettertag.read(tmp_path / "out.jsonl")):
        assert lettertag.evaluate(gold, predicted).f1 == 1


def test_nothing_of_the_users_is_replaced(train_small, tmp_path, file):
    precious = file("notes.txt", "mine")
    for output in (precious, tmp_path, precious / "below"):
        with pytest.raises(LettertagError, match="Name another output"):
            train_small(output, overwrite=True)
    train_small(tmp_path / "m", settings={"epochs": 1})
    before = content(tmp_path / "m")
    with pytest.raises(LettertagError, match="--overwrite"):
        train_small(tmp_path / "m")
    with pytest.raises(LettertagError, match="diverged"):
        wild = {"learning_rate": 1e9, "weight_decay": 1e9}
        train_small(tmp_path / "m", settings=wild, overwrite=True)
    assert content(tmp_path / "m") == before
    train_small(tmp_path / "m", seed=1, overwrite=True)
    assert content(tmp_path / "m") != before
    assert {path.name for path in tmp_path.iterdir()} == {"m", "notes.txt"}
