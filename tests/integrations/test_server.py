import json
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest
from fastapi.testclient import TestClient
from huggingface_hub import InferenceClient

import lettertag
from lettertag.integrations.server.app import create_app

TEXT = "😀 Barack Obama flew to Paris on Monday."
SPANS = [(2, 14, "PERSON"), (23, 28, "GPE"), (32, 38, "DATE")]
CONFIG = """<View><Labels name="kind" toName="body"><Label value="PER"/><Label value="LOC"/>
<Label value="When" predicted_values="TIME, DATE"/></Labels>
<Text name="body" value="$ner"/></View>"""


def post(url, content, **options):
    return httpx.post(url, content=json.dumps(content), timeout=120, **options)


@pytest.mark.parametrize("model", ["en-ner", "en-pos"])
def test_the_answer_is_the_command_lines(server, cli, model):
    texts = [TEXT, "", "\ud800 \0 \x1b[31m שלום Paris", TEXT * 99]
    expected = [json.loads(cli("tag", "-m", model, "--text", text)[1]) for text in texts]
    url = f"{server}/models/{model}/tag"
    assert [post(url, {"text": text}).json() for text in texts] == expected
    assert post(url, {"texts": texts}).json() == expected


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        (b"{", 400, "not valid JSON"),
        (b"\xff\xff\xff", 400, "not valid JSON"),
        (b"[" * 200_000, 400, "nested"),
        (b"{}", 422, "either"),
        (b'{"text": "a", "texts": []}', 422, "either"),
        (b'{"texts": ["a", 1]}', 422, "texts[1]"),
        (b'{"txt": "a"}', 422, "txt"),
        (b'{"\\ud800": "a"}', 422, "surrogate"),
        (b" " * 10_000_001, 413, "10,000,000"),
        (iter([b" " * 1_000_000] * 11), 413, "10,000,000"),
    ],
    ids=range(10),
)
def test_a_bad_body_is_refused_with_the_reason(server, body, status, reason):
    response = httpx.post(f"{server}/tag", content=body)
    assert response.status_code == status
    assert reason in response.json()["detail"]


def test_models_health_and_metrics(server):
    ner, pos = httpx.get(f"{server}/models").json()
    assert (len(ner["labels"]), pos["name"], pos["has_spans"]) == (18, "en-pos", False)
    assert httpx.get(f"{server}/health").json() == {"status": "UP"}
    assert post(f"{server}/models/private/tag", {"text": ""}).status_code == 404
    metrics = httpx.get(f"{server}/metrics").text
    assert 'lettertag_requests_total{route="/models/{model}/tag",status="404"}' in metrics
    assert "private" not in metrics


def test_hugging_faces_client(server):
    client = InferenceClient(model=server, token="unused")
    assert [(e.start, e.end, e.entity_group) for e in client.token_classification(TEXT)] == SPANS
    words = client.token_classification(TEXT, aggregation_strategy="none", ignore_labels=["B-GPE"])
    assert [e.entity for e in words] == ["B-PERSON", "I-PERSON", "B-DATE"]
    tags = client.token_classification("She ran", model=f"{server}/models/en-pos")
    assert [(e.word, e.entity_group) for e in tags] == [("She", "PRON"), ("ran", "VERB")]


def test_label_studio_gets_its_own_names(server):
    assert "model_version" in post(f"{server}/setup", {"schema": CONFIG, "project": "1"}).json()
    tasks = [{"data": {"ner": TEXT}}, {"data": {"other": 1}}, {"data": {"$undefined$": TEXT}}]
    first, empty, last = post(f"{server}/predict", {"tasks": tasks, "label_config": CONFIG}).json()[
        "results"
    ]
    found = [(r["from_name"], r["to_name"], *r["value"].values()) for r in first["result"]]
    assert found == [
        ("kind", "body", 2, 14, "Barack Obama", ["PER"]),
        ("kind", "body", 23, 28, "Paris", ["LOC"]),
        ("kind", "body", 32, 38, "Monday", ["When"]),
    ]
    assert (empty["result"], last) == ([], first)
    assert post(f"{server}/predict", {"tasks": [], "label_config": "<View/>"}).status_code == 422


def test_the_token_the_log_and_sigterm(serving, model):
    with serving("-m", model, LETTERTAG_TOKEN="sesame") as (address, process):
        url, secret = f"{address}/tag?q=Confidential", {"text": "Confidential"}
        assert httpx.get(f"{address}/health", timeout=60).status_code == 200
        assert httpx.get(f"{address}/metrics").status_code == 401
        for header in ("", "Bearer", "Bearer sesam", "Basic !", "sesame"):
            refusal = post(url, secret, headers={"Authorization": header})
            reason = "is wrong" if header == "Bearer sesam" else "needs a token"
            assert (refusal.status_code, reason in refusal.json()["detail"]) == (401, True)
        assert post(url, secret, auth=("anyone", "sesame")).status_code == 200
        body = json.dumps({"text": "Confidential. " * 40_000}).encode()
        head = "POST /tag HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer sesame\r\n"
        head += f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
        with socket.create_connection(("127.0.0.1", httpx.URL(address).port)) as connection:
            connection.sendall(head.encode())
            assert b"100 Continue" in connection.recv(100)
            process.send_signal(signal.SIGTERM)
            connection.sendall(body)
            reply = connection.makefile("rb").read()
        assert json.loads(reply.partition(b"\r\n\r\n")[2])["text"] == json.loads(body)["text"]
        assert process.wait(60) == 0
        assert "Confidential" not in process.stdout.read()


def test_huge_requests_neither_pile_up_nor_hold_up_others(model, monkeypatch):
    tagger, release = lettertag.load(model), threading.Event()
    tag = tagger.tag

    def held_up(text):
        assert len(text) < 100_000 or release.wait(60)
        return tag(text[:50])

    monkeypatch.setattr(tagger, "tag", held_up)
    app = create_app({"m": tagger}, token=None, threads=1)
    with TestClient(app) as client, ThreadPoolExecutor(6) as pool:
        huge = [pool.submit(client.post, "/tag", json={"text": "a " * 200_000}) for _ in range(6)]
        finished = as_completed(huge)
        assert [next(finished).result().status_code for _ in range(2)] == [503, 503]
        for size in (5, 5000):
            assert client.post("/tag", json={"text": "a " * size}).status_code == 200
        release.set()
        assert [future.result().status_code for future in finished] == [200] * 4


def test_schemathesis_finds_no_fault(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server}/openapi.json"]
    options = ["--checks", checks, "--max-examples", "15", "--seed", "0", "--phases", "fuzzing"]
    result = subprocess.run(command + options, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "generated" in result.stdout


def test_redacting_gives_no_original_unless_the_key_is_asked_for(server):
    foreign = "Das ist nicht die Sprache, mit der sich das Modell auskennt, und es wird auch nicht."
    one = post(f"{server}/redact", {"text": TEXT, "hide": ["LOC"]}).json()
    assert one == {
        "text": "😀 [PERSON] flew to [LOC] on Monday.",
        "counts": {"PERSON": 1, "LOC": 1},
    }
    asked = {"texts": [TEXT, foreign], "style": "number", "key": True}
    good, refused = post(f"{server}/redact", asked).json()
    assert lettertag.restore(good["text"], good["key"]) == TEXT != good["text"]
    assert (refused["text"], "Sprache" in refused["error"]) == (None, False)
    for bad in {"text": foreign}, {"text": TEXT, "key": True}, {"text": TEXT, "hide": ["X"]}:
        assert post(f"{server}/redact", bad).status_code == 422
