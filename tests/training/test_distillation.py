import numpy as np
import pytest
import torch

import lettertag
from lettertag import Document, LettertagError
from lettertag.training.data.soft_labels import SoftLabels
from lettertag.training.devices import isolated_torch
from lettertag.training.distillation import teacher
from lettertag.training.distillation.augmentation import augmented
from lettertag.training.progress import Progress

SMALL = ["--set", "epochs=8", "--set", "hidden_width=30", "--set", "encoder=char-cnn"]


def test_teacher_and_student_learn_and_a_rerun_skips_the_teacher(
    cli, example, encoder, file, tmp_path, monkeypatch, device
):
    monkeypatch.setattr(teacher, "_RATE", 5e-3)  # This teacher starts from nothing.
    raw = file("raw.txt", "Zorblax sailed to Oslo. " * 30)
    command = ["distill", example, "--text", raw, "-o", tmp_path / "m", "--threads", 1, *SMALL]
    command += ["--device", device]
    own = ["--teacher", encoder, "--teacher-epochs", 40]
    status, table, progress = cli(*command, *own)
    _, theirs, ours = (row.split() for row in table.splitlines())
    assert status == 0
    assert min(float(theirs[-3]), float(ours[-3])) > 70
    assert "150 words of raw text" in progress
    assert "Model-labelled text" in (tmp_path / "m/README.md").read_text()

    monkeypatch.delattr(teacher.Teacher, "fine_tune")
    (tuned,) = (tmp_path / "m.teacher").glob("teacher-*")
    again = ["--overwrite", "--set", "epochs=1", "--lexicon", f"LOC={file('ports.txt', 'Oslo')}"]
    _, _, progress = cli(*command, "--teacher", tuned, *again)
    assert "taken as it is" in progress
    assert lettertag.load(tmp_path / "m", lexicon={"LOC": ["Visby"]}).model.rules.lexicon
    text = file("text.txt", "\n".join(document.text for document in lettertag.read(example)))
    alone = ["distill", "--text", text, "-o", tmp_path / "alone", "--device", device, *SMALL]
    assert "gives no tags" in cli(*alone, "--teacher", encoder)[2]
    _, table, progress = cli(*alone, "--teacher", tuned, "--test", example)
    assert float(table.split()[-3]) > 70
    assert progress.count("The teacher labels") == 3  # The training, dev and test words, once each.
    assert "all model-labelled" in (tmp_path / "alone/README.md").read_text()
    monkeypatch.delattr(teacher.Teacher, "label")
    _, again, _ = cli(*command, *own, "--overwrite", "--set", "epochs=1")
    assert again.splitlines()[1].split() == theirs


def test_each_word_gets_its_own_labels_in_any_batch(encoder, device):
    model = teacher.Teacher(str(encoder), torch.device(device), ["a", "b"])
    quiet = Progress(quiet=True)
    sentences = [["Oslo", "", "\ud800"], ["Q" * 99, "to"] * 90, ["Bergen"]]
    documents = [Document.from_words([words]) for words in sentences]
    alone = np.vstack([model.label([document], quiet) for document in documents])
    assert len(alone) == 184
    np.testing.assert_allclose(model.label(documents, quiet), alone, atol=0.02)


def test_a_teacher_reads_as_much_of_a_document_as_it_has_positions_for(encoder):
    model, quiet = (
        teacher.Teacher(str(encoder), torch.device("cpu"), ["a", "b"]),
        Progress(quiet=True),
    )

    def first_word_before(n_sentences, last):
        sentences = [["Oslo"] * 10] * n_sentences + [[last] * 10]
        return model.label([Document.from_words(sentences)], quiet)[:10].tobytes()

    assert first_word_before(45, "a") != first_word_before(45, "b")
    assert first_word_before(52, "a") == first_word_before(52, "b")


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_seed_decides_the_teacher(encoder, example, device):
    documents, quiet = list(lettertag.read(example))[:60], Progress(quiet=True)

    def labels(seed):
        with isolated_torch(1, seed, torch.device(device)):
            model = teacher.Teacher(str(encoder), torch.device(device), ["O", "B-PER"])
            model.fine_tune(documents, 1, quiet)
            return model.label(documents, quiet).tobytes()

    assert labels(1) == labels(1) != labels(2)


def test_states_take_the_scores_of_their_bio_spellings():
    soft = SoftLabels([["w"]], ["O", "B-X", "I-X", "I-Y"], -np.array([[1.0, 2, 3, 4]]), "")
    states = ["O", "S-X", "B-X", "E-X", "I-X", "S-Y", "B-Z"]
    assert (-soft.scores_of(states)).tolist() == [[1, 2, 2, 3, 3, 4, 30]]


def test_a_name_has_one_stand_in_throughout_its_document():
    documents = [Document.from_words([[f"n{n}", "ran"]] * 2, [["B-X", "O"]] * 2) for n in range(40)]
    copies = augmented(documents, True, 0)
    assert all(copy.sentences[0].words == copy.sentences[1].words for copy in copies)
    assert 15 < sum(a.text != b.text for a, b in zip(documents, copies, strict=True)) < 40


def test_a_missing_device_is_refused_before_the_data_is_read(encoder, tmp_path):
    with pytest.raises(LettertagError, match="not available"):
        lettertag.distill("gone.conll", teacher=encoder, output=tmp_path / "m", device="nope")


def test_a_missing_teacher_is_named(example, tmp_path):
    with pytest.raises(LettertagError, match="There is no teacher"):
        lettertag.distill(example, teacher=tmp_path / "gone", output=tmp_path / "m")
