import json
import shutil

import pytest

import lettertag
from lettertag import LettertagError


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
