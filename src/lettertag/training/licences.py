"""The licences of what a model is made from, as the Hugging Face hub spells them."""

import json
import re
from contextlib import suppress
from pathlib import Path

from lettertag import hub
from lettertag.runtime.folder import CARD
from lettertag.runtime.model import Model
from lettertag.training.vectors.sources import public_name

Licences = dict[str, str | None]
"""By the name of each source. None where it states none."""

_FRONT_MATTER = re.compile(r"\s*---\s(.*?)^---", re.DOTALL | re.MULTILINE)
_LICENCE = re.compile(r"""^license:[\s"'\[-]*(\w[\w.+-]*)["'\]]*[ \r]*$""", re.MULTILINE)
_BINDS_DERIVED_WORK = re.compile(r"(cc-by-(nc|sa|nc-sa)|[al]?gpl)-\d\.\d")


def _in_card(card: bytes) -> str | None:
    front = _FRONT_MATTER.match(card.decode("utf-8-sig", "replace"))
    found = front and _LICENCE.search(front[1])
    return found[1].lower() if found else None


def _of_source(source: str) -> str | None:
    if hub.is_hub_id(source):
        return _in_card(hub.read_optional(source, CARD))
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        for meta in [*Path(source).glob("meta.json"), *Path(source).glob("*/meta.json")]:
            name: str = json.loads(meta.read_bytes())["license"]  # spaCy's, as "CC BY-SA 4.0".
            return "-".join(name.lower().removeprefix("gnu ").split()) or None
        return _in_card(Path(source, CARD).read_bytes())
    return None


def of_sources(sources: list[str]) -> Licences:
    """Of vectors and teachers, by file, folder or id on the hub."""
    return {public_name(source): _of_source(source) for source in sources}


def of_model(model: Model) -> Licences:
    """Its own, from its card, and those that it inherited."""
    inherited: Licences = model.training["inherits"]
    own = _in_card(model.files.get(CARD, b""))
    return inherited | {model.name: own or inherited.get(model.name)}


def passed_on(licences: Licences, base: Model | None) -> str | None:
    """The new model's: its base's, or one that binds derived work. None if these disagree."""
    binding = {name for name in licences.values() if _BINDS_DERIVED_WORK.fullmatch(name or "")}
    if not binding and base:
        binding = {licences[base.name]} - {"other", "unknown"}
    return binding.pop() if len(binding) == 1 else None
