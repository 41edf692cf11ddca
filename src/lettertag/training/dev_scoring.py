"""What the dev data decides: the best epoch, the weight of context, and the calibration."""

from msgspec.structs import replace

from lettertag.runtime.config import SUREST, ModelConfig
from lettertag.runtime.decoding.decoder import Network
from lettertag.runtime.tagger import Tagger
from lettertag.scoring import Metric, Scores, evaluate
from lettertag.scoring.calibration import fit_calibration
from lettertag.scoring.metrics import Counts
from lettertag.scoring.partial import PartialScores
from lettertag.text.conventions import Conventions
from lettertag.text.document import Document
from lettertag.text.tokenizer import Tokenizer

_CONTEXT_WEIGHTS = (2.0, 3.5, 5.0)


class DevScorer:
    """With `is_partial`, the dev data may miss spans."""

    def __init__(
        self, gold: list[Document], conventions: Conventions, metric: str, *, is_partial: bool
    ) -> None:
        if Metric.parse(metric).label is not None:  # Refuses one that the data lacks.
            evaluate(gold, gold, metric=metric, quiet=True)
        split = Tokenizer(conventions).split
        self._gold, self._metric, self._is_partial = gold, metric, is_partial
        self._unlabelled = [document.with_annotation(None, split) for document in gold]

    def score(self, config: ModelConfig, network: Network) -> Scores:
        predicted = Tagger(config, network).tag_many(self._unlabelled)
        scores = evaluate(self._gold, predicted, metric=self._metric, quiet=True)
        return PartialScores.of(scores) if self._is_partial else scores

    def tune(
        self, config: ModelConfig, network: Network, *, context: bool, calibrate: bool
    ) -> tuple[ModelConfig, Scores]:
        """The configuration to save, and its scores. Context stays off unless it helps."""
        candidates = [config]
        if context and any(len(document.sentences) > 1 for document in self._unlabelled):
            candidates += [replace(config, context_weight=w) for w in _CONTEXT_WEIGHTS]
        tried = ((candidate, self.score(candidate, network)) for candidate in candidates)
        config, scores = max(tried, key=lambda pair: pair[1].score)
        if self._is_partial:  # Calibration would give the chance that a span was marked.
            return config, scores
        if calibrate:
            config = replace(config, calibration=fit_calibration(scores, SUREST))
        if calibrate and config.nesting and scores.per_layer.get("nested", Counts()).gold:
            inner = replace(
                config.nesting, calibration=fit_calibration(scores, SUREST, nested=True)
            )
            config = replace(config, nesting=inner)
        return config, scores
