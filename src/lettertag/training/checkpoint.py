"""The state of a run after each epoch, kept beside the model until the model is complete."""

import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from lettertag.errors import LettertagError
from lettertag.staging import staged

Groups = dict[str, dict[str, Tensor]]


class Checkpoint:
    """
    Args:
        identity: Everything that decides the run's result. Only the same run may resume.
    """

    def __init__(self, path: Path, identity: dict[str, Any]) -> None:
        self.path = path
        self._identity = json.loads(json.dumps(identity))

    def save(self, tensors: Groups, history: list[dict[str, float]]) -> None:
        flat = {
            f"{group}/{name}": tensor.detach().cpu().contiguous()
            for group, named in tensors.items()
            for name, tensor in named.items()
        }
        notes = {"identity": json.dumps(self._identity), "history": json.dumps(history)}
        with staged(self.path, overwrite=True) as draft:
            draft.write_bytes(safetensors.torch.save(flat, notes))

    def load(self) -> tuple[Groups, list[dict[str, float]]]:
        tensors: Groups = {}
        try:
            with safetensors.safe_open(self.path, "pt") as file:
                identity, history = (
                    json.loads(file.metadata()[k]) for k in ("identity", "history")
                )
                for key in file.keys():  # noqa: SIM118
                    group, _, name = key.partition("/")
                    tensors.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except (OSError, KeyError, TypeError, ValueError, safetensors.SafetensorError) as error:
            raise LettertagError(f"{self.path} is damaged ({error}). Delete it.") from error
        changes = [
            f"{key} was {identity.get(key)} and is now {value}"
            for key, value in self._identity.items()
            if identity.get(key) != value
        ]
        if changes:
            raise LettertagError(
                f"Cannot resume: {'; '.join(changes)}. Use the same, or delete {self.path}."
            )
        return tensors, history
