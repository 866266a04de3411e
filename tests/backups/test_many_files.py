"""What makes a backup of many files quick, and that it gives up no check."""

import os
import subprocess

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import filling, flushing, pumping
from ansible_collections.gpupool.core.plugins.plugin_utils.backups.create import backup_workspace
from ansible_collections.gpupool.core.plugins.plugin_utils.transfers.ends import source_at
from gpupool import PoolError
from tests.backups.work import content_of, settle, workspace_on


def test_many_small_files_arrive_whole_past_a_banner(lab, user, monkeypatch):
    user.enrol(lab.host("one", banner=True))
    workspace = workspace_on(user, megabytes=0)
    for number in range(flushing.MANY_FILES):
        (workspace / f"output/{number}.bin").write_bytes(pumping.RAW_MARK + os.urandom(number))
    settle(workspace)
    monkeypatch.setattr(pumping, "BATCH_BYTES", 200_000)
    monkeypatch.setattr(pumping, "read_as_text", None)
    backup = backup_workspace(user.context(), "one", str(workspace), user.home / "backups")
    assert content_of(f"{backup.location}/output") == content_of(workspace / "output")
    assert user.gpupool("backup", "verify", backup.id).returncode == 0


def test_a_failed_raw_read_names_its_cause(user, host):
    context = user.context()
    source = source_at(context, context.server("one"), {}, to_controller=True)
    host.stop()
    with pytest.raises(PoolError, match=r"one: .*refused"):
        source.read(str(host.home), [{"path": "a", "offset": 0, "length": 1}])


def test_a_link_placed_in_a_folder_that_was_already_checked_is_not_followed(tmp_path):
    entry = {"size": 1, "sha256": "", "executable": False}
    listing = {"files": {"door/first": entry, "door": {"link": str(tmp_path)}, "door/second": {"link": "x"}}}
    with pytest.raises(PoolError, match="outside"):
        filling.begin(str(tmp_path / "copy"), "", listing, None)
    assert os.listdir(tmp_path) == ["copy"]


@pytest.mark.parametrize("sync", ["fails", "is missing", "is not worth it"])
def test_each_file_and_folder_is_flushed_unless_their_file_system_was(tmp_path, monkeypatch, sync):
    """Simulates the failures of `sync`."""
    (tmp_path / "sub").mkdir()
    paths = [tmp_path / "a", tmp_path / "sub/b"]
    for path in paths:
        path.touch()
    monkeypatch.setattr(flushing, "MANY_FILES", 3 if sync == "is not worth it" else 2)
    if sync == "fails":
        monkeypatch.setattr(subprocess, "run", lambda argv, **_: subprocess.CompletedProcess(argv, 1))
    elif sync == "is missing":
        monkeypatch.setenv("PATH", str(tmp_path))
    flushed, fsync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.add(os.fstat(descriptor).st_ino) or fsync(descriptor))
    flushing.flush_files(str(tmp_path), list(map(str, paths)))
    assert flushed == {path.stat().st_ino for path in (*paths, tmp_path, tmp_path / "sub")}
