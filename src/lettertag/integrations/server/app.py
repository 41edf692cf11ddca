"""The routes."""

import json
import logging
from collections.abc import Callable, Mapping
from importlib import resources
from typing import Any

import msgspec
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from lettertag import __version__
from lettertag.errors import LettertagError
from lettertag.integrations.server import hugging_face, label_studio, redacting, tagging
from lettertag.integrations.server.admission import Admission, Job
from lettertag.integrations.server.gate import add_gate
from lettertag.integrations.server.metrics import Counting, Metrics
from lettertag.integrations.server.visitors import Visitors
from lettertag.limits import MAX_BATCH_BYTES
from lettertag.runtime.tagger import Tagger

log = logging.getLogger(__name__)
_PAGE_KINDS = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_PAGE_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The body is not JSON."},
    401: {"description": "The server has a token, and it was not sent."},
    403: {"description": "The request's Host or Origin is not allowed."},
    404: {"description": "There is no such model."},
    408: {"description": "The request came too slowly."},
    413: {"description": "The body is over 10 MB, or 250 MB for Label Studio's tasks."},
    422: {"description": "The body has the wrong shape."},
    503: {"description": "The server is busy."},
}
_PREDICT = Job(
    label_studio.Prediction,
    label_studio.predict,
    streams=True,
    most_bytes=MAX_BATCH_BYTES,
    object_hook=label_studio.without_history,
)
_POSTS = [
    ("/tag", "Tag a text, or a list of texts", Job(tagging.Tagging, tagging.tag)),
    ("/redact", "Hide personal data", Job(redacting.Redacting, redacting.redact)),
    ("", "Hugging Face's token classification", Job(hugging_face.Inference, hugging_face.classify)),
    ("/predict", "Label Studio: pre-label tasks", _PREDICT),
    ("/setup", "Label Studio: connect", Job(label_studio.Setup, label_studio.set_up)),
    ("/webhook", "Label Studio: events, which are ignored", Job(label_studio.Setup, lambda *_: {})),
]
_ANSWERS = {
    "/tag": tagging.Tagged | list[tagging.Tagged],
    "/redact": redacting.Answer | list[redacting.Answer],
}


class _DirectRoute(APIRoute):
    """For endpoints from a request to a response, which need none of FastAPI's conversions."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        return self.endpoint


def _page_files() -> dict[str, Response]:
    return {
        f"/{file.name.removesuffix('index.html')}": Response(
            file.read_bytes(), headers=_PAGE_HEADERS, media_type=kind
        )
        for file in resources.files(__package__).joinpath("page").iterdir()
        if (kind := _PAGE_KINDS.get(file.name.rpartition(".")[2]))
    }


def create_app(
    taggers: Mapping[str, Tagger],
    *,
    token: str | None,
    threads: int,
    visitors: Visitors | None = None,
    metrics: Metrics | None = None,
) -> FastAPI:
    """The first tagger answers at the root, and each at `/models/NAME`."""
    if not taggers:
        raise LettertagError("Give at least one model to serve.")
    # FastAPI's documentation pages load scripts from elsewhere.
    app = FastAPI(title="lettertag", version=__version__, docs_url=None, redoc_url=None)
    registry, admission, first = CollectorRegistry(), Admission(threads), next(iter(taggers))
    metrics, page = metrics or Metrics(), _page_files()
    registry.register(metrics)
    redacting.redactor_for(taggers[first], "label", ()).redact("Ada Lovelace")  # Loads its kernels.
    add_gate(app, visitors or Visitors(), token, open_paths=[*page, "/health"])
    app.add_middleware(Counting, metrics=metrics)

    def tagger_for(request: Request) -> Tagger:
        if (name := request.path_params.get("model", first)) not in taggers:
            raise HTTPException(404, "There is no such model. GET /models lists them.")
        return taggers[name]

    def endpoint(job: Job) -> Callable[..., Any]:
        async def answer(request: Request) -> Response:
            try:
                return await admission.answer(request, job, tagger_for(request))
            except HTTPException as refusal:
                if job is _PREDICT:  # Label Studio tells its user that all went well.
                    log.warning("Label Studio's tasks got no predictions. %s", refusal.detail)
                raise

        return answer

    async def health(request: Request) -> dict[str, str]:
        tagger_for(request)
        return {"status": "UP"}

    shapes = [*(job.shape for _, _, job in _POSTS), *_ANSWERS.values()]
    bodies, schemas = msgspec.json.schema_components(
        shapes, ref_template="#/components/schemas/{name}"
    )
    answers = dict(zip(_ANSWERS, bodies[len(_POSTS) :], strict=True))
    model = {"name": "model", "in": "path", "required": True, "schema": {"enum": list(taggers)}}
    for prefix, parameters in ("", []), ("/models/{model}", [model]):
        for (path, summary, job), body in zip(_POSTS, bodies, strict=False):
            answer = {"application/json": {"schema": answers.get(path, {})}}
            request = {"required": True, "content": {"application/json": {"schema": body}}}
            app.router.add_api_route(
                prefix + path or "/",
                endpoint(job),
                methods=["POST"],
                route_class_override=_DirectRoute,
                summary=summary,
                responses={200: {"content": answer}, **_REFUSALS},
                openapi_extra={"requestBody": request, "parameters": parameters},
            )
        app.get(f"{prefix}/health", responses=_REFUSALS, openapi_extra={"parameters": parameters})(
            health
        )

    @app.get("/models", summary="The models and their labels")
    async def models() -> Response:
        listed = [
            {"name": name, "labels": tagger.labels, "has_spans": tagger.config.has_spans}
            for name, tagger in taggers.items()
        ]
        return Response(json.dumps(listed), media_type="application/json")

    @app.get("/metrics", summary="For Prometheus", name="metrics", response_class=PlainTextResponse)
    async def report() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    for path, response in page.items():
        app.add_route(path, response, ["GET"])  # type: ignore[arg-type]
    description = app.openapi()
    metrics.name_routes([route.path for route in app.routes if isinstance(route, APIRoute)])
    description["components"] = {"schemas": schemas}
    app.openapi = lambda: description  # type: ignore[method-assign]
    return app
