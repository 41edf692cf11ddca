"""How a BiLSTM is written into an ONNX graph, in float32 or in int8.

ONNX Runtime's int8 LSTM takes its scales from the range of the batch's inputs and states, so a
sentence's result would depend on its batch. We pin both ranges: inputs are clipped and gain two
constant channels at the limits, and two extra hidden units are held saturated at +1 and -1.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from lettertag.arrays import Array

_SATURATING = 30.0
_LARGEST_WEIGHT = 63  # Seven bits: without VNNI, x86 would overflow on eight.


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

        names = ["W_scale", "W_zero", "R_scale", "R_zero"] if "W_scale" in arrays else []
        states, _, _ = graph.op(
            "com.microsoft::DynamicQuantizeLSTM" if names else "LSTM",
            *(x, given("W"), given("R"), given("B"), lengths, given("initial_h"), cells),
            *map(given, ["P", *names]),
            direction_s="bidirectional",
            hidden_size_i=arrays["B"].shape[1] // 8,
            outputs=3,
        )
        return states.setType(x.type().with_sizes([None, 2, None, arrays["B"].shape[1] // 8]))


def _to_int8(name: str, weight: Array) -> dict[str, Array]:
    scale = np.maximum(np.abs(weight).max(axis=2), 1e-8) / np.float32(_LARGEST_WEIGHT)
    codes = np.rint(weight / scale[..., None]).astype(np.int8).transpose(0, 2, 1)
    return {name: codes, f"{name}_scale": scale, f"{name}_zero": np.zeros(scale.shape, np.int8)}


def onnx_lstm(
    x: Tensor,
    lengths: Tensor,
    weight: Tensor,
    recurrent: Tensor,
    bias: Tensor,
    peepholes: Tensor | None,
    int8_limit: float | None,
) -> Tensor:
    """Takes `BiLstm`'s input and parameters, and traces as its output."""
    n_pins = 0 if int8_limit is None else 2
    width = recurrent.detach().numpy().shape[2]

    def by_gate(parameter: Tensor, order: list[int]) -> Array:
        """Gates in ONNX's order, with zeros for the pinned units and channels."""
        array = parameter.detach().numpy()
        trailing = array.shape[2:] if len(order) == 4 else ()
        gates = array.reshape(2, len(order), width, *trailing)[:, order]
        return np.pad(gates, [(0, 0), (0, 0)] + [(0, n_pins)] * (gates.ndim - 2))

    w, r, b = (by_gate(parameter, [0, 3, 1, 2]) for parameter in (weight, recurrent, bias))
    w, r = w.reshape(2, -1, w.shape[3]), r.reshape(2, -1, r.shape[3])
    cells = torch.zeros(2, 1, width + n_pins)
    arrays: dict[str, Array]
    if int8_limit is None:
        arrays = {"W": w, "R": r}
    else:
        arrays = _to_int8("W", w) | _to_int8("R", r)
        b[:, :, width:] = _SATURATING
        b[:, 3, -1] = -_SATURATING
        cells = torch.tensor([[[0.0] * width + [_SATURATING, -_SATURATING]]] * 2)
        limits = torch.tensor([int8_limit, -int8_limit]).expand(x.shape[0], x.shape[1], 2)
        x = torch.cat([x.clamp(-int8_limit, int8_limit), limits], dim=2)
    arrays["B"] = np.concatenate([b, np.zeros_like(b)], axis=1).reshape(2, -1)
    if peepholes is not None:
        arrays["P"] = by_gate(peepholes, [0, 2, 1]).reshape(2, -1)
    cells = cells.expand(-1, x.shape[0], -1)
    states: Tensor = _Node.apply(x.transpose(0, 1), lengths.int(), cells, arrays)  # type: ignore[no-untyped-call]
    if n_pins:
        states = states[..., :width]
    return states.permute(2, 0, 1, 3).reshape(x.shape[0], x.shape[1], 2 * width)
