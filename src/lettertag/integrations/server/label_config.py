"""What a Label Studio project's labelling config shows of a task, and which labels it offers."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from xml.etree import ElementTree

from lettertag.errors import LettertagError

_VARIABLE = re.compile(r"\$([\w\[\].{}]+)", re.ASCII)
_STEP = re.compile(r"[^.\[\]]+")
# Label Studio's own template has PER, ORG and LOC, and the built-in model has OntoNotes' names.
_OTHER_NAMES = {
    "person": ["per"],
    "per": ["person"],
    "org": ["organization", "organisation"],
    "gpe": ["loc", "location", "place"],
    "fac": ["loc", "location", "place"],
    "loc": ["location", "place"],
}


class Choice(NamedTuple):
    control: str
    """The name of its `<Labels>`."""
    value: str


class _Control(NamedTuple):
    """One `<Labels>`."""

    name: str
    options: list[dict[str, str]]
    """The attributes of each `<Label>`."""
    variable: str
    """Where each task has more options, as in `$options`."""

    def named_choices(self, data: Mapping[str, Any]) -> Iterator[tuple[str, Choice]]:
        more = _look_up(data, self.variable.removeprefix("$"))
        for option in [*self.options, *(more if isinstance(more, list) else ())]:
            if isinstance(option, dict) and isinstance(value := option.get("value"), str):
                choice = Choice(self.name, str(option.get("alias") or value))
                for name in [value, *str(option.get("predicted_values", "")).split(",")]:
                    yield name.strip().lower(), choice


def _look_up(data: Mapping[str, Any], path: str) -> Any:
    """`doc.body` or `texts[0]`. As in Label Studio, a key spelt just so comes first."""
    if path in data:
        return data[path]
    found: Any = data
    for step in _STEP.findall(path):
        try:
            found = found[int(step) if isinstance(found, list) else step]
        except LookupError, TypeError, ValueError:
            return None
    return found


def _as_shown(value: Any) -> str | None:
    """Offsets count the text on screen, where a list is joined by commas."""
    parts = value if isinstance(value, list) else [value]
    return ",".join(map(str, parts)) if all(type(p) in (str, int) for p in parts) else None


@dataclass(frozen=True, eq=False)
class Interface:
    """One `<Text>`, and the `<Labels>` on it. With none, every label of the model's is offered."""

    name: str
    template: str
    controls: list[_Control]

    def text(self, data: Mapping[str, Any]) -> str | None:
        """The template with its variables filled in, or None if the task lacks one."""
        parts = _VARIABLE.split(self.template)
        if self.template.startswith("$") and self.template[1:] in data:
            parts = ["", self.template[1:]]  # Such as a column whose name has a hyphen.
        for at in range(1, len(parts), 2):
            value = _look_up(data, parts[at])
            # Tasks that were imported from plain text have this key.
            parts[at] = _as_shown(data.get("$undefined$") if value is None else value)
        return None if None in parts else "".join(parts)

    def choices(self, data: Mapping[str, Any], labels: list[str]) -> dict[str, Choice]:
        """The project's choice for each of the model's labels that it has one for."""
        if not self.controls:
            return {label: Choice("label", label) for label in labels}
        offered: dict[str, Choice] = {}
        for control in self.controls:
            offered = dict(control.named_choices(data)) | offered
        return {
            label: offered[name]
            for label in labels
            for name in reversed([label.lower(), *_OTHER_NAMES.get(label.lower(), ())])
            if name in offered
        }


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {name.lower(): value for name, value in element.items()}


def _is_in_task(text: Mapping[str, str]) -> bool:
    is_plain = text.get("encoding", "none") == "none"
    return is_plain and text.get("valuetype") != "url" and "resolver" not in text


def read_interfaces(config: str | None) -> list[Interface]:
    if not config:
        return [Interface("text", "$text", [])]
    if "<!ENTITY" in config:
        raise LettertagError("The labelling config defines XML entities. Remove them.")
    try:
        root = ElementTree.fromstring(config)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise LettertagError(f"The labelling config is not valid XML: {error}") from error
    texts = {
        text["name"]: Interface(text["name"], text.get("value", ""), [])
        for text in map(_attributes, root.iter("Text"))
        if "name" in text and _is_in_task(text)
    }
    for element in root.iter("Labels"):
        given = _attributes(element)
        options = [_attributes(label) for label in element.iter("Label")]
        control = _Control(given.get("name", ""), options, given.get("value", ""))
        for name in texts.keys() & given.get("toname", "").split(","):
            texts[name].controls.append(control)
    if not (interfaces := [text for text in texts.values() if text.controls]):
        raise LettertagError(
            "The labelling config needs <Labels> on a <Text> held in the task as plain text."
        )
    return interfaces
