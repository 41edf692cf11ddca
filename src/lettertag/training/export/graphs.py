"""Turning the PyTorch network into ONNX graphs."""

import copy
import io
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from lettertag.errors import LettertagError
from lettertag.nn.context_encoder import ContextEncoder
from lettertag.nn.word_encoder import WordEncoder
from lettertag.runtime.network.graphs import Graph
from lettertag.training.network import TrainableNetwork


class _WordOutputs(nn.Module):
    def __init__(self, encoder: WordEncoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, chars: Tensor, vectors: Tensor) -> tuple[Tensor, ...]:
        # Without a projection or characters, the output would be the input under another name.
        encoded, *others = self.encoder(chars, vectors)
        return encoded.clone(), *(output for output in others if output is not None)


class _WithEdges(nn.Module):
    def __init__(self, encoder: ContextEncoder, edges: Tensor | None) -> None:
        super().__init__()
        self.encoder, self.edges = encoder, edges

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        scores: Tensor = self.encoder(words, lengths, self.edges)
        return scores


def _export(
    module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], axes: dict[str, list[str]]
) -> bytes:
    buffer = io.BytesIO()
    # The tracing exporter takes a fraction of a second, where torch.export takes several.
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: dict(enumerate(names)) for name, names in axes.items()},
            opset_version=18,
            dynamo=False,
        )
    return buffer.getvalue()


def word_graph(network: TrainableNetwork) -> bytes:
    encoder = copy.deepcopy(network.word_encoder).cpu()
    chars = torch.tensor([[1, 1, 1, 1], [1, 0, 0, 0], [1, 1, 0, 0]])
    outputs = ["encoded"]
    outputs += ["characters"] * (encoder.char_encoder is not None)
    outputs += ["gate"] * (encoder.gate is not None)
    axes = {name: ["n_words"] for name in ["vectors", *outputs]} | {"chars": ["n_words", "longest"]}
    inputs = {"chars": chars, "vectors": torch.zeros(3, network.embeddings.width)}
    return _export(_WordOutputs(encoder), inputs, outputs, axes)


def context_graph(network: TrainableNetwork) -> bytes:
    encoder, edges = copy.deepcopy(network.context_encoder).cpu(), network.eval().edges()
    words = torch.zeros(2, 3, network.word_encoder.out_width)
    grid = ["n_sentences", "longest"]
    return _export(
        _WithEdges(encoder, None if edges is None else edges.cpu()),
        {"words": words, "lengths": torch.tensor([3, 2])},
        ["scores"],
        {"words": grid, "lengths": grid[:1], "scores": grid},
    )


def check_encoder(network: TrainableNetwork) -> None:
    """Refuse, before any training, an encoder that cannot be saved or depends on its batch."""
    name, encoder = (
        network.recipe.architecture.encoder,
        copy.deepcopy(network.word_encoder).cpu().eval(),
    )
    rng = np.random.default_rng(0)
    lengths = np.array([3, 1, 17, 8, 2])
    chars = rng.integers(1, network.inputs.alphabet.size, (5, 17))
    chars *= np.arange(17) < lengths[:, None]
    vectors = np.zeros((5, network.embeddings.width), np.float32)

    @torch.no_grad()
    def run(words: slice) -> Tensor:
        grid = torch.from_numpy(chars[words, : lengths[words].max()])
        result: Tensor = encoder(grid, torch.from_numpy(vectors[words])).characters
        return result

    def agree(one: Tensor, other: Tensor) -> bool:
        return one.shape == other.shape and torch.allclose(one, other, rtol=1e-3, atol=1e-4)

    try:
        batched = run(slice(None))
        alone = torch.cat([run(slice(word, word + 1)) for word in range(5)])
    except Exception as error:  # The user's own code can raise anything.
        raise LettertagError(
            f"The encoder {name} fails on a batch of words: {error}. "
            "It must turn (n_chars, char_width) into (n_words, out_width)."
        ) from error
    if not agree(batched, alone):
        raise LettertagError(
            f"The encoder {name} gives a word a different vector alone and in a batch. "
            "Keep padding and the other words out of it, as CharConv and max_over_chars do."
        )
    try:
        exported = Graph(word_graph(network)).run("characters", chars=chars, vectors=vectors)
    except Exception as error:
        raise LettertagError(f"The encoder {name} cannot be exported to ONNX: {error}") from error
    if not agree(batched, torch.from_numpy(exported)):
        raise LettertagError(
            f"The encoder {name} gives other vectors once exported to ONNX. "
            "Avoid Python numbers, loops and branches that depend on the input."
        )
