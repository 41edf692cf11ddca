"""The three optimisers and two schedules that recipes can name."""

import torch
from torch import Tensor

from lettertag.arrays import Array
from lettertag.training.network import TrainableNetwork
from lettertag.training.recipe import Optimisation, Recipe

_WARM_UP = 0.05


def warm_up_then_decay(done: float) -> float:
    return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))


def learning_rate(recipe: Recipe, epoch: int, fraction: float) -> float:
    """The rate after `epoch` whole epochs and `fraction` of the next."""
    settings = recipe.optimisation
    rate = float(settings.learning_rate)
    if settings.schedule == "inverse":
        return rate / (1 + settings.rate_decay * epoch)
    return rate * warm_up_then_decay((epoch + fraction) / int(recipe.stopping.epochs))


def _clip(gradients: list[Tensor], largest_norm: float) -> None:
    if gradients[0].is_cuda:  # Few kernels, and no waiting for their answer.
        norm = torch.nn.utils.get_total_norm(gradients)
        torch._foreach_mul_(gradients, (largest_norm / (norm + 1e-6)).clamp(max=1))
        return
    norm = torch.stack([g.flatten().dot(g.flatten()) for g in gradients]).sum().sqrt()
    if (factor := largest_norm / (norm.item() + 1e-6)) < 1:
        torch._foreach_mul_(gradients, factor)


class LazyMomentum:
    """SGD with momentum for an embedding table, equal to the dense update but paid per used row.

    A row without a gradient only coasts on its velocity v, so its place is known in closed form:
    after k steps it has moved by v (μ + μ² + ... + μᵏ) times the rate. This holds while the rate
    stays the same, so all rows catch up whenever it changes.
    """

    def __init__(self, table: Tensor, momentum: float) -> None:
        self._table, self._momentum = table, momentum
        self.velocity = torch.zeros_like(table)
        self._updated_at = torch.zeros(len(table), dtype=torch.int64, device=table.device)
        self._now, self._rate = 0, 0.0

    @torch.no_grad()
    def catch_up(self, rows: Tensor | slice = slice(None)) -> None:
        decay = (self._momentum ** (self._now - self._updated_at[rows]))[:, None]
        decay[decay < 1e-12] = 0  # Denormal numbers are slow.
        distance = self._rate * self._momentum * (1 - decay) / (1 - self._momentum)
        velocity = self.velocity[rows]
        self._table[rows] -= distance * velocity
        self.velocity[rows] = velocity * decay
        self._updated_at[rows] = self._now

    @torch.no_grad()
    def step(self, rows: Tensor, gradient: Tensor, rate: float) -> None:
        """`rows` are distinct, and have caught up."""
        if rate != self._rate:
            self.catch_up()
            self._rate = rate
        self._now += 1
        self.velocity[rows] = velocity = self._momentum * self.velocity[rows] + gradient
        self._table[rows] -= rate * velocity
        self._updated_at[rows] = self._now


class Optimizer:
    def __init__(self, network: TrainableNetwork, settings: Optimisation) -> None:
        self._clip_norm, self._table = settings.clip_norm, network.embeddings.first
        self._lazy = None
        if settings.optimizer == "sgd" and self._table.requires_grad:
            self._lazy = LazyMomentum(self._table, settings.momentum)
        self._parameters = [
            p for p in network.parameters() if not (self._lazy and p is self._table)
        ]
        # Biases, normalisation and transitions are not decayed.
        decayed = {p for n, p in network.named_parameters() if "bias" not in n and p.dim() > 1}
        decayed.discard(network.crf.weight)
        groups = [
            {
                "params": [p for p in self._parameters if (p in decayed) == use],
                "weight_decay": decay,
            }
            for use, decay in ((True, settings.weight_decay), (False, 0.0))
        ]
        self._inner: torch.optim.Optimizer
        if settings.optimizer == "adamw":
            self._inner = torch.optim.AdamW(groups, betas=(settings.momentum, 0.99), fused=True)
        elif settings.optimizer == "sgd":
            self._inner = torch.optim.SGD(groups, momentum=settings.momentum, fused=True)
        else:
            self._inner = torch.optim.Adadelta(groups, rho=settings.momentum, eps=1e-6)

    def will_read(self, rows: Array | None = None) -> None:
        """Call before these rows of the embedding, or all of them, are used."""
        if self._lazy:
            chosen = slice(None) if rows is None else torch.from_numpy(rows).to(self._table.device)
            self._lazy.catch_up(chosen)

    def step(self, rate: float) -> None:
        gradients = [p.grad for p in self._parameters if p.grad is not None]
        if self._lazy and self._table.grad is not None:
            sparse, self._table.grad = self._table.grad.coalesce(), None
            gradients.append(sparse.values())
        if self._clip_norm:
            _clip(gradients, self._clip_norm)
        if self._lazy:
            self._lazy.step(sparse.indices()[0], gradients[-1], rate)
        for group in self._inner.param_groups:
            group["lr"] = rate
        self._inner.step()
        self._inner.zero_grad()

    def state(self) -> dict[str, Tensor]:
        """For a checkpoint, after `will_read()`."""
        states = self._inner.state_dict()["state"]
        flat = {f"{n}.{key}": value for n, state in states.items() for key, value in state.items()}
        return flat | ({"velocity": self._lazy.velocity} if self._lazy else {})

    def restore(self, flat: dict[str, Tensor]) -> None:
        if self._lazy:
            self._lazy.velocity.copy_(flat.pop("velocity"))
        states: dict[int, dict[str, Tensor]] = {}
        for name, value in flat.items():
            number, _, key = name.partition(".")
            states.setdefault(int(number), {})[key] = value
        self._inner.load_state_dict(self._inner.state_dict() | {"state": states})
