import json
import select
import signal
import time
from contextlib import suppress

import httpx
import pytest

SMALL_LIMITS = """
from lettertag.integrations.server import admission, connection, serving
serving._PATIENCE_SECONDS = {patience}
serving._PATIENCE_WHEN_STOPPING = 1
serving._MOST_CONNECTIONS = 100
admission._MOST_ARRIVING_BYTES = 3_000_000
connection._MOST_UNSENT_BYTES = 10_000_000
"""
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
# Quick to tag, and its answer is more than the kernel's buffers hold.
ECHOED = json.dumps({"text": "a" * 9_000_000}).encode()


def head(size):
    return b"POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % size


def read_to_end(connection):
    received = bytearray()
    with suppress(ConnectionError):
        while chunk := connection.recv(1 << 20):
            received += chunk
    return bytes(received)


def tag(address, n_bytes):
    answer = httpx.post(f"{address}/tag", json={"text": "Oslo" + " " * n_bytes}, timeout=60)
    return answer.status_code


@pytest.fixture(scope="module")
def patient(serving_after):
    """Never times a client out, so others must be served beside it."""
    with serving_after(SMALL_LIMITS.format(patience=1000), "-m", "en-ner") as (address, _):
        yield address


@pytest.mark.parametrize(
    "sent",
    [b"", b"POST /tag HTTP/1.1\r\nHo", head(100) + b"{", HEALTH, HEALTH + b"G"],
    ids=["silent", "head", "body", "idle", "next head"],
)
def test_more_stalled_connections_than_fit_make_way(patient, connect, sent):
    first, *_ = [connect(patient, sent) for _ in range(300)]
    assert [tag(patient, size) for size in (0, 5000, 500_000)] == [200] * 3
    assert len(read_to_end(first)) < 1000


def test_stalled_uploads_give_up_their_memory(patient, connect):
    first, *_ = [connect(patient, head(1_000_000) + b" " * 999_999) for _ in range(11)]
    assert [tag(patient, size) for size in (0, 5000, 2_000_000)] == [200] * 3
    assert first.recv(100).startswith(b"HTTP/1.1 503")


def test_a_head_without_end_is_cut_off(patient, connect):
    connection = connect(patient, b"GET / HTTP/1.1\r\nCookie: ")
    with pytest.raises(ConnectionError):
        for _ in range(100):
            connection.sendall(b"a" * 1_000_000)


def test_answers_that_nobody_reads_do_not_pile_up(serving_after, connect):
    limits = SMALL_LIMITS.format(patience=1000).replace("3_000_000", "300_000_000")
    with serving_after(limits, "-m", "en-ner") as (address, process):
        unread = []
        for _ in range(6):  # More than there are places for huge requests.
            unread.append(connect(address, head(len(ECHOED)) + ECHOED))
            assert unread[-1].recv(12) == b"HTTP/1.1 200"
        assert tag(address, 500_000) == 200
        assert len(read_to_end(unread[0])) < len(ECHOED)
        connect(address, head(100) + b"{")
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0


def test_stalls_are_timed_out_and_a_slow_link_is_not(serving_after, connect):
    limits = SMALL_LIMITS.format(patience=1).replace("3_000_000", "300_000_000")
    with serving_after(limits, "-m", "en-ner") as (address, process):
        unread = connect(address, head(len(ECHOED)) + ECHOED)
        assert unread.recv(12) == b"HTTP/1.1 200"
        silent, stalled = connect(address), connect(address, head(100) + b"{")
        refused = connect(address, head(10**9))
        tricklers = [connect(address, b"GET / HTTP/1.1\r\nA: "), connect(address, head(10_000))]
        slow = connect(address, head(25 * 2000 + 12))
        for _ in range(25):
            slow.sendall(b" " * 2000)
            for trickler in tricklers:
                if not select.select([trickler], [], [], 0)[0]:
                    trickler.sendall(b"a")
            time.sleep(0.1)
        assert len(select.select(tricklers, [], [], 0)[0]) == 2
        slow.sendall(b'{"text": ""}')
        statuses = [read_to_end(c)[9:12] for c in (silent, stalled, *tricklers, refused, slow)]
        assert statuses == [b"", b"408", b"408", b"408", b"413", b"200"]
        assert len(read_to_end(unread)) < len(ECHOED)
        process.terminate()
        assert process.stdout.read() == ""
