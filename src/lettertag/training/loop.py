"""The training loop."""

import math
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from lettertag.errors import LettertagError
from lettertag.scoring import Scores
from lettertag.training.checkpoint import Checkpoint
from lettertag.training.data.examples import Examples
from lettertag.training.devices import has_bfloat16
from lettertag.training.network import TrainableNetwork
from lettertag.training.optimizers import Optimizer, learning_rate
from lettertag.training.progress import Progress, duration
from lettertag.training.recipe import Recipe

History = list[dict[str, float]]


def uses_bfloat16(recipe: Recipe, device: torch.device) -> bool:
    """On a GPU our products are too small to gain from it."""
    if recipe.optimisation.precision != "auto":
        return recipe.optimisation.precision == "bfloat16"
    return device.type == "cpu" and has_bfloat16(device)


def _has_stalled(history: History, patience: int) -> bool:
    scores = [record["dev"] for record in history]
    return 0 < patience < len(scores) and max(scores[-patience:]) <= max(scores[:-patience])


class Loop:
    """With `keeps_last`, the dev scores are shown but do not choose the epoch."""

    def __init__(
        self,
        network: TrainableNetwork,
        examples: Examples,
        seed: int,
        progress: Progress,
        *,
        keeps_last: bool,
    ) -> None:
        self._network, self._examples, self._recipe = network, examples, network.recipe
        self._seed, self._progress, self._keeps_last = seed, progress, keeps_last
        self._optimizer = Optimizer(network, self._recipe.optimisation)
        device = network.device
        self._precision = torch.autocast(
            device.type, torch.bfloat16, enabled=uses_bfloat16(self._recipe, device)
        )

    def best_epoch(self, history: History) -> int:
        """Counted from 1. Of equally good epochs the last has learned most."""
        scores = [0.0 if self._keeps_last else record["dev"] for record in history]
        return max(range(len(history)), key=lambda epoch: (scores[epoch], epoch), default=-1) + 1

    def run(self, score_dev: Callable[[], Scores], checkpoint: Checkpoint) -> History:
        """Train, going on from the checkpoint if there is one, and keep the best epoch."""
        history: History = []
        best: dict[str, Tensor] = {}
        if checkpoint.path.exists():
            saved, history = checkpoint.load()
        if history:
            best = saved["best"]
            self._network.load_state_dict(saved["network"])
            self._optimizer.restore(saved.get("optimizer", {}))
            self._progress.say(f"Going on after epoch {len(history)}.")
        n_epochs = int(self._recipe.stopping.epochs)
        while len(history) < n_epochs and not _has_stalled(history, self._recipe.stopping.patience):
            started = time.perf_counter()
            record = self._train_epoch(len(history))
            with self._precision:
                scores = score_dev()
            history.append(record | {"dev": scores.score})
            weights = self._network.state_dict()
            if is_best := self.best_epoch(history) == len(history):
                best = {name: tensor.clone() for name, tensor in weights.items()}
            state = {"network": weights, "best": best, "optimizer": self._optimizer.state()}
            checkpoint.save(state, history)
            left = (time.perf_counter() - started) * (n_epochs - len(history))
            self._progress.say(
                f"Epoch {len(history)}/{n_epochs}: loss {record['loss']:.4f}, "
                f"dev {scores.summary}"
                f"{' (best)' if is_best and not self._keeps_last else ''}, "
                f"{record['words_per_second']:,.0f} words/s, "
                f"{'at most ' if self._recipe.stopping.patience else ''}{duration(left)} left"
            )
        self._network.load_state_dict(best or self._network.state_dict())
        return history

    def _train_epoch(self, epoch: int) -> dict[str, float]:
        started = time.perf_counter()
        # Seeding each epoch afresh lets a resumed run draw the same numbers.
        rng = np.random.default_rng([self._seed, epoch])
        torch.manual_seed(rng.integers(2**63))
        self._network.train()
        batches = self._examples.batches(rng)
        total, n_words = 0.0, 0
        for step, sentences in enumerate(self._progress.each(batches, f"Epoch {epoch + 1}")):
            batch = self._network.prepare(sentences, rng)
            self._optimizer.will_read(batch.rows[0])
            with self._precision:
                loss = self._network(batch)
            total += loss.item()
            if not math.isfinite(total):
                raise LettertagError(
                    f"The loss became {total} in epoch {epoch + 1}: training diverged. "
                    "Lower the rate with --set learning_rate=..., or set clip_norm."
                )
            sizes = {"word": len(batch.tokens), "sentence": len(sentences), "batch": 1}
            (loss / sizes[self._recipe.optimisation.loss_per]).backward()
            self._optimizer.step(learning_rate(self._recipe, epoch, (step + 0.5) / len(batches)))
            n_words += len(batch.tokens)
        self._optimizer.will_read()
        seconds = time.perf_counter() - started
        return {"loss": total / n_words, "words_per_second": n_words / seconds}
