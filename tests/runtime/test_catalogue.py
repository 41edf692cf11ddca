import json

import lettertag
from lettertag.runtime.model import BUILT_IN_FOLDER


def test_the_list_of_models_is_true_of_their_folders(cli):
    listed = json.loads(cli("models", "--json")[1])
    folders = {path.parent.name for path in BUILT_IN_FOLDER.glob("*/manifest.json")}
    assert {entry["name"] for entry in listed} == folders
    for entry in listed:
        tagger = lettertag.load(entry["name"], jit=False)
        assert (entry["labels"], entry["languages"]) == (tagger.labels, tagger.config.languages)
        licence = entry["licence"].lower().replace(" ", "-")
        assert f"license: {licence}\n" in (tagger.model.folder / "README.md").read_text("utf-8")
        assert f"{entry['name']}: " in cli("models")[1]
