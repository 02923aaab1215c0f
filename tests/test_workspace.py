"""An unfinished training run resumes only if nothing that it depends on has changed."""

import pytest

from shoalwatch import Listener, UsageError
from shoalwatch.training import workspace
from shoalwatch.training.job import TrainingJob
from shoalwatch.training.workspace import Workspace


@pytest.fixture
def reopen(tmp_path):
    """Opens the workspace of a run that has left a checkpoint. Its messages are in `reopen.messages`."""

    def reopen():
        job = TrainingJob(
            task="species", output=tmp_path / "model", method="any", budget=60, listener=listener
        )
        return Workspace(job, [(tmp_path / "cod.jpg", "cod")])

    listener, reopen.messages = Listener(), []
    listener.say = reopen.messages.append
    (tmp_path / "cod.jpg").write_text("one picture")
    reopen().checkpoint.touch()
    return reopen


def test_the_same_run_finds_its_checkpoint(reopen):
    assert reopen().checkpoint.exists()
    assert not reopen.messages


def test_after_an_upgrade_the_run_starts_again_and_says_so(reopen, monkeypatch):
    monkeypatch.setattr(workspace, "code_checksum", lambda *_: "another release")
    assert not list(reopen().root.glob("checkpoint-*"))
    assert "starts again" in reopen.messages[0]


def test_another_picture_under_the_same_name_is_another_run(reopen, tmp_path):
    (tmp_path / "cod.jpg").write_text("another one")
    with pytest.raises(UsageError, match="unfinished run with other labels"):
        reopen()
