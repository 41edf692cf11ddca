"""How a BiLSTM is written into an ONNX graph."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from lettertag.arrays import Array


class _Node(torch.autograd.Function):
    """Stands for one LSTM node while tracing, when only the shape of its result matters."""

    @staticmethod
    def forward(_: Any, x: Tensor, lengths: Tensor, cells: Tensor, arrays: Any) -> Tensor:
        return x.new_zeros(x.shape[0], *cells.shape)

    @staticmethod
    def symbolic(graph: Any, x: Any, lengths: Any, cells: Any, arrays: dict[str, Array]) -> Any:
        def given(name: str) -> Any:
            if name in arrays:
                return graph.op("Constant", value_t=torch.from_numpy(arrays[name].copy()))
            omitted = graph.op("prim::Constant")
            omitted.setType(torch.OptionalType.ofTensor())
            return omitted

        states, _, _ = graph.op(
            "LSTM",
            *(x, given("W"), given("R"), given("B"), lengths, given("initial_h"), cells),
            given("P"),
            direction_s="bidirectional",
            hidden_size_i=arrays["B"].shape[1] // 8,
            outputs=3,
        )
        return states.setType(x.type().with_sizes([None, 2, None, arrays["B"].shape[1] // 8]))


def onnx_lstm(
    x: Tensor,
    lengths: Tensor,
    weight: Tensor,
    recurrent: Tensor,
    bias: Tensor,
    peepholes: Tensor | None,
) -> Tensor:
    """Takes `BiLstm`'s input and parameters, and traces as its output."""
    width = recurrent.detach().numpy().shape[2]

    def by_gate(parameter: Tensor, order: list[int]) -> Array:
        """With the gates in ONNX's order."""
        array = parameter.detach().numpy()
        return array.reshape(2, len(order), -1)[:, order].reshape(array.shape)

    w, r, b = (by_gate(p, [0, 3, 1, 2]) for p in (weight, recurrent, bias))
    arrays = {"W": w, "R": r, "B": np.concatenate([b, np.zeros_like(b)], axis=1)}
    if peepholes is not None:
        arrays["P"] = by_gate(peepholes, [0, 2, 1]).reshape(2, -1)
    cells = torch.zeros(2, 1, width).expand(-1, x.shape[0], -1)
    states: Tensor = _Node.apply(x.transpose(0, 1), lengths.int(), cells, arrays)
    return states.permute(2, 0, 1, 3).reshape(x.shape[0], x.shape[1], 2 * width)
