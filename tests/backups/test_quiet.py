"""When a listing waits to see whether a file is written again. The pause is recorded, not taken."""

import time
from pathlib import Path

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import job_state, listing

LOG = job_state.log_of("", "run-1", "stdout")


def workspace_with_job(path, state, *more_files):
    folder = Path(job_state.folder_of(str(path), "run-1"))
    folder.mkdir(parents=True)
    job_state.record(str(folder), {"state": state})
    for name in (LOG, *more_files):
        (path / name).parent.mkdir(exist_ok=True)
        (path / name).write_text("{}")
    return {"name": "w", "path": str(path), "scope": "outputs"}


@pytest.mark.parametrize(
    ("state", "more_files", "waits"),
    [
        ("succeeded", [], False),
        ("running", [], True),
        ("succeeded", ["logs/own.log"], True),
        ("succeeded", ["output/model.pt"], True),
        ("succeeded", [f".gpupool/jobs/run-1/{job_state.HANDLE}"], True),
    ],
)
def test_only_the_streams_of_a_job_that_ended_here_are_not_waited_for(tmp_path, monkeypatch, state, more_files, waits):
    pauses, now = [], time.time()
    item = workspace_with_job(tmp_path, state, *more_files)
    monkeypatch.setattr(time, "time", lambda: now)
    monkeypatch.setattr(time, "sleep", pauses.append)
    assert LOG in listing.list_item(item, None, False, lambda *_: None)["files"]
    assert any(pauses) == waits


def test_a_stream_that_an_ended_jobs_child_keeps_open_is_unfinished(tmp_path):
    item = workspace_with_job(tmp_path, "succeeded")
    with (tmp_path / LOG).open("a"):
        assert listing.list_item(item, None, False, lambda *_: None)["unfinished"] == [LOG]


def test_a_clock_that_steps_back_does_not_lengthen_the_wait(tmp_path, monkeypatch):
    item = workspace_with_job(tmp_path, "running")
    pauses, clock = [], [time.time()]
    monkeypatch.setattr(time, "time", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", pauses.append)
    listing.list_item(item, None, False, lambda *_: clock.insert(0, clock[0] - 3600))
    assert pauses == [1]
