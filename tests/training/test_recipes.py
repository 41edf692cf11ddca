import re
from pathlib import Path

import msgspec
import numpy as np
import pytest
import torch

import lettertag
from lettertag import Document, LettertagError
from lettertag.crf.moves import Lattice
from lettertag.nn.encoders import ENCODERS
from lettertag.runtime.decoding.decoder import Network, Sentences
from lettertag.training import run as training_run
from lettertag.training.data.examples import Examples
from lettertag.training.recipe import KEYS, Recipe, parse_settings, resolve

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.fixture
def trained(train_small, tmp_path, example, monkeypatch):
    """Gives a tagger, and the PyTorch network that it was exported from."""
    networks, export = [], training_run.export_model
    monkeypatch.setattr(
        training_run, "export_model", lambda n, *a, **k: networks.append(n) or export(n, *a, **k)
    )

    def train(recipe, settings=None, **options):
        data = list(lettertag.read(example))[:30]
        settings = {
            "epochs": 1,
            "projection_width": resolve(recipe).architecture.projection_width,
        } | (settings or {})
        return train_small(tmp_path / "m", data, settings, recipe=recipe, **options), networks[0]

    return train


every_network = pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        *((f"xin-{encoder}", {}) for encoder in ["none", *ENCODERS]),
        *((f"rei-{variant}", {}) for variant in ["word", "concat", "attention"]),
        ("fast", {"combiner": "attention"}),
    ],
)


@every_network
def test_the_exported_graphs_agree_with_pytorch(trained, recipe, settings):
    tagger, network = trained(recipe, settings)
    words, ids, bounds = Sentences.of([["Oslo", "in", "x"], ["Llanfairpwllgwyngyll", "42"], ["😀"]])

    def scores(halves: Network):
        return halves.score(halves.encode_words(words), ids, bounds)[:, : len(tagger.config.states)]

    expected = scores(network.for_tagging())
    tolerance = 0.01 if recipe == "fast" else 1e-4  # Its word table is int8.
    np.testing.assert_allclose(scores(tagger.model.network(int8=False)), expected, atol=tolerance)
    np.testing.assert_allclose(scores(tagger.model.network(int8=True)), expected, atol=0.03)


@every_network
@pytest.mark.filterwarnings("error::UserWarning")
def test_a_gpu_gives_the_processors_loss_and_gradients(trained, example, recipe, settings, gpu):
    no_dropout = {key: 0 for key in KEYS if key.endswith("_dropout")}
    tagger, network = trained(recipe, settings | no_dropout, device=gpu)
    assert tagger.model.training["device"] == "cuda"
    sentences = Examples(list(lettertag.read(example))[:30], network.recipe).sentences[:9]
    batch = network.prepare(sentences, np.random.default_rng(0))

    def loss_and_gradients(device):
        loss = network.to(device).train()(batch)
        gradients = torch.autograd.grad(loss, list(network.parameters()))
        return loss.item(), torch.cat([g.to_dense().flatten().cpu() for g in gradients])

    (loss, gradients), (expected_loss, expected) = map(loss_and_gradients, [gpu, "cpu"])
    assert loss == pytest.approx(expected_loss, rel=1e-3)
    assert (gradients - expected).norm() < 2e-3 * expected.norm()  # cuDNN multiplies in TF32.


def test_the_cosine_term_pulls_characters_towards_known_words_only(trained, example):
    _, network = trained("rei-attention")
    sentences = Examples(list(lettertag.read(example))[:30], network.recipe).sentences[:1]
    batch = network.prepare(sentences, np.random.default_rng(0))

    def loss_and_gradient(weight):
        network.recipe = resolve(network.recipe, {"cosine_weight": weight})
        loss = network(batch)
        return loss.item(), torch.autograd.grad(loss, network.embeddings.first)[0]

    (plain, plain_gradient), (whole, gradient) = loss_and_gradient(0), loss_and_gradient(1)
    x = network.embeddings.first[batch.rows[0]]
    m = network.word_encoder(torch.from_numpy(batch.chars), x).characters
    tokens = [*batch.tokens, -2, -1]  # The sentence's two edges count too.
    known = [t for t in tokens if batch.rows[0, t] != 0]
    assert 2 < len(known) < len(tokens)
    expected = sum(1 - m[t] @ x[t] / (m[t].norm() * x[t].norm()) for t in known)
    assert whole - plain == pytest.approx(expected.item(), rel=1e-4)
    torch.testing.assert_close(gradient, plain_gradient)


def test_rei_reads_every_digit_as_zero(trained):
    encode = trained("rei-concat")[0].model.network(int8=False).encode_words
    np.testing.assert_array_equal(*encode(["a17", "a92"]))


@pytest.mark.parametrize(("recipe", "has_own_vector"), [("xin-none", True), ("rei-word", False)])
def test_only_xin_keeps_vectors_of_words_outside_training(trained, file, recipe, has_own_vector):
    vectors = file("v.txt", "the 1 2 3\nzebra 3 1 -2\n")
    encode = trained(recipe, vectors=vectors)[0].model.network(int8=False).encode_words
    zebra, unknown = encode(["zebra", "qqq"])
    assert np.allclose(zebra, [3, 1, -2] if has_own_vector else unknown, atol=0.02)


def test_batches_follow_each_paper(example):
    documents, rng = list(lettertag.read(example)), np.random.default_rng(0)
    xin, rei = (Examples(documents, resolve(r)).batches(rng) for r in ("xin-none", "rei-word"))
    assert sorted(map(len, xin))[1:] == [10] * (len(documents) // 10)
    assert all(len(set(map(len, batch))) == 1 for batch in rei)
    assert sum(map(len, rei)) == len(documents)


def test_swapped_mentions_and_cut_sentences_stay_legal():
    tags = ["B-X", "I-X", "O", "B-X", "B-Y"] * 200 + ["B-Y", *["I-Y"] * 700]
    recipe = resolve("fast", {"swap_rate": 0.9}).sized_for(2000)
    examples = Examples([Document.from_words([["w"] * len(tags)], [tags])], recipe)
    assert sum(map(len, examples.sentences)) == len(tags)
    for batch in examples.batches(np.random.default_rng(0)):
        for sentence in batch:
            route = [-1, *sentence[:, 1], -1]
            assert examples.legal[route[:-1], route[1:]].all()


def test_a_file_and_settings_change_any_value(file):
    path = file("r.toml", 'base = "xin-intnet9"\nepochs = 3\n[encoder_options]\nchar_width = 8\n')
    recipe = resolve(path, parse_settings(["encoder_options.n_blocks=1", "metric=f0.5:i"]))
    values = recipe.settings()
    assert (values["epochs"], values["optimizer"], values["metric"]) == (3, "sgd", "f0.5:i")
    assert recipe.architecture.encoder_options == {"char_width": 8, "n_blocks": 1}


@pytest.mark.parametrize(
    ("recipe", "settings", "message"),
    [
        ("fast", {"epoch": 1}, "Did you mean 'epochs'"),
        ("xin-intnet", {}, "Did you mean 'xin-intnet"),
        ("fast", {"epochs": 0}, "epochs"),
        ("fast", {"char_dropout": 1.5}, "char_dropout"),
        ("fast", {"encoder": "char-cn"}, "Did you mean 'char-cnn'"),
        ("fast", {"encoder_options.n_block": 1}, "Did you mean 'n_blocks'"),
        ("rei-attention", {"encoder": "none"}, "needs a character encoder"),
    ],
)
def test_bad_recipes(train_small, tmp_path, recipe, settings, message):
    with pytest.raises(LettertagError, match=message):
        train_small(tmp_path / "m", settings=settings, recipe=recipe)


def test_no_two_parts_share_a_key():
    parts = msgspec.to_builtins(Recipe())
    assert sum(map(len, parts.values())) == len(KEYS)


def test_the_docs_explain_every_key():
    page = (DOCS / "training.md").read_text("utf-8")
    assert [key for key in KEYS if f"`{key}`" not in page] == []


@pytest.fixture
def documented_encoder():
    page = (DOCS / "papers.md").read_text("utf-8")
    return re.search(r"```python\n(.*?class GatedCnn.*?)```", page, re.DOTALL)[1]


def test_an_encoder_of_ones_own(trained, file, documented_encoder):
    path = file("mine.py", documented_encoder)
    tagger, _ = trained("fast", {"encoder": f"{path}:GatedCnn", "encoder_options.n_filters": 6})
    path.unlink()
    assert lettertag.load(tagger.model.folder).model.word_features(["a"], "characters").shape == (
        1,
        6,
    )


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("spellings.by_word(gated).mean(dim=1)", "alone and in a batch"),
        ("spellings.max_over_chars(gated).lgamma()", "cannot be exported"),
        ("torch.stack([w.amax(0) for w in gated.split(spellings.lengths.tolist())])", "ONNX"),
        ("gated", "fails on a batch"),
    ],
)
def test_a_faulty_encoder_is_refused_before_training(
    train_small, tmp_path, file, documented_encoder, result, message
):
    code = documented_encoder.replace("return spellings.max_over_chars(gated)", f"return {result}")
    path = file("mine.py", f"import torch\n{code}")
    with pytest.raises(LettertagError, match=message):
        train_small(tmp_path / "m", settings={"encoder": f"{path}:GatedCnn"})
    assert not (tmp_path / "m.checkpoint").exists()


@pytest.mark.parametrize(("n_labels", "is_linear"), [(12, False), (13, True)])
def test_many_labels_get_transitions_that_decode_in_linear_time(
    train_small, tmp_path, n_labels, is_linear
):
    data = [([f"w{n}", f"w{n - 1}"], [f"B-L{n}", f"B-L{n // 2}"]) for n in range(n_labels)] * 4
    transitions = train_small(tmp_path / "m", data).model.tables.transitions
    assert is_linear != bool(len(Lattice(transitions).moves().full_rows))
