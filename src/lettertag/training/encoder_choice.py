"""Finding the character encoder that a recipe names: one of ours, or a class in a user's file."""

import importlib
import inspect
import runpy
from collections.abc import Callable

from lettertag.errors import LettertagError
from lettertag.nn.encoders import ENCODERS, CharEncoder
from lettertag.runtime.config import Architecture
from lettertag.training.recipe import suggest


def is_custom(architecture: Architecture) -> bool:
    return ":" in architecture.encoder


def _find_class(name: str) -> Callable[..., CharEncoder]:
    """`name` is `file.py:Class` or `package.module:Class`."""
    home, _, class_name = name.rpartition(":")
    try:
        names = (
            runpy.run_path(home) if home.endswith(".py") else vars(importlib.import_module(home))
        )
    except (OSError, ImportError, SyntaxError) as error:
        raise LettertagError(f"Cannot load the encoder {name}: {error}") from error
    found = names.get(class_name)
    if not (isinstance(found, type) and issubclass(found, CharEncoder)):
        raise LettertagError(f"{home} has no subclass of lettertag.nn.CharEncoder {class_name!r}.")
    return found


def build_encoder(architecture: Architecture) -> CharEncoder | None:
    if architecture.encoder == "none":
        return None
    if not is_custom(architecture) and architecture.encoder not in ENCODERS:
        problem = suggest("encoder", architecture.encoder, ["none", *ENCODERS])
        raise LettertagError(f"{problem} One of your own is written FILE.py:CLASS.")
    factory = (
        _find_class(architecture.encoder)
        if is_custom(architecture)
        else ENCODERS[architecture.encoder]
    )
    known = inspect.signature(factory).parameters
    for option in architecture.encoder_options:
        if option not in known:
            raise LettertagError(suggest(f"option of {architecture.encoder}", option, known))
    shared = {
        key: getattr(architecture, key) for key in ("bottleneck_width", "peepholes") if key in known
    }
    try:
        encoder = factory(**shared | architecture.encoder_options)
    except (TypeError, ValueError, RuntimeError, ArithmeticError) as error:
        raise LettertagError(
            f"Cannot build {architecture.encoder} with {architecture.encoder_options}: {error}"
        ) from error
    if not (hasattr(encoder, "char_width") and hasattr(encoder, "out_width")):
        raise LettertagError(f"{architecture.encoder} must set self.char_width and self.out_width.")
    return encoder
