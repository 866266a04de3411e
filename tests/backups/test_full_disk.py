"""A full disk, simulated in this process."""

import errno
import os

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import files, filling


def test_the_error_names_the_file_that_found_no_room(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "pwrite", full)
    monkeypatch.setattr(os, "fsync", full)
    piece = {"name": "model.pt", "offset": 0, "length": 1, "size": 1, "sha256": "", "executable": False, "stat": None}
    with pytest.raises(OSError, match=r"No space left on device: .*/model\.pt"):
        filling.write(str(tmp_path), "", [piece], b"x")
    with pytest.raises(OSError, match=r"No space left on device: .*/manifest"):
        files.replace_file(str(tmp_path / "manifest"), b"x")
    assert list(tmp_path.iterdir()) == []
