import json
from pathlib import Path

import pytest
from hypothesis import settings

import lettertag
from lettertag.cli import main
from lettertag.runtime.folder import seal

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside corpora and cases beside the checkout, where there is one."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no shared folder beside the checkout")
    return folder


@pytest.fixture
def cli(capfd):
    """Run the command line in this process. Gives (status, stdout, stderr)."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code or 0, *capfd.readouterr()

    return run


@pytest.fixture(scope="session")
def example():
    return Path(__file__).resolve().parents[1] / "examples/ferries.conll"


@pytest.fixture(scope="session")
def train_small(example):
    """Trains a model of a few thousand parameters, in about a second."""

    def train(output, data=example, settings=None, **options):
        small = {"epochs": 2, "hidden_width": 16, "projection_width": 16, "word_width": 8}
        options = {"threads": 1, "quiet": True} | options
        return lettertag.train(data, output=output, settings=small | (settings or {}), **options)

    return train


@pytest.fixture(scope="session")
def model(tmp_path_factory, example):
    """The folder of the README's model, with document context switched on."""
    folder = tmp_path_factory.mktemp("models") / "ferries"
    lettertag.train(example, output=folder, settings={"epochs": 12}, threads=1, quiet=True)
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | {"context_weight": 3.5}))
    seal(folder)
    return folder


@pytest.fixture
def file(tmp_path):
    """Writes a file with exactly this content, and gives its path."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
