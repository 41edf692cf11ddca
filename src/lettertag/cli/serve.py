import os
import re
from typing import Annotated

from typer import Option

from lettertag.cli import options
from lettertag.cores import available_threads
from lettertag.errors import LettertagError, require_extra
from lettertag.runtime.model import BUILT_IN
from lettertag.runtime.tagger import Tagger, load


def run(
    models: Annotated[
        list[str] | None,
        Option("--model", "-m", help="Repeat it to serve several.", show_default="the built-in"),
    ] = None,
    host: Annotated[str, Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    threads: options.Threads = None,
    context: options.Context = True,
    min_score: options.MinScore = 0.0,
) -> None:
    """Tag over HTTP, with a page to try it. Set LETTERTAG_TOKEN to demand a bearer token."""
    require_extra("serve", "Serving", "fastapi", "uvicorn", "prometheus_client")
    from lettertag.integrations.server.app import create_app
    from lettertag.integrations.server.serving import serve

    if (token := os.environ.get("LETTERTAG_TOKEN")) is not None and not token.strip():
        raise LettertagError("LETTERTAG_TOKEN is empty. Set it to a secret, or unset it.")
    taggers: dict[str, Tagger] = {}
    for model in models or BUILT_IN:
        tagger = load(model, threads=1, context=context, min_score=min_score)
        if (name := re.sub(r"[^\w.-]", "-", tagger.model.name)) in taggers:
            raise LettertagError(f"Two models are called {name}. Rename the folder of one.")
        taggers[name] = tagger
    app = create_app(taggers, token=token and token.strip(), threads=available_threads(threads))
    serve(app, host, port)
