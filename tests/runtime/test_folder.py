import gc
import json
import pickle
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest

import lettertag
from lettertag import LettertagError
from lettertag.runtime.folder import seal
from lettertag.runtime.model import Model

SAVED = Path(__file__).parent / "saved"
TEXT = "Maria Lindqvist wrote to Harbour Bank from Oslo."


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


@pytest.mark.parametrize(("version", "message"), [(99, "Upgrade lettertag"), (0, "no release")])
def test_only_a_newer_format_asks_for_an_upgrade(copy, version, message):
    (copy / "manifest.json").write_text(json.dumps({"format_version": version}))
    with pytest.raises(LettertagError, match=message):
        lettertag.load(copy)


def git(*arguments):
    author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    subprocess.run(["git", *author, *map(str, arguments)], check=True, capture_output=True)


@pytest.mark.parametrize("attributes", [False, True])
def test_a_clone_with_windows_line_ends_opens(model, tmp_path, attributes):
    """Users' own repositories have no .gitattributes, and ours keeps the bytes as they are."""
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    models = {"mine": model, "tests/runtime/saved/old": SAVED / "format-1/model"}
    for name, folder in models.items():
        shutil.copytree(folder, origin / name)
    if attributes:
        shutil.copy(SAVED.parents[2] / ".gitattributes", origin)
    git("init", origin)
    git("-C", origin, "add", ".")
    git("-C", origin, "commit", "-m", "Add models")
    git("-c", "core.autocrlf=true", "clone", origin, clone)
    assert (b"\r\n" in (clone / "tests/runtime/saved/old/training.json").read_bytes()) != attributes
    for name, folder in models.items():
        cloned, original = lettertag.load(clone / name), lettertag.load(folder)
        assert cloned.tag(TEXT) == original.tag(TEXT)
        assert cloned.model.checksum == original.model.checksum


def test_a_model_sealed_with_windows_line_ends_opens_without_them(copy):
    record = (copy / "training.json").read_bytes()
    (copy / "training.json").write_bytes(record.replace(b"\n", b"\r\n"))
    seal(copy)
    (copy / "training.json").write_bytes(record)
    assert Model(copy).training == json.loads(record)


def test_a_clone_without_its_large_files_is_told_to_fetch_them(copy):
    (copy / "tables.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(LettertagError, match="git lfs pull"):
        lettertag.load(copy)


@pytest.mark.parametrize("change", ["overwrite", "truncate", "delete"])
def test_an_open_model_outlives_its_folder(model, copy, tmp_path, change):
    tagger, untouched = lettertag.load(copy), lettertag.load(model)
    for path in copy.iterdir():
        if change == "delete":
            path.unlink()
        else:
            path.write_bytes(bytes(path.stat().st_size if change == "overwrite" else 0))
    assert tagger.tag(TEXT) == untouched.tag(TEXT)
    assert tagger.model.training == untouched.model.training
    assert pickle.loads(pickle.dumps(tagger)).tag(TEXT) == untouched.tag(TEXT)
    tagger.model.copy_to(tmp_path / "again")
    assert Model(tmp_path / "again").checksum == untouched.model.checksum


def test_a_pickle_never_opens_another_model(copy):
    pickled = pickle.dumps(Model(copy))
    gc.collect()
    assert pickle.loads(pickled).checksum == Model(copy).checksum
    Model(SAVED / "format-1/model").copy_to(copy)
    with pytest.raises(LettertagError, match="has changed since"):
        pickle.loads(pickled)


def test_a_pickle_can_carry_the_model(copy):
    tagger = lettertag.load(copy)
    tagger.model.pickles_content = True
    pickled = pickle.dumps(tagger)
    shutil.rmtree(copy)
    assert pickle.loads(pickled).model is not tagger.model
    assert pickle.loads(pickled).tag(TEXT) == tagger.tag(TEXT)


def test_a_process_unpickles_a_tagger_once(model):
    tagger = lettertag.load(model)
    first, second = (pickle.loads(pickle.dumps(tagger)) for _ in range(2))
    assert first is second
    assert not pickle.loads(pickle.dumps(lettertag.load(model, context=False))).uses_context


def test_a_folder_does_not_replace_the_built_in_model_of_its_name(
    model, tmp_path, monkeypatch, caplog
):
    shutil.copytree(model, tmp_path / "en-ner")
    monkeypatch.chdir(tmp_path)
    assert "PERSON" in lettertag.load().labels
    assert "write ./en-ner" in caplog.text
    assert Model("./en-ner").checksum == Model(Path("en-ner")).checksum == Model(model).checksum


def test_a_graph_cannot_read_a_file(copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = onnx.load(copy / "word_encoder.onnx")
    onnx.save(graph, "graph.onnx", save_as_external_data=True, location="secret")
    shutil.copy("graph.onnx", copy / "word_encoder.onnx")
    seal(copy)
    with pytest.raises(LettertagError, match="does not load"):
        Model(copy).word_features(["Oslo"], "encoded")


@pytest.mark.parametrize("jit", [True, False])
@pytest.mark.parametrize(
    "name", ["config.json", "weights.safetensors", "vectors.safetensors", "tables.safetensors"]
)
def test_parts_of_another_model_are_refused_even_under_a_new_seal(copy, name, jit):
    (copy / name).write_bytes(Model("en-ner").files[name])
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
    assert "Oslo" in tagger.model.training_words
    options = {"from_model": folder / "model", "settings": {"epochs": 1}, "quiet": True}
    assert lettertag.train(example, output=tmp_path / "m", **options).labels == tagger.labels
