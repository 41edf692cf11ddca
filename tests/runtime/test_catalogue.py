import json

import lettertag
from lettertag.runtime.model import BUILT_IN_FOLDER


def test_the_list_of_models_is_true_of_their_folders(cli):
    listed = json.loads(cli("models", "--json")[1])
    folders = {path.parent.name for path in BUILT_IN_FOLDER.glob("*/manifest.json")}
    assert {entry["name"] for entry in listed} == folders
    for entry in listed:
        tagger = lettertag.load(entry["name"], jit=False)
        assert entry["labels"] == tagger.labels
        assert {*entry["languages"], "English"} == {*tagger.config.languages}
        licence = entry["licence"].lower().replace(" ", "-")
        assert f"license: {licence}\n" in (tagger.model.folder / "README.md").read_text("utf-8")
        assert f"{entry['name']}: " in cli("models")[1]


def test_the_models_fit_in_a_wheel_that_can_be_published():
    def megabytes(folder):
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6

    many, biomedical = (megabytes(BUILT_IN_FOLDER / name) for name in ("multi-ner", "en-bio"))
    assert many <= 30
    assert biomedical <= 15
    assert megabytes(BUILT_IN_FOLDER) - many - biomedical <= 45
