"""Each condition on a real host. GPUs and their faults are simulated, and so is the clock where time must pass."""

import json
from datetime import timedelta

import pytest

import gpupool
from ansible_collections.gpupool.core.plugins.module_utils.errors import PoolError
from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.check import check_alerts, check_now
from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.firing import firing_alerts
from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import add_rule
from ansible_collections.gpupool.core.plugins.plugin_utils.backups.create import backup_run
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.take import claim as take
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Run
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.follow import wait
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.launch import launch
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import get_run, open_run
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ensure_server
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.spec import ServerSpec
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.result import TickResult
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.tick import tick
from ansible_collections.gpupool.core.plugins.plugin_utils.workspaces.prepare import prepare_workspace
from tests.lab import faults

from .conftest import enrolled, heat, later


def finished_job(context, name, script):
    run = open_run(context, name, name, ["sh", "-c", script])[0]
    held = take(context, ClaimRequest(name, "one", duration=timedelta(hours=1), run_id=run.id))
    prepare_workspace(context, "one", name, held.id)
    launch(context, run, held.id, {}, None)
    return wait(context, get_run(context, run.id))


def starts(hook):
    """Each new title up to its second colon."""
    return [":".join(title.split(":")[:2]) for title in hook.news()]


def test_unknown_is_not_cleared(lab, user, host, hook):
    context, two = user.context(), enrolled(lab, user, "two", tags=["far"])
    add_rule(context, "lab", ["gpu_temperature", "host_down"], [hook.url])
    add_rule(context, "far", ["gpu_temperature"], [hook.url], tags=["FAR"])
    heat(host, 91)
    tick(context)
    assert len(hook.news()) == 1
    heat(host, 40)
    tick(context, ["two"])
    tick(context.acting_as("eve", "eve@elsewhere"))
    faults.unload_driver(host.gpus)
    tick(context)
    assert hook.news() == []
    faults.repair(host.gpus)
    host.stop()
    gpupool.Pool(user.memory).import_starter()
    tick(context), tick(context)
    assert starts(hook) == ["FIRING: one is down"]
    assert "pitfall" not in hook.last[0]["message"]
    host.start()
    tick(context)
    assert hook.news() == ["CLEARED: GPU 0 of one is at 40 C", "CLEARED: one answers again"]
    heat(two, 91)
    assert sorted(each.rule for each in check_now(context).fired) == ["far", "lab"]


def test_one_missed_answer_and_a_refused_login_are_no_outage(user, host, hook):
    context = user.context()
    add_rule(context, "down", ["host_down"], [hook.url])
    host.stop()
    missed = pool_status(context).servers
    host.start()
    check_alerts(context, missed, TickResult(time=context.now()))
    (host.home / ".ssh" / "authorized_keys").write_text("")
    host.drop_connections()
    assert "refused login" in check_now(context).warnings[0]
    assert not hook.tries


def test_the_hold_time_starts_again_after_a_dip(user, host, hook):
    add_rule(user.context(), "hot", ["gpu_temperature"], [hook.url], hold="10m")
    for minutes, degrees in [(0, 91), (5, 84), (6, 91), (15, 91)]:
        heat(host, degrees)
        assert not check_now(later(user, minutes=minutes)).firing
    assert check_now(later(user, minutes=17)).fired
    assert len(hook.news()) == 1


def test_faults_carry_their_pitfalls(user, host, hook):
    context, pool = user.context(), gpupool.Pool(user.memory)
    pool.record_pitfall("Driver upgraded", "Failed to initialize NVML: Driver/library version mismatch", "Reboot it.")
    pool.record_pitfall("Rack 2", "Its intake clogs.", "Clean the filter.", tags=["gpu_temperature"])
    pool.record_pitfall("Workers die in containers", "killed by signal: Bus error", "Use num_workers=0.")
    add_rule(context, "lab", ["gpu_fault", "gpu_temperature"], [hook.url])
    faults.mismatch_driver(host.gpus)
    check_now(context)
    assert starts(hook) == ["FIRING: The GPUs of one cannot be read"]
    assert "Reboot it." in hook.last[0]["message"]
    faults.repair(host.gpus)
    heat(host, 91)
    assert [[hit.title for hit in each.pitfalls] for each in check_now(context).fired] == [["Rack 2"]]
    assert len(hook.news()) == 2
    faults.drop_off_bus(host.gpus, 0, lists_the_rest=True)
    check_now(context)
    assert starts(hook) == ["FIRING: GPU 0 of one is faulty"]
    faults.repair(host.gpus)
    assert [each.when for each in check_now(context).cleared] == ["gpu_fault"]


@pytest.mark.parametrize("below", ["10GB", "5%"])
def test_low_disk_has_a_margin(user, host, hook, below):
    context = user.context()
    add_rule(context, "disk", ["low_disk"], [hook.url], below=below)
    (status,) = pool_status(context).servers
    for free, expected in [(9.5, []), (9, ["FIRING"]), (9.8, []), (None, []), (12, ["CLEARED"])]:
        seen = status.model_copy(update={"disk_free_gib": free, "disk_total_gib": 186, "observed_at": context.now()})
        check_alerts(context, [seen], TickResult(time=context.now()))
        assert [title.partition(":")[0] for title in hook.news()] == expected


def test_an_expiring_server_clears_when_extended_and_when_retired(user, host, hook):
    context = user.context()
    add_rule(context, "end", ["server_expiring"], [hook.url], below="3h")
    for expires in ("150m", "9h", "160m"):
        ensure_server(context, ServerSpec(name="one", expires=expires))
        check_now(context)
    host.stop()
    tick(later(user, hours=3))
    assert [title.partition(", ")[0] for title in hook.news()] == [
        "FIRING: one expires in 2h 30m",
        "CLEARED: one expires in 9h 0m",
        "FIRING: one expires in 2h 40m",
        "CLEARED: one has expired",
    ]


def test_idle_overdue_and_unclaimed(lab, user, host, hook):
    enrolled(lab, user, "free")
    context = user.context()
    ensure_server(context, ServerSpec(name="one", hourly_price=2.5))
    add_rule(context, "waste", ["idle_claim", "idle_server", "unclaimed_use"], [hook.url], hold="8m")
    held = take(context, ClaimRequest("notebook", "one"))

    def ticked(minutes):
        tick(later(user, minutes=minutes))
        return sorted(each.when for each in firing_alerts(context))

    assert ticked(0) == ticked(5) == []
    assert ticked(10) == ["idle_claim", "idle_server"]
    assert hook.news()[1].startswith("FIRING: one is paid for at 2.5 an hour, and is idle for ")
    mine = host.gpus.uuids.index(held.gpus[0])
    host.gpus.occupy(1 - mine, 9000, pid=4242, name="miner")
    assert ticked(15) == ["idle_claim"]
    host.gpus.occupy(mine, 9000)
    assert ticked(25) == ["unclaimed_use"]
    assert "without a claim, by miner" in hook.news()[-1]
    host.gpus.vacate(1 - mine)
    assert ticked(30) == []

    add_rule(context, "waste", ["overdue_claim"], [hook.url])
    late = take(context, ClaimRequest("late", "one", duration=timedelta(minutes=10)))
    host.stop()
    assert [each.summary for each in check_now(later(user, minutes=45)).fired] == [
        f"The claim {late.id} ('late' of ada) on one is overdue"
    ]
    host.start()
    gpupool.Pool(user.memory, "ada").release(late.id)
    assert check_now(later(user, minutes=46)).cleared


def test_each_new_failed_job_is_told_once_wherever_it_is(user, host, hook):
    context = user.context()
    gpupool.Pool(user.memory).record_pitfall(
        "Workers die", "DataLoader worker killed by signal: Bus error", "More shm."
    )
    backup_run(context, finished_job(context, "old-archived", "exit 1").id)
    finished_job(context, "old-open", "exit 1")
    add_rule(context, "jobs", ["failed_job"], [hook.url])
    script = "echo 'RuntimeError: DataLoader worker (pid 7) is killed by signal: Bus error' >&2; exit 3"
    backup_run(context, finished_job(context, "archived", script).id)
    finished_job(context, "open", "exit 137")
    check_now(context)
    assert hook.news() == [f"FIRING: The job {name} ({name!r} of ada) on one failed" for name in ("open", "archived")]
    assert "SIGKILL" in hook.last[0]["message"]
    assert "More shm." in hook.last[1]["message"]
    finished_job(context, "fine", "true")
    tick(context)
    assert not context.state().all(Run)
    assert not tick(context).changed
    assert hook.news() == []


def test_a_failed_backup_is_one_alert_for_the_command_and_the_ticks(user, host, hook, monkeypatch):
    context, blocked = user.context(), user.home / "not-a-folder"
    add_rule(context, "saves", ["failed_backup"], [hook.url])
    run = finished_job(context, "train", 'echo 1 > "$GPUPOOL_OUTPUT/result"')
    blocked.touch()
    monkeypatch.setenv("GPUPOOL_BACKUPS", str(blocked / "backups"))
    with pytest.raises((PoolError, OSError)):
        backup_run(context, run.id)
    assert check_now(context).fired
    assert tick(context).failures
    assert starts(hook) == [f"FIRING: The backup of {run.workspace} on one failed"]
    monkeypatch.delenv("GPUPOOL_BACKUPS")
    tick(context)
    assert [title[:22] for title in hook.news()] == ["CLEARED: The backup of"]


def test_a_failed_evacuation_clears_only_by_a_tick_that_gets_through(user, host, hook):
    context = user.context()
    add_rule(context, "saves", ["failed_backup"], [hook.url])
    ensure_server(context, ServerSpec(name="one", expires="30m"))
    host.stop()
    assert tick(context).failures
    assert starts(hook) == ["FIRING: A tick could not save the work on one"]
    host.start()
    check_now(context)
    check_alerts(context, pool_status(context).servers, TickResult(time=context.now(), deferred=["one"]))
    assert hook.news() == []
    tick(context)
    assert starts(hook) == ["CLEARED: A tick could not save the work on one"]


def test_what_a_protected_server_could_not_save(user, host, hook):
    context = user.context()
    add_rule(context, "saves", ["failed_backup"], [hook.url])
    statuses = pool_status(context).servers
    (seen,) = user.memory.glob("seen-*.json")
    cached = json.loads(seen.read_text())
    cached["content"]["guard"] = {"running": True, "done": False, "seconds_left": 60, "failures": ["nas is full"]}
    seen.write_text(json.dumps(cached))
    check_alerts(context, statuses, TickResult(time=context.now()))
    assert hook.news() == ["FIRING: one could not save its work by itself: nas is full"]
    assert check_now(context).cleared
