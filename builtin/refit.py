"""Export `en-ner` and `en-pos` again from their weights, with no training. See docs/built-in.md.

They get the current format, the default recipe's widths and transitions, and a table of the words
that are frequent in many kinds of text.
"""

import argparse
import math
import tempfile
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from build import HERE, install
from msgspec.structs import replace
from sources import ALL_SOURCES, documents_of

from lettertag import Document
from lettertag.crf import Chain
from lettertag.nn.crf import Crf
from lettertag.runtime.decoding.decoder import Sentences
from lettertag.runtime.model import Model
from lettertag.training.data.examples import Examples
from lettertag.training.export.saving import Trained, export_model
from lettertag.training.finetune.widening import widened
from lettertag.training.network import TrainableNetwork
from lettertag.training.privacy import disclosures
from lettertag.training.recipe import resolve

_FITTING_SENTENCES = 1200  # Of each source.
_LISTED_WEIGHT = 300
Texts = dict[str, list[list[str]]]


def read_texts(corpora: Path) -> Texts:
    """Each source's sentences, less the documents that are left for testing."""
    return {
        name: [
            sentence.words
            for document in documents_of(name, corpora)[: source.most_documents]
            for sentence in document.words
        ]
        for name, source in ALL_SOURCES.items()
    }


def frequent_words(texts: Texts, listed: list[str]) -> list[str]:
    """A square root lets no one source decide. `listed` has the vectors' words, commonest first."""
    weights = Counter(
        {word: _LISTED_WEIGHT / math.sqrt(rank + 1) for rank, word in enumerate(listed)}
    )
    counts = [Counter(chain.from_iterable(sentences)) for sentences in texts.values()]
    totals = sum(counts, Counter())
    for own in counts:
        weights.update({word: math.sqrt(n) for word, n in own.items() if totals[word] > 1})
    return [word for word, _ in weights.most_common()]


def fit_transitions(crf: Crf, model: Model, texts: Texts) -> None:
    """Bring the CRF's distribution over paths as near to the model's as its form allows."""
    some = [words for sentences in texts.values() for words in sentences[:_FITTING_SENTENCES]]
    distinct, ids, bounds = Sentences.of(some)
    network = model.network(int8=True)
    scores = network.score(network.encode_words(distinct), ids, bounds)
    wanted = Chain(network.transitions).posterior(scores, bounds, count=True).transition_counts
    optimizer = torch.optim.Adam(crf.parameters(), 0.1)
    for _ in range(150):
        transitions = crf.transitions()
        found = Chain(transitions.detach().numpy()).posterior(scores, bounds, count=True)
        optimizer.zero_grad()
        transitions.backward(torch.from_numpy(found.transition_counts - wanted).float())
        optimizer.step()
        optimizer.param_groups[0]["lr"] *= 0.985


def refit(name: str, texts: Texts, folder: Path) -> None:
    model, recipe = Model(name), resolve(HERE / f"{name}.toml")
    config, words = replace(model.config, languages=["English"]), model.training_words
    sample = Document.from_words([words[:1]], [config.states[:1]])
    torch.manual_seed(0)
    examples = Examples([sample], recipe, more_states=config.states)
    network = TrainableNetwork(recipe, config, model.vectors, examples)
    old = {key: torch.tensor(array) for key, array in model.parts.weights.items()}
    network.load_state_dict(widened(old, network.state_dict()), strict=False)
    if not np.allclose(network.crf.transitions().detach(), model.tables.transitions, atol=1e-4):
        fit_transitions(network.crf, model, texts)
    storable = frequent_words(texts, model.vectors.words)
    exported = export_model(network, model.vectors, storable=storable, typical=words)
    changed = "projection_width", "hidden_width", "full_matrix_labels", "table_words"
    settings = model.training["recipe"] | {key: recipe.settings()[key] for key in changed}
    record = model.training | {"recipe": settings, "parameters": network.count_parameters()}
    holds = disclosures(config, model.vectors, fewest=1, n_extra=0, n_listed=len(words))
    record |= {"licence": "cc-by-sa-4.0", "holds": holds}
    folder.mkdir()
    Trained(config, recipe.architecture, exported, words, record, None, model.rules).write(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    texts = read_texts(parser.parse_args().corpora)
    with tempfile.TemporaryDirectory() as scratch:
        for name in "en-ner", "en-pos":
            refit(name, texts, Path(scratch, name))
            install(Path(scratch, name))


if __name__ == "__main__":
    main()
