"""One recipe with one seed: trained, tested and kept in a folder, so that it is done only once."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lettertag.errors import LettertagError
from lettertag.formats import read, write
from lettertag.runtime.tagger import load
from lettertag.scoring import Scores, evaluate
from lettertag.staging import staged
from lettertag.text.document import Document
from lettertag.training import train
from lettertag.training.data.split import count_words, fingerprint
from lettertag.training.recipe import Recipe
from lettertag.training.vectors.sources import version_of

_IDENTITY, _RESULT, _PREDICTIONS, _MODEL = "run.json", "result.json", "predictions.jsonl", "model"


def _write_json(path: Path, content: Any) -> None:
    with staged(path, overwrite=True) as draft:
        draft.write_text(json.dumps(content, indent=1), "ascii")


@dataclass(frozen=True)
class Data:
    train: list[Document]
    dev: list[Document] | None
    test: list[Document]
    vectors: list[str]

    def identity(self) -> dict[str, str | None]:
        vectors = ", ".join(map(version_of, self.vectors)) or None
        parts = {"training data": self.train, "dev data": self.dev or [], "test data": self.test}
        return {name: fingerprint(docs) for name, docs in parts.items()} | {"vectors": vectors}


@dataclass(frozen=True)
class Trial:
    name: str
    recipe: Recipe
    seed: int
    folder: Path

    def _identity(self, data: dict[str, str | None]) -> dict[str, Any]:
        code = self.recipe.encoder_code()
        identity = data | {"encoder's code": code} | self.recipe.settings()
        return json.loads(json.dumps(identity))  # type: ignore[no-any-return]

    def changes(self, data: dict[str, str | None]) -> list[str]:
        """What differs from the run that is in the folder, if there is one."""
        if not self.folder.exists():
            return []
        try:
            before = json.loads((self.folder / _IDENTITY).read_bytes())
        except (OSError, ValueError) as error:
            if not any(self.folder.glob("[!.]*")):
                return []
            raise LettertagError(
                f"{self.folder} is not a run of ours. Name another output."
            ) from error
        return [key for key, value in self._identity(data).items() if before.get(key) != value]

    def begin(self, data: dict[str, str | None]) -> None:
        _write_json(self.folder / _IDENTITY, self._identity(data))

    @property
    def model(self) -> Path:
        return self.folder / _MODEL

    @property
    def is_done(self) -> bool:
        return (self.folder / _RESULT).exists()

    def run(self, data: Data, device: str) -> Trial:
        if not self.model.exists():
            train(
                data.train,
                data.dev,
                output=self.model,
                recipe=self.recipe,
                vectors=data.vectors or "none",
                seed=self.seed,
                threads=1,
                device=device,
                resume=True,
                quiet=True,
            )
        tagger = load(self.model, threads=1)
        started = time.process_time()  # Not the wall clock: other runs are going on.
        predicted = list(tagger.tag_afresh(data.test))
        speed = count_words(predicted) / max(time.process_time() - started, 1e-6)
        for document in predicted:
            document.source = None
        write(predicted, self.folder / _PREDICTIONS, overwrite=True)
        extra = {"tagging_words_per_second": speed, "context": tagger.uses_context}
        _write_json(self.folder / _RESULT, tagger.model.training | extra)
        return self

    def result(self) -> dict[str, Any]:
        """The model's training record, with its tagging speed."""
        return json.loads((self.folder / _RESULT).read_bytes())  # type: ignore[no-any-return]

    def scores(self, test: list[Document], metric: str) -> Scores:
        return evaluate(test, read(self.folder / _PREDICTIONS), metric=metric, quiet=True)
