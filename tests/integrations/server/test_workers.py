import os
import select
import shutil
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

import lettertag
from lettertag.integrations.server.serving import listen

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
BODY = b'{"text": "Barack Obama flew to Paris."}'
HEAD = b"POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(BODY)


def workers_of(process):
    """Those that have begun to serve, which is when they open an event loop."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
            files = (str(file.readlink()) for file in (folder / "fd").iterdir())
            if parent == process.pid and any("eventpoll" in file for file in files):
                found.append(int(folder.name))
    return found


def wait_until(is_done):
    deadline = time.monotonic() + 90
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def answers(address):
    client = httpx.Client(base_url=address, timeout=60, headers={"Connection": "close"})
    return client.post("/tag", content=BODY).json(), client.post("/setup", json={}).json()


def overwrite(folder, model):
    """In place, as `cp` does."""
    lettertag.load(model).model.copy_to(folder.with_name("new"))
    shutil.copytree(folder.with_name("new"), folder, dirs_exist_ok=True)


@pytest.fixture
def folder(tmp_path):
    lettertag.load("en-ner").model.copy_to(tmp_path / "mine")
    return tmp_path / "mine"


def test_a_replaced_model_is_served_only_after_a_restart(serving, folder):
    with serving("-m", folder) as (address, _):
        before = answers(address)
        overwrite(folder, "en-pos")
        assert answers(address) == before
        assert len(before[0]["spans"]) == 2
    with serving("-m", folder) as (address, _):
        assert answers(address)[1]["model_version"] != before[1]["model_version"]


@on_linux
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_dead_workers_are_replaced_by_the_same_model(serving_after, folder, connect, method):
    code = f"import multiprocessing; multiprocessing.set_start_method({method!r})"
    with serving_after(code, "-m", folder, "--workers", 2) as (address, process):
        wait_until(lambda: len(workers_of(process)) == 2)
        before, old = answers(address), workers_of(process)
        overwrite(folder, "en-pos")
        for worker in old:
            os.kill(worker, signal.SIGKILL)
        wait_until(lambda: len({*workers_of(process)} - {*old}) == 2)
        assert [answers(address) for _ in range(3)] == [before] * 3
        for _ in range(2):  # A connection that stays open sends the next to the other worker.
            connect(address)
            metrics = httpx.get(f"{address}/metrics").text
            assert 'lettertag_requests_total{route="/tag",status="200"} 4.0' in metrics
            assert 'lettertag_request_seconds_count{route="/tag"} 4.0' in metrics

        in_flight = connect(address, HEAD[:-2] + b"Expect: 100-continue\r\n\r\n")
        assert b"100 Continue" in in_flight.recv(100)
        process.terminate()
        time.sleep(0.5)
        in_flight.sendall(BODY)
        assert in_flight.recv(12) == b"HTTP/1.1 200"
        assert process.wait(60) == 0
        assert process.stdout.read().count("\n") == 2  # Only that each was replaced.


@on_linux
def test_workers_share_connections_and_end_with_their_parent(serving_after, connect):
    code = "from lettertag.integrations.server import serving; serving._DEFERRING_SECONDS = 30"
    with serving_after(code, "-m", "en-ner", "--workers", 2) as (address, process):
        wait_until(lambda: len(workers_of(process)) == 2)
        time.sleep(0.5)
        connections = [connect(address, HEAD + BODY) for _ in range(8)]
        assert {connection.recv(12) for connection in connections} == {b"HTTP/1.1 200"}
        for connection in connections:
            connection.sendall(HEAD)
            while not connection.recv(1000).endswith(b"}"):
                pass
        os.kill(workers_of(process)[0], signal.SIGKILL)
        select.select(connections, [], [], 30)
        time.sleep(0.3)
        assert len(select.select(connections, [], [], 0)[0]) == 4
        for connection in connections:
            connection.close()

        process.kill()
        process.communicate(timeout=60)  # Its output stays open as long as any worker lives.
        listen("127.0.0.1", httpx.URL(address).port).close()


def test_a_port_is_not_shared_with_another_server(monkeypatch):
    with listen("127.0.0.1", 0) as first, pytest.raises(lettertag.LettertagError, match="--port"):
        listen(*first.getsockname())
    with monkeypatch.context() as patch:
        patch.setattr(os, "name", "nt")
        on_windows = listen("127.0.0.1", 0)
    with on_windows:
        assert not on_windows.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR)
