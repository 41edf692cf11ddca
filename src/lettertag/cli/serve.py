import os
import re
from functools import partial
from typing import Annotated, Any

from typer import Option

from lettertag.cli import options
from lettertag.cores import available_threads
from lettertag.errors import LettertagError, require_extra
from lettertag.runtime.rules.definition import UnfitRulesError
from lettertag.runtime.tagger import Tagger, load


def _load(model: str, keywords: dict[str, Any], refusals: list[UnfitRulesError]) -> Tagger:
    """Rules that it cannot take are for the other models, if there are any."""
    try:
        return load(model, threads=1, **keywords)
    except UnfitRulesError as error:
        if keywords.keys().isdisjoint(error.keywords):
            raise
        refusals.append(error)
        return _load(
            model, {k: v for k, v in keywords.items() if k not in error.keywords}, refusals
        )


@options.takes_rules
@options.tags_text
def run(
    tagging: dict[str, Any],
    rules: dict[str, Any],
    models: Annotated[
        list[str] | None,
        Option(
            "--model", "-m", help="A model to serve. Repeatable.", show_default="en-ner and en-pos"
        ),
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(min=0, max=65535, help="The port to listen on. 0 takes any free one.")
    ] = 8000,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Answer to this name too, such as a proxy's. Repeatable."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Let this site's pages call the server. Repeatable."),
    ] = None,
    workers: Annotated[
        int, Option(min=1, help="How many processes to run. Each keeps a core busy.")
    ] = 1,
    threads: Annotated[
        int | None,
        Option(
            min=1, help="How many threads each worker uses.", show_default="its share of the cores"
        ),
    ] = None,
) -> None:
    """Tag over HTTP, with a page to try it. Set LETTERTAG_TOKEN to demand a bearer token."""
    require_extra("serve", "Serving", "fastapi", "uvicorn", "httptools", "prometheus_client")
    from lettertag.integrations.server.app import create_app
    from lettertag.integrations.server.serving import listen, serve
    from lettertag.integrations.server.visitors import Visitors
    from lettertag.integrations.server.workers import serve_with_workers

    if (token := os.environ.get("LETTERTAG_TOKEN")) is not None and not token.strip():
        raise LettertagError("LETTERTAG_TOKEN is empty. Set it to a secret, or unset it.")
    taggers: dict[str, Tagger] = {}
    refusals: list[UnfitRulesError] = []
    for model in models or ("en-ner", "en-pos"):
        tagger = _load(model, tagging | rules, refusals)
        if (name := re.sub(r"[^\w.-]", "-", tagger.model.name)) in taggers:
            raise LettertagError(f"Two models are called {name}. Rename the folder of one.")
        tagger.model.pickles_content = True  # A new worker must not read the folder again.
        taggers[name] = tagger
    for refusal in refusals:
        if sum(other.keywords == refusal.keywords for other in refusals) == len(taggers):
            raise refusal
    with listen(host, port) as listener:
        make_app = partial(
            create_app,
            taggers,
            token=token and token.strip(),
            threads=threads or max(available_threads(None) // workers, 1),
            visitors=Visitors.of(
                host, listener.getsockname()[0], allow_host or (), allow_origin or ()
            ),
        )
        if workers == 1:
            serve(make_app(), listener)
        else:
            serve_with_workers(make_app, listener, workers)
