"""The routes."""

import json
from collections.abc import Callable, Mapping
from importlib import resources
from typing import Any

import msgspec
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from lettertag import __version__
from lettertag.errors import LettertagError
from lettertag.integrations.server import hugging_face, label_studio, tagging
from lettertag.integrations.server.admission import Admission
from lettertag.integrations.server.gate import Gate
from lettertag.runtime.tagger import Tagger

_PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The body is not JSON."},
    401: {"description": "The server has a token, and it was not sent."},
    404: {"description": "There is no such model."},
    413: {"description": "The body is over 10 MB."},
    422: {"description": "The body has the wrong shape."},
    503: {"description": "The server is busy."},
}
_POSTS: list[tuple[str, str, Any, Callable[[Tagger, Any], Any]]] = [
    ("/tag", "Tag a text, or a list of texts", tagging.Tagging, tagging.tag),
    ("", "Hugging Face's token classification", hugging_face.Inference, hugging_face.classify),
    ("/predict", "Label Studio: pre-label tasks", label_studio.Prediction, label_studio.predict),
    ("/setup", "Label Studio: connect", label_studio.Setup, label_studio.set_up),
    ("/webhook", "Label Studio: events, which are ignored", label_studio.Setup, lambda *_: {}),
]


def create_app(taggers: Mapping[str, Tagger], *, token: str | None, threads: int) -> FastAPI:
    """The first tagger answers at the root, and each at `/models/NAME`."""
    if not taggers:
        raise LettertagError("Give at least one model to serve.")
    # FastAPI's documentation pages load scripts from elsewhere.
    app = FastAPI(title="lettertag", version=__version__, docs_url=None, redoc_url=None)
    registry, admission, first = CollectorRegistry(), Admission(threads), next(iter(taggers))
    app.add_middleware(Gate, token=token, registry=registry)

    def tagger_for(request: Request) -> Tagger:
        if (name := request.path_params.get("model", first)) not in taggers:
            raise HTTPException(404, "There is no such model. GET /models lists them.")
        return taggers[name]

    def endpoint(shape: Any, work: Callable[[Tagger, Any], Any]) -> Callable[..., Any]:
        async def answer(request: Request) -> Response:
            tagger = tagger_for(request)
            return await admission.answer(request, shape, lambda body: work(tagger, body))

        return answer

    async def health(request: Request) -> dict[str, str]:
        tagger_for(request)
        return {"status": "UP"}

    shapes = [*(shape for _, _, shape, _ in _POSTS), tagging.Tagged | list[tagging.Tagged]]
    (*bodies, tagged), schemas = msgspec.json.schema_components(
        shapes, ref_template="#/components/schemas/{name}"
    )
    model = {"name": "model", "in": "path", "required": True, "schema": {"enum": list(taggers)}}
    for prefix, parameters in ("", []), ("/models/{model}", [model]):
        for (path, summary, shape, work), body in zip(_POSTS, bodies, strict=True):
            answer = {"application/json": {"schema": tagged if shape is tagging.Tagging else {}}}
            request = {"required": True, "content": {"application/json": {"schema": body}}}
            app.post(
                prefix + path or "/",
                summary=summary,
                responses={200: {"content": answer}, **_REFUSALS},
                openapi_extra={"requestBody": request, "parameters": parameters},
            )(endpoint(shape, work))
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

    @app.get("/metrics", summary="For Prometheus", response_class=PlainTextResponse)
    async def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    for path, (name, kind) in _PAGE_FILES.items():
        content = resources.files(__package__).joinpath("page", name).read_bytes()
        app.add_route(path, Response(content, headers=_PAGE_HEADERS, media_type=kind), ["GET"])  # type: ignore[arg-type]
    description = app.openapi()
    description["components"] = {"schemas": schemas}
    app.openapi = lambda: description  # type: ignore[method-assign]
    return app
