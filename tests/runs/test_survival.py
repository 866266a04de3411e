import json
import os
import shlex
import shutil
import signal
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from ansible_collections.gpupool.core.plugins.module_utils import lease_slots
from ansible_collections.gpupool.core.plugins.plugin_utils.claims import holding
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.take import claim
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.follow import confirm_launch, wait
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.launch import launch
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import get_run, open_run
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from ansible_collections.gpupool.core.plugins.plugin_utils.workspaces.prepare import prepare_workspace
from gpupool import Held, Pool, Unreachable
from tests.lab import faults
from tests.user import eventually


def start(context, command, run_id="a", **terms):
    """The set-up of the playbook, in this process."""
    run, _ = open_run(context, run_id, "n", command)
    held = claim(context, ClaimRequest("n", run_id=run.id, **terms))
    prepare_workspace(context, "one", claim_reference=held.id)
    return launch(context, run, held.id, {}, None)


def seen_by(user):
    return pool_status(user.context()).servers[0]


def test_detach_then_pick_up_across_a_dropped_connection(user, host, waiting_job):
    detached = user.json("run", "--name", "n", "--request-id", "a", "--detach", "--", *waiting_job)
    assert (detached["state"], detached["exit_code"], detached["backup"]) == ("running", None, None)
    assert "still running" in user.refusal(3, "release", detached["claim_id"])
    assert "has not ended" in user.refusal(3, "backup", "create", "--run", "a")

    follower = user.start("gpupool", "run", "--request-id", "a")
    assert follower.stdout.readline() == "started\n"
    host.stop()
    assert seen_by(user).runs[0].state == "unknown"
    (host.home / "go").touch()
    host.start()
    rest, progress = follower.communicate(timeout=300)
    assert (follower.returncode, rest) == (0, "done\n"), progress
    assert Path(user.json("backup", "list")[0]["location"], "output", "result").read_text() == "done\n"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_with_the_controller_gone_the_gpus_come_free_and_the_output_stays_on_record(
    user, host, outsider, waiting_job, how
):
    controller = user.start("gpupool", "run", "--name", "n", "--whole", "--", *waiting_job)
    assert controller.stdout.readline() == "started\n"
    if how == signal.SIGKILL:
        for child in psutil.Process(controller.pid).children(recursive=True):
            if child.is_running() and "ansible-playbook" in " ".join(child.cmdline()):
                child.kill()
    controller.send_signal(how)
    said = controller.communicate(timeout=300)[1]
    assert how == signal.SIGKILL or (controller.returncode, "--request-id" in said) == (130, True)
    assert seen_by(outsider).free_gpus == 0

    (host.home / "go").touch()
    eventually(lambda: seen_by(outsider).free_gpus == 2)
    [unsaved] = eventually(lambda: [run for run in seen_by(user).runs if run.state == "succeeded"])
    assert unsaved.collect_command in user.gpupool("status").stdout
    assert "not saved" in user.refusal(3, "server", "remove", "one")
    location = json.loads(user.execute(*shlex.split(unsaved.collect_command), "--json").stdout)["location"]
    assert Path(location, "output", "result").read_text() == "done\n"
    assert (seen_by(user).runs, seen_by(user).claims) == ([], [])


def test_two_runs_of_one_name_share_neither_gpu_nor_workspace(user, host, waiting_job):
    moment = user.context().now()
    first, second = (start(user.context(clock=lambda: moment), waiting_job, run_id) for run_id in "ab")
    assert (first.gpus != second.gpus, first.workspace != second.workspace) == (True, True)


def test_a_job_outlives_its_supervisor_and_is_lost_when_both_are_gone(user, host, outsider, waiting_job):
    run = start(user.context(), waiting_job)
    supervisor = psutil.Process(run.pid).parent()
    supervisor.kill()
    eventually(lambda: psutil.Process(run.pid).ppid() != supervisor.pid)
    assert (seen_by(user).runs[0].state, seen_by(outsider).free_gpus) == ("running", 1)
    os.killpg(run.pid, signal.SIGKILL)
    eventually(lambda: seen_by(outsider).free_gpus == 2)
    result = user.json("run", "--request-id", "a", code=125)
    assert (result["state"], result["exit_code"], result["backup"]["files"]) == ("lost", None, 2)


def test_a_running_job_keeps_its_gpus_past_expiry_and_through_a_wipe(user, host, outsider, waiting_job):
    start(user.context(), waiting_job, whole=True, duration=timedelta(seconds=1))
    eventually(lambda: seen_by(user).claims[0].is_task_expired)
    shutil.rmtree(host.lease_dir)
    eventually(lambda: seen_by(outsider).claims)
    with pytest.raises(Held, match="still working"):
        Pool(outsider.memory, outsider.agent).claim(task="t")
    (host.home / "go").touch()
    eventually(lambda: not seen_by(outsider).claims)


def test_a_forced_release_stops_nothing_and_the_job_spares_the_next_lease(user, host, outsider, waiting_job):
    run = start(user.context(), waiting_job, whole=True)
    pool = Pool(outsider.memory, outsider.agent)
    pool.release(run.claim_id, force=True)
    pool.claim(task="next", whole=True)
    (host.home / "go").touch()
    assert wait(user.context(), run).state == "succeeded"
    assert [each.agent for each in seen_by(user).claims] == ["ben"]


@pytest.mark.parametrize("delivered", [True, False])
def test_a_start_whose_answer_is_lost_runs_the_job_once(user, host, delivered):
    class DroppingLink:
        def execute(self, command, stdin, timeout):
            starts = json.loads(stdin)[3] == "start"
            output = real.execute(command, stdin, timeout) if delivered or not starts else None
            if starts:
                raise Unreachable("no answer")
            return output

    command = ["sh", "-c", 'echo ran >> "$HOME/count"']
    context = user.context()
    real = context.host(context.server("one")).carrier
    context.carriers["one"] = DroppingLink()
    with pytest.raises(Unreachable, match="may have started"):
        start(context, command)
    assert confirm_launch(user.context(dry_run=True), get_run(context, "a")).launched == delivered
    assert user.json("run", "--request-id", "a", "--name", "n", "--", *command)["state"] == "succeeded"
    assert (host.home / "count").read_text() == "ran\n"


def test_a_process_left_behind_does_not_keep_the_job_running(user, host):
    run = wait(user.context(), start(user.context(), ["sh", "-c", "sleep 600 & kill -TERM $$"]))
    assert (run.state, run.exit_code, seen_by(user).free_gpus) == ("failed", 143, 2)
    shutil.rmtree(run.workspace)
    assert "backup skip" in user.refusal(1, "backup", "create", "--run", "a")
    assert user.json("backup", "skip", "a")["changed"]
    assert seen_by(user).runs == []


def test_one_request_id_under_two_claims_starts_one_job(user, host):
    context = user.context()
    run, _ = open_run(context, "a", "n", ["sh", "-c", 'echo ran >> "$HOME/count"'])
    started = []
    for task in ("first", "second"):
        held = claim(context, ClaimRequest(task))
        prepare_workspace(context, "one", claim_reference=held.id)
        started.append(wait(context, launch(context, run, held.id, {}, None)))
    assert (started[0].workspace, (host.home / "count").read_text()) == (started[1].workspace, "ran\n")


def test_a_disk_that_is_away_for_a_moment_does_not_lose_the_job(user, host, waiting_job):
    run = start(user.context(), waiting_job)
    (host.home / "projects").rename(host.home / "away")
    assert seen_by(user).runs[0].state == "unknown"
    assert "not mounted" in user.refusal(1, "backup", "create", "--run", "a")
    (host.home / "away").rename(host.home / "projects")
    (host.home / "go").touch()
    assert wait(user.context(), get_run(user.context(), run.id)).state == "succeeded"


def test_an_interrupt_during_set_up_starts_nothing_and_frees_the_gpu(lab, user):
    host = lab.host("one")
    user.enrol(host)
    # Holds the run at the environment's look at the driver.
    faults.before_answering(host.gpus, f'[ $# = 0 ] && touch "{host.home}/held" && sleep 9')
    controller = user.start("gpupool", "run", "--name", "n", "--request-id", "a", "--", "true")
    eventually((host.home / "held").exists)
    controller.send_signal(signal.SIGINT)
    assert "before the job was started" in controller.communicate(timeout=300)[1]
    assert (controller.returncode, seen_by(user).free_gpus, seen_by(user).runs) == (130, 2, [])


def test_a_slow_set_up_keeps_renewing_its_lease(user, host, monkeypatch):
    def start_by():
        with lease_slots.locked(str(host.lease_dir)) as slots:
            return slots.read(held.gpus[0])["lease"]["start_by"]

    monkeypatch.setattr(holding, "_KEEP_ALIVE_SECONDS", 0.05)
    context = user.context()
    held = holding.find_claim(context, claim(context, ClaimRequest("n", run_id="a")).id)
    first = start_by()
    with holding.kept_alive(context, held):
        assert eventually(lambda: start_by() > first)
