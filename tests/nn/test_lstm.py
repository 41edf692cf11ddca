"""The BiLSTM against the papers' equations, written out step by step."""

import io

import pytest
import torch

from lettertag.nn import BiLstm
from lettertag.runtime.network.graphs import Graph

LENGTHS = torch.tensor([3, 6, 1, 6, 2])
REAL = torch.arange(6) < LENGTHS[:, None]


def by_the_equations(lstm, sequence, direction):
    w_i, w_f, w_c, w_o = lstm.weight[direction].chunk(4)
    u_i, u_f, u_c, u_o = lstm.recurrent[direction].chunk(4)
    b_i, b_f, b_c, b_o = lstm.bias[direction].chunk(4)
    p_i, p_f, p_o = (0, 0, 0) if lstm.peepholes is None else lstm.peepholes[direction]
    h = c = torch.zeros(lstm.hidden_width)
    states = []
    for u in sequence.flip(0) if direction else sequence:
        i = torch.sigmoid(w_i @ u + u_i @ h + p_i * c + b_i)
        f = torch.sigmoid(w_f @ u + u_f @ h + p_f * c + b_f)
        c = f * c + i * torch.tanh(w_c @ u + u_c @ h + b_c)
        h = torch.sigmoid(w_o @ u + u_o @ h + p_o * c + b_o) * torch.tanh(c)
        states.append(h)
    return torch.stack(states[::-1] if direction else states)


@pytest.fixture(params=[True, False], ids=["peepholes", "plain"])
def lstm(request):
    torch.manual_seed(0)
    lstm = BiLstm(in_width=4, hidden_width=5, peepholes=request.param)
    for parameter in lstm.parameters():
        torch.nn.init.normal_(parameter, std=0.6)
    return lstm


def test_states_and_gradients(lstm):
    x = torch.randn(5, 6, 4, requires_grad=True)
    expected = torch.cat(
        [
            torch.cat([by_the_equations(lstm, row[:n], d) for d in (0, 1)], dim=1)
            for row, n in zip(x, LENGTHS, strict=True)
        ]
    )
    found = lstm(x, LENGTHS)[REAL]
    torch.testing.assert_close(found, expected)
    probe, inputs = torch.randn_like(found), [x, *lstm.parameters()]
    torch.testing.assert_close(
        torch.autograd.grad(found, inputs, probe), torch.autograd.grad(expected, inputs, probe)
    )


def test_final_states(lstm):
    x = torch.randn(5, 6, 4)
    ahead, back = (by_the_equations(lstm, x[0, :3], direction) for direction in (0, 1))
    torch.testing.assert_close(lstm.final_states(x, LENGTHS)[0], torch.cat([ahead[-1], back[0]]))


def exported(lstm):
    buffer, grid = io.BytesIO(), {0: "n", 1: "longest"}
    torch.onnx.export(
        lstm,
        (torch.zeros(2, 3, 4), torch.tensor([3, 2])),
        buffer,
        input_names=["x", "lengths"],
        output_names=["h"],
        dynamic_axes={"x": grid, "lengths": {0: "n"}, "h": grid},
        dynamo=False,
    )
    graph = Graph(buffer.getvalue())
    return lambda x, lengths: torch.from_numpy(graph.run("h", x=x.numpy(), lengths=lengths.numpy()))


@pytest.mark.filterwarnings("ignore")
def test_the_export_agrees_and_ignores_the_batch(lstm):
    run, x = exported(lstm), torch.randn(5, 6, 4)
    batched = run(x, LENGTHS)
    torch.testing.assert_close(batched[REAL], lstm(x, LENGTHS)[REAL], atol=1e-5, rtol=0)
    for row, n in enumerate(LENGTHS):
        assert torch.equal(run(x[row : row + 1, :n], n[None])[0], batched[row, :n])
