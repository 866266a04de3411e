import signal
from contextlib import suppress
from pathlib import Path

import psutil

from tests.lab import needs_root
from tests.lab.processes import is_alive
from tests.lab.system import cgroups_of
from tests.user import eventually

from .catalogue import CHECKOUT

RUNNER = CHECKOUT / "scripts/run-molecule"


def test_an_unknown_scenario_is_refused(user):
    assert "no scenario is named tock; there are: access" in user.execute(RUNNER, "tick", "tock", code=2).stderr


@needs_root
def test_a_signal_leaves_no_process_folder_or_cgroup(user):
    runner = user.start(RUNNER, "--jobs", "1", "power_cap", "tick")

    def scratch_with_a_lab():
        assert runner.poll() is None, runner.communicate()
        for child in psutil.Process(runner.pid).children():
            with suppress(psutil.Error, KeyError):
                folder = Path(child.environ()["MOLECULE_EPHEMERAL_DIRECTORY"])
                return (folder / "inventory/lab.json").exists() and folder
        return None

    try:
        folder = eventually(scratch_with_a_lab, 300)
        started = [each for each in psutil.process_iter(["cmdline"]) if str(folder) in str(each.info["cmdline"])]
    finally:
        runner.send_signal(signal.SIGTERM)
        printed, _ = runner.communicate()
    assert (runner.returncode, printed.split()[:2], printed.count("\n")) == (130, ["stopped", "power_cap"], 1)
    assert any("sshd" in str(each.info["cmdline"]) for each in started)
    assert [each for each in started if is_alive(each)] == []
    assert [path for path in (folder, *cgroups_of(folder / "lab/hosts/one/system").values()) if path.exists()] == []
