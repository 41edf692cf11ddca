import pytest
import torch

from lettertag.training.optimizers import LazyMomentum, _clip, learning_rate
from lettertag.training.recipe import resolve


def test_lazy_momentum_equals_dense_sgd():
    torch.manual_seed(0)
    dense = torch.randn(12, 3, requires_grad=True)
    table = dense.detach().clone()
    reference, lazy = torch.optim.SGD([dense], momentum=0.9), LazyMomentum(table, 0.9)
    for step in range(60):
        rate = reference.param_groups[0]["lr"] = 0.1 / (1 + step // 25)
        rows = torch.randperm(12)[:2]
        dense[rows].sin().sum().backward()
        reference.step()
        reference.zero_grad()
        lazy.catch_up(rows)
        lazy.step(rows, table[rows].cos(), rate)
    lazy.catch_up()
    torch.testing.assert_close(table, dense.detach())


@pytest.mark.parametrize(("largest", "factor"), [(2.5, 0.5), (9, 1)])
def test_clipping_scales_the_whole_gradient(device, largest, factor):
    gradients = [torch.tensor([[3.0]], device=device), torch.tensor([0.0, -4.0], device=device)]
    _clip(gradients, largest)
    assert [g.sum().item() for g in gradients] == pytest.approx([3 * factor, -4 * factor])


def test_xin_schedule_counts_completed_epochs():
    recipe = resolve("xin-intnet5")
    assert learning_rate(recipe, 0, 0.9) == 0.01
    assert learning_rate(recipe, 20, 0.5) == pytest.approx(0.005)
