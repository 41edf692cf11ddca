"""Counts and times for Prometheus, summed over all workers."""

import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0)
_TALLY = np.dtype([("statuses", "u8", 600), ("buckets", "u8", len(_SECONDS) + 1), ("sum", "f8")])
_MOST_ROUTES = 32
BYTES_PER_WORKER = _MOST_ROUTES * _TALLY.itemsize


class Metrics(Collector):
    """Each worker writes its own part of one block of memory, so any can report for all.

    Counts outlive the worker that made them. prometheus_client's own mode for several processes
    would need a folder, which a killed server leaves behind.
    """

    def __init__(self, memory: Any = None, worker: int = 0) -> None:
        memory = bytearray(BYTES_PER_WORKER) if memory is None else memory
        self._all = np.frombuffer(memory, _TALLY).reshape(-1, _MOST_ROUTES)
        self._statuses, self._buckets, self._sums = (
            self._all[worker][part] for part in ("statuses", "buckets", "sum")
        )
        self._routes: dict[str, int] = {}

    def name_routes(self, patterns: Sequence[str]) -> None:
        """Patterns and not paths, which a client could fill with anything."""
        self._routes = {name: row for row, name in enumerate(sorted({*patterns, "other"}))}

    def count(self, pattern: str, status: int, seconds: float) -> None:
        row = self._routes.get(pattern, self._routes["other"])
        self._statuses[row, status] += 1
        self._buckets[row, bisect_left(_SECONDS, seconds)] += 1
        self._sums[row] += seconds

    def collect(self) -> Iterator[Metric]:
        requests = CounterMetricFamily(
            "lettertag_requests", "Requests answered.", labels=["route", "status"]
        )
        times = HistogramMetricFamily(
            "lettertag_request_seconds", "From a request's start to its answer.", labels=["route"]
        )
        for route, row in self._routes.items():
            tallies = self._all[:, row]
            statuses, within = tallies["statuses"].sum(0), tallies["buckets"].sum(0).cumsum()
            for status in statuses.nonzero()[0]:
                requests.add_metric([route, str(status)], statuses[status])
            if within[-1]:
                buckets = list(zip([*map(str, _SECONDS), "+Inf"], within, strict=True))
                times.add_metric([route], buckets, tallies["sum"].sum())
        yield from (requests, times)


class Counting:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def counted(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            elif message["type"] == "http.response.body" and not message.get("more_body"):
                pattern = getattr(scope.get("route"), "path", "other")
                self._metrics.count(pattern, status, time.perf_counter() - started)
            await send(message)

        await self._app(scope, receive, counted)
