import pytest

from lettertag.training.finetune import rehearsal


@pytest.fixture(autouse=True)
def short_rehearsal(monkeypatch):
    monkeypatch.setattr(rehearsal, "_REHEARSED_WORDS", 15_000)
