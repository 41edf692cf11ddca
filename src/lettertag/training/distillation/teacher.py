"""A Hugging Face encoder that labels words, for a student to learn from."""

import math
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lettertag.arrays import Array
from lettertag.errors import LettertagError
from lettertag.runtime.batching import grouped
from lettertag.runtime.words.pieces import for_tokenizer
from lettertag.text.document import Document
from lettertag.training.devices import has_bfloat16
from lettertag.training.optimizers import warm_up_then_decay
from lettertag.training.progress import Progress
from lettertag.training.vectors.pieces import from_pretrained, using_transformers

_BATCH_PIECES = 1024
_LEARNED_WINDOW = "lettertag_window"  # In the saved configuration.
_RATE = 6e-5
_FEWEST_STEPS, _MOST_EPOCHS = 300, 20


class _Window(NamedTuple):
    pieces: list[int]
    firsts: list[int]
    """The place of each word's first piece, which stands for the word."""
    start: int
    """The number of its first word, among those of all the documents."""


class Teacher:
    """
    Args:
        new_tags: If given, the encoder gets an untrained head for them.
    """

    def __init__(self, name: str, device: torch.device, new_tags: list[str] | None = None) -> None:
        # A GPU's fused attention gives other gradients each time.
        options: dict[str, Any] = {"attn_implementation": "eager"} if device.type == "cuda" else {}
        if new_tags:
            options |= {"id2label": dict(enumerate(new_tags)), "ignore_mismatched_sizes": True}
        self._tokenizer = from_pretrained("AutoTokenizer", name)
        self._model = from_pretrained(
            "AutoModelForTokenClassification", name, dtype=torch.float32, **options
        ).to(device)
        self._device, self.window = device, self._longest_window()
        self.tags = [tag for _, tag in sorted(self._model.config.id2label.items())]
        self.megabytes = 4 * sum(parameter.numel() for parameter in self._model.parameters()) / 1e6

    def _longest_window(self) -> int:
        """As many pieces as it has positions for, within a batch. RoBERTa leaves two unused."""
        positions = getattr(self._model.config, "max_position_embeddings", _BATCH_PIECES + 2) - 2
        return int(min(positions, self._tokenizer.model_max_length, _BATCH_PIECES)) // 8 * 8

    def _windows(self, documents: list[Document]) -> Iterator[_Window]:
        """Whole sentences of one document: as many as fit, and as it learned to read at once."""
        splitter = self._tokenizer.backend_tokenizer
        splitter.no_padding()
        splitter.no_truncation()
        distinct = list({w for doc in documents for s in doc.sentences for w in s.spellings})
        encoded = splitter.encode_batch_fast(for_tokenizer(distinct), add_special_tokens=False)
        unknown = [self._tokenizer.unk_token_id or 0]
        pieces_of = {w: e.ids[:20] or unknown for w, e in zip(distinct, encoded, strict=True)}
        frame = splitter.encode("a")
        n_opening = frame.special_tokens_mask.index(0)
        closing = frame.ids[len(frame.ids) - frame.special_tokens_mask[::-1].index(0) :]
        start, room = 0, self.window - n_opening - len(closing)
        learned = min(getattr(self._model.config, _LEARNED_WINDOW, room), room)
        for document in documents:
            parts = chain.from_iterable(
                grouped(map(pieces_of.__getitem__, s.spellings), lambda p: len(p) - 1, room)
                for s in document.sentences
            )
            for run in grouped(parts, lambda part: sum(map(len, part)) - 1, learned):
                pieces, firsts = frame.ids[:n_opening], []
                for word in chain.from_iterable(run):
                    firsts.append(len(pieces))
                    pieces += word
                yield _Window(pieces + closing, firsts, start)
                start += len(firsts)

    def _batches(self, windows: list[_Window]) -> list[list[_Window]]:
        """Of about as many pieces each, and in few shapes."""
        batches: list[list[_Window]] = []
        for length, run in groupby(sorted(windows, key=_padded_length), _padded_length):
            batches += grouped(run, lambda _: 0, _BATCH_PIECES // length)
        return batches

    def _scores(self, batch: list[_Window]) -> tuple[Tensor, Array]:
        """Each word's scores, and its number."""
        length = _padded_length(batch[0])
        real = np.arange(length) < np.array([len(window.pieces) for window in batch])[:, None]
        ids = np.full(real.shape, self._tokenizer.pad_token_id or 0)
        ids[real] = np.concatenate([window.pieces for window in batch])
        inputs = (torch.from_numpy(array).to(self._device) for array in (ids, real))
        scores = self._model(**dict(zip(["input_ids", "attention_mask"], inputs, strict=True)))
        places = [row * length + at for row, window in enumerate(batch) for at in window.firsts]
        numbers = np.concatenate([w.start + np.arange(len(w.firsts)) for w in batch])
        return scores.logits.flatten(end_dim=1)[places].float(), numbers

    def fine_tune(self, documents: list[Document], epochs: int | None, progress: Progress) -> None:
        """By default for two epochs, or for more if the data is small."""
        numbers = {tag: number for number, tag in enumerate(self.tags)}
        sentences = [sentence for document in documents for sentence in document.sentences]
        gold = torch.tensor(
            [numbers.get(tag, -100) for s in sentences for tag in s.tags or [""] * len(s.words)]
        )
        setattr(self._model.config, _LEARNED_WINDOW, self.window)
        batches = self._batches(windows := list(self._windows(documents)))
        setattr(self._model.config, _LEARNED_WINDOW, max(len(w.pieces) for w in windows))
        epochs = epochs or min(max(2, math.ceil(_FEWEST_STEPS / len(batches))), _MOST_EPOCHS)
        # The table of pieces is a third of the weights, and little is gained by changing it.
        self._model.train().get_input_embeddings().requires_grad_(False)
        learned = [parameter for parameter in self._model.parameters() if parameter.requires_grad]
        optimizer = torch.optim.AdamW(learned, fused=True)
        precision = torch.autocast(self._device.type, torch.bfloat16, has_bfloat16(self._device))
        for epoch in range(epochs):
            total = 0.0
            shuffled = [batches[number] for number in torch.randperm(len(batches)).tolist()]
            for step, batch in enumerate(progress.each(shuffled, f"Teacher's epoch {epoch + 1}")):
                with precision:
                    scores, words = self._scores(batch)
                loss = functional.cross_entropy(
                    scores, gold[words].to(self._device), reduction="sum"
                )
                if not math.isfinite(total := total + loss.item()):
                    raise LettertagError("The teacher's loss became NaN. Try another teacher.")
                (loss * len(batches) / len(gold)).backward()  # type: ignore[no-untyped-call]
                torch.nn.utils.clip_grad_norm_(learned, 1.0)
                done = (epoch + (step + 0.5) / len(batches)) / epochs
                optimizer.param_groups[0]["lr"] = _RATE * warm_up_then_decay(done)
                optimizer.step()
                optimizer.zero_grad()
            progress.say(f"Teacher's epoch {epoch + 1}/{epochs}: loss {total / len(gold):.4f}")

    def save(self, folder: Path) -> None:
        with using_transformers(str(folder)):
            self._model.save_pretrained(folder)
            self._tokenizer.save_pretrained(folder)

    @torch.no_grad()
    def label(self, documents: list[Document], progress: Progress) -> Array:
        """Each tag's log-probability at each word. Shape (n_words, n_tags)."""
        self._model.eval().to(torch.bfloat16 if has_bfloat16(self._device) else torch.float32)
        windows = list(self._windows(documents))
        labels = np.empty((sum(len(w.firsts) for w in windows), len(self.tags)), np.float16)
        for batch in progress.each(self._batches(windows), "Labelling"):
            scores, words = self._scores(batch)
            labels[words] = scores.log_softmax(dim=1).cpu().numpy()
        return labels


def _padded_length(window: _Window) -> int:
    return -(-len(window.pieces) // 8) * 8


def tags_of(name: str) -> list[str]:
    """Those of a model that is fine-tuned for labelling words already; none for another."""
    config = from_pretrained("AutoConfig", name)
    is_tagger = any("TokenClassification" in kind for kind in config.architectures or ())
    return list(config.id2label.values()) if is_tagger else []
