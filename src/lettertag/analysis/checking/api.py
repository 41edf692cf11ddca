"""Running every check on some files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from lettertag.analysis.checking import coverage, labels, sentences
from lettertag.formats import Corpus, losses
from lettertag.formats.notes import Notes
from lettertag.scoring.matching import scheme_of
from lettertag.text.annotation import TextSpans
from lettertag.text.convention_learning import learn_conventions
from lettertag.text.document import Document, kind_of
from lettertag.text.tokenizer import Tokenizer


@dataclass(kw_only=True)
class Findings:
    """What was found in one file."""

    file: str
    format: str
    scheme: str = "no labels"
    n_documents: int
    n_sentences: int
    n_words: int
    n_unknown_words: int = 0
    n_nested_spans: int
    is_model_labelled: bool
    labels: dict[str, int]
    error: str | None
    """Why no label was found, and what to do. Such a file does not pass."""
    notes: Notes = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        problems = {
            kind: {"count": count, "places": self.notes.places[kind]}
            for kind, count in self.notes.counts.items()
        }
        return {key: v for key, v in vars(self).items() if key != "notes"} | {"problems": problems}


def _uses(documents: list[Document]) -> Iterator[tuple[str, Document, int | None]]:
    """The label of each span, nested or set aside too, or of each plainly tagged word."""
    for document in documents:
        if isinstance(document.annotation, TextSpans):
            for mark in document.marks:
                yield mark.label, document, mark.line or document.line_at(mark.fragments[0][0])
            continue
        for _, number, first, _, label in sentences.labelled_runs([document]):
            yield label, document, sentences.line_of(document, number, first)


class _Checker:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.firsts: labels.Firsts = {}
        self.has_spans = False
        self._earlier: dict[str, str] = {}
        self._tokenizer: Tokenizer | None = None

    def check(self, corpus: Corpus) -> Findings:
        documents, notes = list(corpus), corpus.notes
        counts: Counter[str] = Counter()
        for label, document, line in _uses(documents):
            counts[label] += 1
            if label not in self.firsts:
                self.firsts[label] = notes, document.file, line
        cause = coverage.why_unlabelled(corpus, documents, counts)
        lengths = [len(sentence.words) for doc in documents for sentence in doc.sentences]
        annotations = [document.annotation for document in documents]
        findings = Findings(
            file=str(corpus.path),
            format=corpus.format,
            n_documents=len(documents),
            n_sentences=len(lengths),
            n_words=sum(lengths),
            n_nested_spans=sum(len(a.nested) for a in annotations if isinstance(a, TextSpans)),
            is_model_labelled=any(map(losses.is_by_model, documents)),
            labels=dict(counts.most_common()),
            error=cause and f"{corpus.name}: found no labels: {cause}",
            notes=notes,
        )
        coverage.note_unread_spans(documents, corpus.name, notes)
        if not cause:
            self.counts += counts
            self._check_labels(documents, findings)
        sentences.note_shared(documents, self._earlier, notes)
        return findings

    def _check_labels(self, documents: list[Document], findings: Findings) -> None:
        file, notes = findings.file, findings.notes
        findings.n_unknown_words = coverage.note_unknown_words(documents, notes)
        if findings.is_model_labelled:
            detail = "a score against them only measures agreement with that model"
            notes.add("files that are model-labelled", file, None, detail)
        if kind_of(documents) == "plain":
            findings.scheme = "plain tags"
            coverage.note_doubtful_tags(Counter(findings.labels), file, notes)
            return
        self.has_spans = True
        if raw := [document for document in documents if not document.presplit]:
            self._tokenizer = self._tokenizer or Tokenizer(learn_conventions(documents))
            sentences.note_unreachable(raw, self._tokenizer, notes)
        annotations = (document.annotation for document in documents)
        if raw or any(isinstance(a, TextSpans) and not a.columns for a in annotations):
            findings.scheme = "offsets"
        elif scheme := scheme_of(documents):
            findings.scheme = scheme
            sentences.note_illegal(documents, scheme, notes)
        sentences.note_inconsistent(documents, notes)
        coverage.note_mostly_empty(documents, file, notes)


def check(corpora: Sequence[Corpus]) -> list[Findings]:
    """Check each file, and the files against each other. The first is the training data."""
    checker = _Checker()
    results = list(map(checker.check, corpora))
    labels.note_similar(checker.counts, checker.firsts, has_spans=checker.has_spans)
    if results and not results[0].error:
        labels.note_untrained(checker.counts, results[0].labels, checker.firsts)
    return results
