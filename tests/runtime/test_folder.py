import json
import shutil
from pathlib import Path

import onnx
import pytest

import lettertag
from lettertag import LettertagError
from lettertag.runtime.folder import seal
from lettertag.runtime.model import Model

SAVED = Path(__file__).parent / "saved"


@pytest.fixture
def copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "copy")


def test_a_model_is_data_and_works_wherever_it_is_copied(model, copy):
    assert {path.suffix for path in copy.iterdir()} == {".json", ".onnx", ".safetensors", ".md"}
    assert lettertag.load(copy).tag("Oslo froze.") == lettertag.load(model).tag("Oslo froze.")
    assert not any(str(model.parent).encode() in path.read_bytes() for path in copy.iterdir())


@pytest.mark.parametrize("damage", ["truncate", "edit", "delete"])
def test_damage_to_any_file_is_found(copy, damage):
    for path in set(copy.iterdir()) - {copy / "README.md"}:
        content = path.read_bytes()
        middle = len(content) // 2
        if damage == "delete":
            path.unlink()
        else:
            rest = bytes([content[middle] ^ 1]) + content[middle + 1 :]
            path.write_bytes(content[:middle] + (rest if damage == "edit" else b""))
        with pytest.raises(LettertagError, match="damaged"):
            lettertag.load(copy)
        path.write_bytes(content)


def test_a_newer_format_is_refused(copy):
    (copy / "manifest.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(LettertagError, match="Upgrade lettertag"):
        lettertag.load(copy)


def test_a_graph_cannot_read_a_file(copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = onnx.load(copy / "word_encoder.onnx")
    onnx.save(graph, "graph.onnx", save_as_external_data=True, location="secret")
    shutil.copy("graph.onnx", copy / "word_encoder.onnx")
    seal(copy)
    with pytest.raises(LettertagError, match="does not load"):
        lettertag.load(copy)


@pytest.mark.parametrize("jit", [True, False])
@pytest.mark.parametrize("name", ["config.json", "context_encoder.int8.onnx", "tables.safetensors"])
def test_parts_of_another_model_are_refused_even_under_a_new_seal(copy, name, jit):
    shutil.copy(Model("en-ner").paths[name], copy)
    seal(copy)
    with pytest.raises(LettertagError, match="damaged"):
        lettertag.load(copy, jit=jit)


def test_a_link_to_a_device_is_refused(copy):
    (copy / "weights.safetensors").unlink()
    (copy / "weights.safetensors").symlink_to("/dev/zero")
    with pytest.raises(LettertagError, match="damaged"):
        lettertag.load(copy)


@pytest.mark.parametrize("folder", sorted(SAVED.glob("format-*")), ids=lambda path: path.name)
def test_a_model_of_each_released_format_opens_whole(folder, example, tmp_path):
    """Never make these folders again: they stand for the models that users have."""
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    tagger = lettertag.load(folder / "model")
    document = tagger.tag(expected["text"])
    assert [sentence.tags for sentence in document.sentences] == expected["tags"]
    assert [s.score for s in document.spans] == pytest.approx(expected["scores"], abs=0.02)
    assert "Oslo" in tagger.model.vocabulary["training"]
    options = {"from_model": folder / "model", "settings": {"epochs": 1}, "quiet": True}
    assert lettertag.train(example, output=tmp_path / "m", **options).labels == tagger.labels
