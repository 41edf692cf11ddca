"""Label Studio's protocol for machine-learning backends."""

from typing import Any, NamedTuple
from xml.etree import ElementTree

from msgspec import Struct

from lettertag.errors import LettertagError
from lettertag.formats.records.label_studio import region
from lettertag.runtime.tagger import Tagger
from lettertag.text.highlighting import labelled_stretches

# Label Studio's own template has PER, ORG and LOC, and the built-in model has OntoNotes' names.
_OTHER_NAMES = {
    "person": ["per"],
    "per": ["person"],
    "org": ["organization", "organisation"],
    "gpe": ["loc", "location", "place"],
    "fac": ["loc", "location", "place"],
    "loc": ["location", "place"],
}


class Task(Struct):
    data: dict[str, Any]


class Setup(Struct):
    """Label Studio also sends its address and a token for itself. We use neither."""

    schema: str | None = None


class Prediction(Struct):
    tasks: list[Task]
    label_config: str | None = None


class _Interface(NamedTuple):
    from_name: str
    to_name: str
    field: str
    labels: dict[str, str]
    """The project's name for each of the model's labels that it has."""


def _interface(config: str | None, labels: list[str]) -> _Interface:
    if not config:
        return _Interface("label", "text", "text", {label: label for label in labels})
    if "<!ENTITY" in config:
        raise LettertagError("The labelling config defines XML entities. Remove them.")
    try:
        root = ElementTree.fromstring(config)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise LettertagError(f"The labelling config is not valid XML: {error}") from error
    texts = {text.get("name"): text for text in root.iter("Text")}
    control = next((c for c in root.iter("Labels") if c.get("toName") in texts), None)
    if control is None or (text := texts[control.get("toName")]).get("valueType") == "url":
        raise LettertagError("The labelling config needs <Labels> on a <Text> held in the task.")
    choices: dict[str, str] = {}
    for choice in control.iter("Label"):
        value = choice.get("value", "")
        for name in [*choice.get("predicted_values", "").split(","), value]:
            choices[name.strip().lower()] = choice.get("alias", value)
    renamed = {
        label: choices[name]
        for label in labels
        for name in reversed([label.lower(), *_OTHER_NAMES.get(label.lower(), ())])
        if name in choices
    }
    field = text.get("value", "").removeprefix("$")
    return _Interface(control.get("name", ""), text.get("name", ""), field, renamed)


def set_up(tagger: Tagger, request: Setup) -> dict[str, str]:
    return {"model_version": f"lettertag {tagger.model.name}"}


def predict(tagger: Tagger, request: Prediction) -> dict[str, Any]:
    interface = _interface(request.label_config, tagger.labels)
    # Tasks that were imported from plain text have the second key.
    texts = [t.data.get(interface.field, t.data.get("$undefined$")) for t in request.tasks]
    results = []
    for document in tagger.tag_many(text if isinstance(text, str) else "" for text in texts):
        spans = [span for span in labelled_stretches(document) if span.label in interface.labels]
        regions = [
            region(number, document.text, s.start, s.end, interface.labels[s.label], *interface[:2])
            | {"score": s.score}
            for number, s in enumerate(spans)
        ]
        # Sorting tasks by their least sure span brings those that need a person to the top.
        least = min((span.score for span in spans if span.score is not None), default=1.0)
        results.append({"result": regions, "score": least} | set_up(tagger, Setup()))
    return {"results": results}
