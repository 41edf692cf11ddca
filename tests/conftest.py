import json
import os
import re
import shutil
import string
import subprocess
import sys
from contextlib import contextmanager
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
def gpu():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("no GPU")
    return "cuda"


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture(scope="session")
def example():
    return Path(__file__).resolve().parents[1] / "examples/ferries.conll"


@pytest.fixture(scope="session")
def train_small(example):
    """Trains a model of a few thousand parameters, in about a second."""

    def train(output, data=example, settings=None, **options):
        small = {"epochs": 2, "hidden_width": 16, "projection_width": 16, "word_width": 8}
        options = {"threads": 1, "quiet": True, "vectors": "none"} | options
        return lettertag.train(data, output=output, settings=small | (settings or {}), **options)

    return train


@pytest.fixture(scope="session")
def model(tmp_path_factory, example):
    """The folder of a model for the example, with document context switched on."""
    folder = tmp_path_factory.mktemp("models") / "ferries"
    options = {"settings": {"epochs": 12}, "vectors": "none", "threads": 1, "quiet": True}
    lettertag.train(example, output=folder, **options)
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(
        json.dumps(config | {"context_weight": 3.5, "calibration": [1, 0]})
    )
    seal(folder)
    return folder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, example):
    """The folder of a tiny, untrained BERT that knows the example's words and most letters."""
    import torch
    import transformers

    words = {w for doc in lettertag.read(example) for s in doc.sentences for w in s.words}
    letters = [*string.ascii_letters, *(f"##{letter}" for letter in string.ascii_letters)]
    pieces = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *sorted(words)])
    folder = tmp_path_factory.mktemp("encoders") / "tiny-bert"
    numbers = {piece: number for number, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=numbers, do_lower_case=False).save_pretrained(folder)
    sizes = {"hidden_size": 128, "intermediate_size": 256, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def file(tmp_path):
    """Writes a file with exactly this content, and gives its path."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="session")
def serving():
    """Runs `lettertag serve` on a free port. Gives its address and its process."""

    @contextmanager
    def serve(*arguments, **environment):
        command = [sys.executable, "-m", "lettertag", "serve", "--port", "0", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, env=os.environ | environment, **pipes) as process:
            try:
                said = process.stdout.readline()
                address = re.search(r"http://127\.0\.0\.1:\d+", said)
                assert address, said
                yield address[0], process
            finally:
                process.kill()

    return serve


@pytest.fixture(scope="session")
def server(serving):
    """The address of a server with the built-in models."""
    with serving() as (address, _):
        yield address


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def tab(browser):
    """A tab of Chromium's, in which no script may throw."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors
