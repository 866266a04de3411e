import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.power import cycle


@pytest.fixture(autouse=True)
def _short_pauses_and_own_backups(monkeypatch, user):
    monkeypatch.setattr(cycle, "_PAUSE", 0.3)
    monkeypatch.setattr(cycle, "_PAUSE_FOR_WORK", 0.3)
    monkeypatch.setenv("GPUPOOL_BACKUPS", str(user.home / "backups"))
    user.env["GPUPOOL_BACKUPS"] = str(user.home / "backups")
