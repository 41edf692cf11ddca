"""Outside files with known answers."""

import json

import pytest

import lettertag

# Sentences, words and spans, as the corpora's README gives them.
COUNTS = {
    "conll2003-en/dev.txt": (3250, 51362, 5942),
    "conll2003-en/train.txt": (14041, 203621, 23499),
    "conll2003-en/test.txt": (3453, 46435, 5648),
    "conll2002-es/train.txt": (8323, 264715, 18798),
    "conll2002-es/dev.txt": (1915, 52923, 4352),
    "conll2002-es/test.txt": (1517, 51533, 3559),
    "conll2002-nl/train.txt": (15806, 202644, 13344),
    "conll2002-nl/dev.txt": (2895, 37687, 2616),
    "conll2002-nl/test.txt": (5195, 68875, 3941),
    "conll2000/train.txt": (8936, 211727, 106978),
    "conll2000/test.txt": (2012, 47377, 23852),
    "ptb-sample/train.tsv": (3396, 81793, 0),
    "ptb-sample/dev.tsv": (273, 6327, 0),
    "ptb-sample/test.tsv": (245, 5964, 0),
    "germeval2014/dev.tsv": (2200, 41653, 2674),
    "germeval2014/test.tsv": (5100, 96499, 6178),
    "fce/train.tsv": (28731, 452833, 0),
    "fce/dev.tsv": (2191, 34748, 0),
    "fce/test.tsv": (2720, 41477, 0),
    "bc2gm/train.tsv": (12574, 355405, 15197),
    "bc2gm/dev.tsv": (2519, 71042, 3061),
    "bc2gm/test.tsv": (5038, 143465, 6325),
    "jnlpba/train.tsv": (16807, 445090, 46750),
    "jnlpba/dev.tsv": (1739, 47461, 4551),
    "jnlpba/test.tsv": (3856, 101039, 8662),
    "genia-pos/train.tsv": (16334, 397690, 0),
    "genia-pos/dev.tsv": (2174, 52697, 0),
    "genia-pos/test.tsv": (2036, 50556, 0),
    "conlleval/output.txt": (40, 961, 539),
    "ud-en-ewt/train.conllu": (12544, 204577, 0),
    "ud-en-ewt/dev.conllu": (2001, 25147, 0),
    "ud-en-ewt/test.conllu": (2077, 25094, 0),
    "uner-en-ewt/train.iob2": (12543, 204579, 7005 + 888),
    "uner-en-ewt/dev.iob2": (2001, 25149, 966),
    "uner-en-ewt/test.iob2": (2077, 25097, 1088),
    "uner-en-pud/test.iob2": (1000, 21176, 1075),
    "wikigold/train.txt": (1696, 39007, 3558),
    "wnut17/train.txt": (3394, 62730, 1975),
    "wnut17/dev.txt": (1009, 15733, 836),
    "wnut17/test.txt": (1287, 23394, 1079),
    "btc/train.txt": (6338, 99933, 8779),
    "btc/dev.txt": (1001, 15027, 1730),
    "btc/test.txt": (2001, 35428, 4376),
    "multiconer2-en/train.txt": (16778, 253011, 25449),
    "multiconer2-en/dev.txt": (871, 13323, 1296),
    "masc-ne/train.tsv": (6906, 135929, 5105),
    "masc-ne/dev.tsv": (393, 8229, 394),
    "masc-ne/test.tsv": (910, 21632, 621),
}


@pytest.mark.parametrize("name", COUNTS)
def test_corpus_counts(shared, name):
    n_sentences = n_words = n_spans = 0
    for document in lettertag.read(shared / "corpora" / f"{name}.gz"):
        n_sentences += len(document.sentences)
        n_words += sum(len(sentence.tags) for sentence in document.sentences)
        n_spans += len(document.spans)
    assert (n_sentences, n_words, n_spans) == COUNTS[name]


@pytest.mark.parametrize(
    ("name", "n_documents", "n_spans"),
    [
        ("tab/dev.jsonl", 72, 3334),
        ("presidio-synth/synth_dataset_v2.json", 1500, 2863),
        ("re-docred/dev.json", 500, 13153),
        ("genia-nested-yan/test.jsonl", 1732, 5119),
    ],
)
def test_corpora_of_records_need_no_option(shared, name, n_documents, n_spans):
    documents = list(lettertag.read(shared / "corpora" / f"{name}.gz"))
    assert (len(documents), sum(len(d.marks) for d in documents)) == (n_documents, n_spans)


def test_biocreative_counts(shared):
    documents = list(lettertag.read(shared / "corpora/bc2gm/official/GENE.eval.gz"))
    assert len(documents) == 5000
    assert sum(len(document.all_spans) + len(document.set_aside) for document in documents) == 6331


def assert_read_as_expected(path, expected):
    if "error" in expected:
        with pytest.raises(lettertag.LettertagError) as refusal:
            list(lettertag.read(path))
        assert all(part.lower() in str(refusal.value).lower() for part in expected["error"])
        return
    documents = list(lettertag.read(path, **expected.pop("options", {})))
    sentences = [sentence for document in documents for sentence in document.sentences]
    found = {
        "text": documents[0].text,
        "sentences": len(sentences),
        "tags": [sentence.tags for sentence in sentences],
        "spans": [[s.text, s.label] for document in documents for s in document.spans],
    }
    assert {key: found[key] for key in expected} == expected


def cases(folder):
    answers = sorted(folder.glob("*.expected.json"))
    assert answers
    for answer in answers:
        name = answer.name.split(".")[0]
        yield name, min(set(folder.glob(f"{name}.*")) - {answer}), json.loads(answer.read_bytes())


def test_reading_cases(shared, subtests):
    for name, path, expected in cases(shared / "cases/read"):
        with subtests.test(name):
            assert_read_as_expected(path, expected)


def test_found_cases(shared, subtests, cli):
    for name, path, expected in cases(shared / "cases/found"):
        with subtests.test(name):
            options = expected.get("options", {}).items()
            flags = (
                f"--{k.replace('_', '-')}={','.join(v) if k == 'labels' else v}" for k, v in options
            )
            status, _, message = cli("check", path, *flags)
            may_refuse = expected.pop("or_check_refuses", False)
            if expected.get("check_refuses") or (may_refuse and status):
                assert status == 2
                assert path.name in message
            else:
                assert status == (2 if "error" in expected else 0)
                assert_read_as_expected(path, expected)
