"""Loading by id, against a local stand-in for the Hugging Face hub."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import lettertag

COMMIT = "a" * 40


@pytest.fixture
def hub(model):
    files = {path.name: path.read_bytes() for path in model.iterdir()} | {"big.bin": b"unwanted"}
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            asked.append(name := path.rpartition("/")[2])
            if "/owner/ferries" not in path:
                return self.send_error(404)
            if "/tree/" in path:
                answer = [
                    {"type": "file", "path": n, "size": len(c), "oid": hashlib.sha1(c).hexdigest()}
                    for n, c in files.items()
                ]
            else:
                siblings = [{"rfilename": name} for name in files]
                answer = {"id": "owner/ferries", "sha": COMMIT, "siblings": siblings}
            body = files[name] if "/resolve/" in path else json.dumps(answer).encode()
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_a_model_is_fetched_once_and_then_works_offline(hub, model, tmp_path):
    def tag(name, **more):
        command = [sys.executable, "-m", "lettertag", "tag", "-m", name, "--text", "We left Oslo."]
        settings = {"HF_ENDPOINT": hub[0], "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0"} | more
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        return subprocess.run(command, env=inherited | settings, capture_output=True, text=True)

    (expected,) = lettertag.load(model).tag("We left Oslo.").spans
    for result in tag("owner/ferries"), tag("owner/ferries", HF_HUB_OFFLINE="1"):
        assert json.loads(result.stdout)["spans"][0]["score"] == expected.score
    assert "big.bin" not in hub[1]
    missing = tag("owner/other")
    assert missing.returncode == 2
    assert "Cannot get owner/other" in missing.stderr
