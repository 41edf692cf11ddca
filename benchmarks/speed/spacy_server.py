"""Our own server, with spaCy's entity recogniser behind it."""

import logging
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
import peers

from lettertag import Document, Span
from lettertag.integrations.server.app import create_app
from lettertag.integrations.server.serving import listen, serve
from lettertag.text.annotation import TextSpans


class SpacyTagger:
    def __init__(self, folder: str) -> None:
        self._nlp = peers.open_spacy(folder)

    def tag(self, text: str) -> Document:
        spans = [Span(e.start_char, e.end_char, e.text, e.label_) for e in self._nlp(text).ents]
        return Document(text, annotation=TextSpans(spans))


logging.basicConfig(level=logging.INFO, format="%(message)s")
app = create_app({"spacy": SpacyTagger(sys.argv[1])}, token=None, threads=1)
serve(app, listen("127.0.0.1", 0))
