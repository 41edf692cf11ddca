import pytest
import torch
from torch.nn import functional

from lettertag.nn import CharConv, Spellings
from lettertag.nn.encoders import ENCODERS
from lettertag.nn.layers import Dropout
from lettertag.nn.word_encoder import WordEncoder

GRID = torch.tensor(
    [[2, 3, 4, 0, 0, 0], [5, 0, 0, 0, 0, 0], [3, 3, 2, 6, 7, 2], [4, 2, 0, 0, 0, 0]]
)
LENGTHS = [3, 1, 6, 2]
OUT_WIDTHS = {"char-lstm": 50, "densenet9": 90, "intnet5": 192, "intnet9": 288}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_convolutions_equal_pytorchs_word_by_word():
    conv = CharConv(in_width=3, n_filters=2, kernel_widths=(3, 4, 5))
    features = torch.randn(12, 3)
    expected = [
        torch.cat(
            [
                functional.conv1d(functional.pad(word.T, padding), kernel.transpose(1, 2))
                for kernel, padding in zip(conv.kernels, [(1, 1), (1, 2), (2, 2)], strict=True)
            ]
        ).T
        for word in features.split(LENGTHS)
    ]
    torch.testing.assert_close(conv(features, Spellings(GRID)), torch.cat(expected))


def test_the_maximum_and_its_gradient_stay_within_words():
    features = (torch.randn(12, 3) - 5).requires_grad_()
    found = Spellings(GRID).max_over_chars(features)
    expected = torch.stack([word.amax(dim=0) for word in features.split(LENGTHS)])
    assert torch.equal(found, expected)
    assert torch.equal(*(torch.autograd.grad(v.sum(), features)[0] for v in (found, expected)))


@pytest.mark.parametrize("name", ENCODERS)
def test_a_word_is_the_same_alone_and_in_a_batch(name):
    encoder = ENCODERS[name]().eval()
    embedded = torch.randn(12, encoder.char_width)
    batched = encoder(embedded, Spellings(GRID))
    assert batched.shape == (4, OUT_WIDTHS.get(name, 30)) == (4, encoder.out_width)
    for row, word in enumerate(embedded.split(LENGTHS)):
        alone = encoder(word, Spellings(GRID[row : row + 1, : len(word)]))
        torch.testing.assert_close(alone[0], batched[row], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("name", "size"), [("intnet5", 133_536), ("intnet9", 291_936)])
def test_intnet_has_the_specified_number_of_parameters(name, size):
    assert sum(parameter.numel() for parameter in ENCODERS[name]().parameters()) == size


def test_the_attention_gate():
    encoder = WordEncoder(
        char_encoder=ENCODERS["char-cnn"](),
        n_chars=8,
        vector_width=300,
        attention=True,
        project_chars=False,
        projection_width=0,
        char_dropout=0,
        feature_dropout=0,
    )
    x = torch.randn(4, 300)
    u, m, gate = encoder(GRID, x)
    w_1, b_1, w_2, b_2 = encoder.gate.parameters()
    z = torch.sigmoid(torch.tanh(torch.cat([x, m], dim=1) @ w_1.T + b_1) @ w_2.T + b_2)
    torch.testing.assert_close((gate, u), (z, z * x + (1 - z) * m))
    assert sum(parameter.numel() for parameter in encoder.gate.parameters()) == 270_600


def test_dropout_has_its_rate_and_keeps_the_mean():
    dropped = Dropout(0.3)(torch.ones(999, 101))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
