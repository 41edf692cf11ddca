"""HTTP and Spark. Each is one long pass, after a few requests or rows to warm up."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import peers
from bench import Bench, count_words, show

import lettertag

_OURS = ("-m", "lettertag", "serve", "--model", "en-ner", "--port", "0", "--threads", "1")


@contextmanager
def _server(*arguments: object) -> Iterator[int]:
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = (re.search(r"Serving on .*:(\d+)", line) for line in process.stderr)
            yield int(next(filter(None, said))[1])
        finally:
            process.terminate()


def _post_all(port: int, bodies: list[object], clients: int) -> tuple[float, list[float], int]:
    """The seconds in all and for each request, and the errors. A client library would take more
    of the machine than the server does."""
    head = b"POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    requests = iter([head % len(body) + body for body in map(str.encode, map(json.dumps, bodies))])
    waits, errors = [], []

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in requests:
            started = time.perf_counter()
            writer.write(request)
            headers = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
            waits.append(time.perf_counter() - started)
            errors.append(not headers.startswith(b"HTTP/1.1 200"))
        writer.close()

    async def run() -> None:
        await asyncio.gather(*(client() for _ in range(clients)))

    started = time.perf_counter()
    asyncio.run(run())
    return time.perf_counter() - started, waits, sum(errors)


def _library_speed(texts: list[str]) -> float:
    tagger, started = lettertag.load(threads=1), time.perf_counter()
    deque(tagger.tag_many(texts), 0)
    return 1 / (time.perf_counter() - started)


def http_sentences(bench: Bench) -> None:
    bodies, results = [{"text": text} for text in bench.sentences(100_000)], []
    theirs = (Path(__file__).with_name("spacy_server.py"), bench.sm)
    for arguments, n in (_OURS, 100_000), (theirs, 2000):
        with _server(*arguments) as port:
            _post_all(port, [{"text": "Warm up."}] * 32, 16)
            seconds, waits, errors = _post_all(port, bodies[:n], 16)
        median, slow = 1000 * np.quantile(waits, [0.5, 0.99])
        results += [
            f"p50 {median:.0f} ms, p99 {slow:.0f} ms, {errors} errors in {n:,}",
            n / seconds,
        ]
    show(
        f"HTTP, a sentence a request, 16 clients, requests ({results[0]})",
        results[1],
        f"spaCy `sm` behind the same server ({results[2]})",
        results[3],
    )


def http_batches(bench: Bench) -> None:
    texts = bench.wikipedia[:6000]
    bodies, size = (
        [{"texts": texts[at : at + 200]} for at in range(0, 6000, 200)],
        count_words(texts),
    )
    rates = []
    for _ in range(3):
        with _server(*_OURS) as port:
            _post_all(port, [{"text": "Warm up."}], 1)
            rates.append((1 / _post_all(port, bodies, 1)[0], _library_speed(texts)))
    ours, library = size * np.median(rates, axis=0)
    show("HTTP, 200 paragraphs a request", ours, "the library", library)


def http_workers(bench: Bench) -> None:
    texts = bench.wikipedia[:12_000]
    sentences = [{"text": text} for text in bench.sentences(10_000)]
    batches = [{"texts": texts[at : at + 200]} for at in range(0, len(texts), 200)]

    def seconds(bodies: list[object], clients: int, workers: int) -> float:
        with _server(*_OURS, "--workers", workers) as port:
            _post_all(port, [{"text": "Warm up."}] * 2000, clients)
            elapsed, _, errors = _post_all(port, bodies, clients)
        if errors:
            raise RuntimeError(f"{errors} requests failed.")
        return elapsed

    for name, bodies, clients, size in (
        ("a sentence a request, 16 clients, requests", sentences, 16, len(sentences)),
        ("200 paragraphs a request, 4 clients", batches, 4, count_words(texts)),
    ):
        rounds = [[seconds(bodies, clients, workers) for workers in (1, 2)] for _ in range(3)]
        one, two = size / np.median(rounds, axis=0)
        show(f"HTTP, two workers, {name}", two, "one worker", one)


def spark(bench: Bench) -> None:
    """On one core, from a cached DataFrame to a count of the spans."""
    from pyspark.sql import SparkSession, functions

    from lettertag.integrations.spark import add_spans

    folder = str(peers.open_spacy(bench.sm).path)

    def with_spacy(frame: object) -> object:
        def tag(batches: Iterator) -> Iterator:
            import pyarrow
            import spacy

            from lettertag.formats.parquet.arrow import spans_array

            if not hasattr(spacy, "kept"):
                spacy.kept = spacy.load(folder, enable=["ner"])
            for batch in batches:
                found = [
                    [
                        {
                            "start": e.start_char,
                            "end": e.end_char,
                            "text": e.text,
                            "label": e.label_,
                        }
                        for e in d.ents
                    ]
                    for d in spacy.kept.pipe(batch.column("text").to_pylist())
                ]
                yield batch.append_column("spans", pyarrow.array(found, spans_array([]).type))

        return frame.mapInArrow(tag, add_spans(frame).schema)

    def rate(job: object, texts: list[str]) -> float:
        frame = session.createDataFrame([(text,) for text in texts], "text string").cache()
        frame.count()
        started = time.perf_counter()
        job(frame).select(functions.sum(functions.size("spans"))).collect()
        seconds = time.perf_counter() - started
        return count_words(texts) / seconds

    os.environ["PYSPARK_PYTHON"] = sys.executable
    texts = bench.wikipedia
    with (
        SparkSession.builder.master("local[1]")
        .config("spark.ui.enabled", False)
        .getOrCreate() as session
    ):
        for job in (add_spans, with_spacy):
            rate(job, ["Warm up."])
        ours, theirs = rate(add_spans, texts), rate(with_spacy, texts[:1000])
    show("Spark, one core", ours, "spaCy `sm` in the same job", theirs)
    show("Spark, one core", ours, "the library", count_words(texts) * _library_speed(texts))


PARTS = [http_sentences, http_batches, http_workers, spark]
