"""Loading by id, against a local stand-in for the Hugging Face hub."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import lettertag
from lettertag import LettertagError
from lettertag.hub import is_hub_id, split_revision
from lettertag.runtime.model import Model

OLD = Path(__file__).parent / "saved/format-1/model"
COMMITS = {"main": "a" * 40, "v1": "b" * 40}
OPEN_EACH = """
import json, pickle, sys
from lettertag import LettertagError
from lettertag.runtime.model import Model

def outcome(name):
    try:
        model = Model(name)
    except LettertagError as error:
        return str(error)
    return model.checksum, pickle.dumps(model).decode("latin-1")

print(json.dumps(list(map(outcome, sys.argv[1:]))))
"""


@pytest.fixture
def hub(model):
    files_of = {
        commit: {path.name: path.read_bytes() for path in folder.iterdir()} | {"big.bin": b"no"}
        for commit, folder in zip(COMMITS.values(), [model, OLD], strict=True)
    }
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def refuse(self, status, code):
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.send_header("Content-Length", 0)
            self.end_headers()

        def do_GET(self):
            asked.append(path := self.path.partition("?")[0])
            if "/owner/gated" in path:
                return self.refuse(401, "GatedRepo")
            if "/owner/ferries" not in path:
                return self.refuse(404, "RepoNotFound")
            named = re.search(r"/(?:revision|tree|resolve)/(\w+)", path)
            revision = named[1] if named else "main"
            if not (files := files_of.get(commit := COMMITS.get(revision, revision))):
                return self.refuse(404, "RevisionNotFound")
            if "/tree/" in path:
                answer = [
                    {"type": "file", "path": n, "size": len(c), "oid": hashlib.sha1(c).hexdigest()}
                    for n, c in files.items()
                ]
            else:
                siblings = [{"rfilename": name} for name in files]
                answer = {"id": "owner/ferries", "sha": commit, "siblings": siblings}
            name = path.rpartition("/")[2]
            body = files[name] if "/resolve/" in path else json.dumps(answer).encode()
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("X-Repo-Commit", commit)
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.fixture
def python(hub, tmp_path):
    """Runs in a process of its own, since the hub's client reads its settings once."""

    def run(*arguments, **more):
        settings = {"HF_ENDPOINT": hub[0], "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0"} | more
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        options = {"env": inherited | settings, "cwd": tmp_path, "text": True}
        return subprocess.run([sys.executable, *arguments], capture_output=True, **options)

    return run


def test_a_model_is_fetched_once_and_then_works_offline(hub, python, model):
    def tag(name, **more):
        return python("-m", "lettertag", "tag", "-m", name, "--text", "We left Oslo.", **more)

    (expected,) = lettertag.load(model).tag("We left Oslo.").spans
    for result in tag("owner/ferries"), tag("owner/ferries", HF_HUB_OFFLINE="1"):
        assert json.loads(result.stdout)["spans"][0]["score"] == expected.score
    assert not any("big.bin" in path for path in hub[1])
    missing = tag("owner/other")
    assert missing.returncode == 2
    assert "Cannot get owner/other" in missing.stderr


def test_revisions_and_refusals(python, model):
    names = ["ferries", "ferries@v1", f"ferries@{COMMITS['v1']}", "ferries@v9", "gated", "other"]
    result = python("-c", OPEN_EACH, *(f"owner/{name}" for name in names))
    latest, tagged, pinned, unknown, gated, missing = json.loads(result.stdout)
    assert (latest[0], tagged[0], pinned[0]) == tuple(Model(m).checksum for m in (model, OLD, OLD))
    assert f"owner/ferries@{COMMITS['main']}" in latest[1]  # A pickle does not follow the branch.
    assert "no branch, tag or commit v9" in unknown
    assert "gated" in gated.partition("asked")[2] and "hf auth login" in gated
    assert "no such folder, and the Hugging Face hub was asked for owner/other" in missing


def test_paths_and_offline_mode_ask_nothing(hub, python, model, tmp_path):
    shutil.copytree(model, tmp_path / "models/patients")
    paths = ["modles/patients", "models/pateints", "./other/patients"]
    slip, *others = json.loads(python("-c", OPEN_EACH, *paths).stdout)
    assert "Did you mean models/patients?" in slip
    assert all("There is no model folder" in message for message in others)
    (offline,) = json.loads(python("-c", OPEN_EACH, "owner/ferries", HF_HUB_OFFLINE="1").stdout)
    assert "was not asked" in offline
    assert hub[1] == []


def test_what_is_an_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs/a@2").mkdir(parents=True)
    assert split_revision("owner/name@refs/pr/1") == ("owner/name", "refs/pr/1")
    assert split_revision("runs/a@2") == ("runs/a@2", None)
    assert is_hub_id("runs/a@main")
    assert not any(map(is_hub_id, ["runs/a", "owner/name@", "a/b/c", "~/a", "a\\b"]))


@pytest.mark.parametrize("job", ["vectors", "teacher"])
def test_an_encoder_is_asked_for_at_its_revision(example, tmp_path, monkeypatch, job):
    import transformers

    def refuse(name, revision, **_):
        raise OSError(f"Saw {name} at {revision}.")

    for kind in (transformers.AutoModel, transformers.AutoConfig):
        monkeypatch.setattr(kind, "from_pretrained", refuse)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    call = lettertag.train if job == "vectors" else lettertag.distill
    with pytest.raises(LettertagError, match="Saw owner/bert at v2"):
        call(example, output=tmp_path / "m", quiet=True, **{job: "owner/bert@v2"})
