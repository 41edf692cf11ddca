"""On real text. Each floor is a little under the figure in docs/redaction.md."""

import re
from collections import Counter

import lettertag


def test_names_go_and_little_else_does(shared):
    documents = list(lettertag.read(shared / "corpora/wnut17/dev.txt.gz"))
    results = lettertag.Redactor(style="mask").attempt([document.text] for document in documents)
    counts = Counter()
    for document, result in zip(documents, results, strict=True):
        labels = {at: span.label for span in document.spans for at in range(span.start, span.end)}
        masked = getattr(result, "text", document.text)
        for word in re.finditer(r"\w+", document.text):
            counts[labels.get(word.start()), masked[word.start()] == "█"] += 1

    def hidden(label):
        return counts[label, True] / (counts[label, True] + counts[label, False])

    assert hidden("person") > 0.88
    assert hidden(None) < 0.025
