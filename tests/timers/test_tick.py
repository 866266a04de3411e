"""GPUs are simulated, and so is the clock where a server expires. Claims run out by the host's real one."""

import json
import signal
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from ansible_collections.gpupool.core.plugins.module_utils import job_processes, overdue, tick_turn
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.holding import extend, set_countdown
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.take import claim as take
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Backup, Claim
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.follow import wait
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.launch import launch
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import get_run, open_run
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ensure_server
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.spec import ServerSpec
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.heartbeat import record_tick, tick_warnings
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.tick import tick
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.turn import turn_on
from ansible_collections.gpupool.core.plugins.plugin_utils.workspaces.prepare import prepare_workspace
from tests.lab import faults, needs_root
from tests.lab.processes import is_alive
from tests.user import eventually, snapshot

PLAYBOOK = Path(__file__).parents[2] / "playbooks" / "tick.yml"
SLEEPER = 'echo epoch-1 > "$GPUPOOL_OUTPUT/result"; exec sleep 600'
# Each child can be proven by one sign alone: its variables, the job's lock, its session, its parent.
STUBBORN = """
import os, signal, subprocess, sys, time
def leave(*_):
    open(os.environ["GPUPOOL_OUTPUT"] + "/checkpoint", "w").write("saved on TERM")
    sys.exit(0)
signal.signal(signal.SIGTERM, leave)
deaf = "trap '' TERM; echo $$ >> %s/pids; exec sleep 600" % os.environ["HOME"]
orphan = ["/bin/sh", "-c", '$1 /bin/sh -c "$0" &', deaf]
subprocess.run([*orphan, "setsid"])
subprocess.run([*orphan, "setsid"], env={}, close_fds=False)
subprocess.run(orphan, env={})
subprocess.Popen(["/bin/sh", "-c", deaf], env={}, start_new_session=True)
time.sleep(600)
"""


def later(user, **ahead):
    return user.context(clock=lambda: datetime.now(UTC) + timedelta(**ahead))


def start_work(context, server, name, command=None, **terms):
    """A claim with a workspace, and with a command a run's job."""
    run = open_run(context, name, name, command)[0] if command else None
    held = take(context, ClaimRequest(name, server, duration=timedelta(hours=1), run_id=run and run.id, **terms))
    prepare_workspace(context, server, name, held.id)
    if run:
        launch(context, run, held.id, {}, None)
    return context.state().first(Claim, id=held.id)


def make_overdue(context, *claims):
    for claim in claims:
        set_countdown(context, context.server(claim.server), claim, timedelta(milliseconds=1))


def audited(context, action):
    return [line for line in context.memory.log("audit.jsonl") if line["action"] == action]


def test_an_overdue_claim_is_saved_and_released_only_once_its_work_has_ended(user, host):
    ada, timer = user.context(), user.teammate("timer").context()
    claim = start_work(ada, "one", "by-hand")
    Path(claim.workspace, "output", "result").write_text("42")
    assert not tick(timer).changed
    make_overdue(ada, claim)

    def kept_because():
        result = tick(timer)
        assert not (result.released or result.stopped or result.failures)
        return result.warnings[-1]

    host.gpus.occupy(0, 30000)
    assert "GPU 0 is busy" in kept_because()
    (backup,) = ada.knowledge().all(Backup)
    assert Path(backup.location, "output", "result").read_text() == "42"
    host.gpus.vacate(0)
    faults.unload_driver(host.gpus)
    assert "GPUs is unknown" in kept_because()
    faults.repair(host.gpus)
    host.stop()
    assert "is overdue, and is kept" in kept_because()
    host.start()

    extend(ada, claim.id, timedelta(minutes=10))
    assert not overdue.release(str(host.lease_dir), claim.id, claim.gpus, "a tick that looked just before")
    assert "ends in 10m" in kept_because()
    make_overdue(ada, claim)
    before = snapshot(user.memory), snapshot(host.lease_dir)
    assert [each["id"] for each in user.json("tick", "--dry-run")["released"]] == [claim.id]
    assert (snapshot(user.memory), snapshot(host.lease_dir)) == before

    Path(claim.workspace, "output", "result").write_text("43")
    twins = [user.start("gpupool", "tick", "--json", "--agent", "timer") for _ in range(2)]
    results = [json.loads(twin.communicate(timeout=300)[0]) for twin in twins]
    assert [twin.returncode for twin in twins] == [0, 0]
    (saved,) = (backup for result in results for backup in result["backups"])
    assert (saved["server"], saved["scope"]) == ("one", "outputs")
    assert Path(saved["location"], "output", "result").read_text() == "43"
    assert [(line["agent"], line["holder"]) for line in audited(ada, "claim.release_overdue")] == [("timer", "ada")]
    assert pool_status(ada).servers[0].free_gpus == 2 and not tick(timer).changed


def test_an_overdue_claim_that_has_given_way_is_still_saved(user, host):
    context = user.context()
    claim = start_work(context, "one", "late", gpus=2)
    Path(claim.workspace, "output", "result").write_text("42")
    make_overdue(context, claim)
    newcomer = user.teammate("ben", own_memory=True)
    newcomer.enrol(host)
    taken = take(newcomer.context(), ClaimRequest("next", "one", gpus=2))
    result = tick(context)
    assert Path(result.backups[0].location, "output", "result").read_text() == "42"
    assert [each.id for each in pool_status(context).servers[0].claims] == [taken.id]


def test_only_a_job_that_asked_is_stopped_with_all_its_processes(user, host, monkeypatch):
    context = user.context()
    asked = start_work(context, "one", "asked", ["python3", "-c", STUBBORN], stop_when_overdue=True)
    other = start_work(context, "one", "other", ["sh", "-c", SLEEPER])
    pids = host.home / "pids"
    eventually(lambda: pids.exists() and len(pids.read_text().split()) == 4)
    children = [psutil.Process(int(pid)) for pid in pids.read_text().split()]
    run = get_run(context, "asked")
    assert overdue.stop_job(str(host.lease_dir), asked.id, asked.gpus, asked.workspace, "asked", 0) is None

    state = {"pid": run.pid, "started_at": run.started_at.timestamp()}
    with monkeypatch.context() as without_proc:  # As on a Mac.
        without_proc.setattr(job_processes, "_PROC", str(host.home / "absent"))
        # All but the child that only holds the lock.
        assert len(job_processes.JobProcesses(asked.workspace, "asked", state).alive()) == 4
        reused = {"pid": get_run(context, "other").pid, "started_at": state["started_at"] - 60}
        assert reused["pid"] not in job_processes.JobProcesses(asked.workspace, "asked", reused).alive()

    make_overdue(context, asked, other)
    with open(Path(asked.workspace, ".gpupool/jobs/asked/alive")) as lock:
        onlooker = subprocess.Popen(["sleep", "600"], cwd=asked.workspace, stdin=lock)
    try:
        host.gpus.occupy(1, 1000, onlooker.pid)
        assert [each.id for each in tick(user.context(dry_run=True)).stopped] == ["asked"]
        assert all(map(is_alive, children))
        result = tick(context, grace=2)
        assert onlooker.poll() is None and psutil.pid_exists(get_run(context, "other").pid)
    finally:
        onlooker.kill()
        onlooker.wait()
    assert not result.failures and not any(map(is_alive, children))
    assert [(each.id, each.killed, len(each.pids)) for each in result.stopped] == [("asked", True, 5)]
    assert ([each.id for each in result.released], result.closed) == ([asked.id], ["asked"])
    run = get_run(context, "asked")
    backup = context.knowledge().first(Backup, id=run.backup_id)
    assert run.state == "cancelled" and Path(backup.location, "output", "checkpoint").read_text() == "saved on TERM"
    assert "its job is still running" in result.warnings[-1]


def test_an_expiring_server_is_evacuated_then_retired_and_can_come_back(lab, user):
    host = lab.host("one")
    user.enrol(host, "--expires", "30m")
    context = user.context()
    claim = start_work(context, "one", "long", ["sh", "-c", SLEEPER])
    output = Path(claim.workspace, "output", "result")
    eventually(lambda: output.exists() and output.read_text())
    host.stop()
    assert user.json("tick", code=1)["failures"][0]["step"] == "evacuating"
    host.start()
    result = tick(context)
    assert [backup.scope for backup in result.backups][:1] == ["evacuation"] and not result.failures
    assert "one expires in" in " ".join(result.warnings) and not result.retired

    output.write_text("epoch-2")
    result = tick(later(user, minutes=31))
    assert result.retired == ["one"] and not result.closed and not context.server("one").enabled
    assert Path(result.backups[0].location, "output", "result").read_text() == "epoch-2"
    index = context.knowledge().all(Backup)
    host.stop()
    result = tick(later(user, minutes=32))
    assert (result.closed, [each.id for each in result.released], result.failures) == (["long"], [claim.id], [])
    assert get_run(context, "long").state == "lost" and context.knowledge().all(Backup) == index
    again = tick(later(user, minutes=33))
    assert not (again.changed or again.failures)

    assert "is retired" in ensure_server(later(user, hours=1), ServerSpec.of(name="one", enabled=True)).warnings[0]
    assert not context.server("one").enabled
    back = user.json("server", "set", "one", "--expires", "6h")["after"]
    assert (back["enabled"], back["retired_at"]) == (True, None)


def test_a_busy_or_failing_server_holds_up_no_other(lab, user):
    context, hosts = user.context(), {name: lab.host(name) for name in ("busy", "broken", "fine")}
    for name, host in hosts.items():
        ensure_server(context, ServerSpec.of(name=name, ssh=host.connect_string, lease_dir=str(host.lease_dir)))
        claim = start_work(context, name, name, ["true"])
        wait(context, get_run(context, name))
        if name == "broken":
            Path(claim.workspace).rename(host.home / "unmounted")
    busy = context.server("busy")
    with turn_on(context, busy, online=True):
        result = tick(context)
    assert (result.deferred, result.closed) == (["busy"], ["fine"])
    assert [failure.server for failure in result.failures] == ["broken"]

    turn = str(hosts["busy"].home / ".gpupool" / f"tick-{busy.id}")
    assert tick_turn.hold(turn, "another controller", 600)
    assert tick(context, ["busy"]).deferred == ["busy"]
    tick_turn.hold(turn, "another controller", 0.001)  # It dies, and its turn lapses.

    def play(*flags, code=0):
        return user.execute("ansible-playbook", PLAYBOOK, "-e", '{"tick_servers": ["busy"]}', *flags, code=code).stdout

    assert "closed the run busy" in play("--check", "--diff") and not get_run(context, "busy").backup_id
    assert "changed=1" in play() and get_run(context, "busy").backup_id
    assert "changed=0" in play()


@needs_root
def test_another_accounts_work_is_left_to_its_own_tick(lab, user):
    host = lab.host("one", accounts={"ben": None})
    user.enrol(host)
    ada, ben = user.context(), user.teammate("ben").context()
    ensure_server(ben, ServerSpec.of(name="one", ssh=host.connect_string_for("ben")))
    claim = start_work(ben, "one", "theirs", stop_when_overdue=True)
    make_overdue(ben, claim)
    result = tick(ada)
    assert not result.changed and "its own account" in result.warnings[0]
    assert "no recent tick has the login" in pool_status(ada).warnings[0]
    assert [each.id for each in tick(ben).released] == [claim.id]


def test_status_warns_while_nobody_ticks_and_ticks_leave_few_audit_lines(user, host):
    context = user.context()
    assert pool_status(context).warnings == []
    ensure_server(context, ServerSpec.of(name="one", expires="2d"))
    assert "timers are running on one, and nothing has ticked yet" in pool_status(context).warnings[0]
    for minute in range(60):
        record_tick(later(user.teammate("ben"), minutes=minute))
        assert tick_warnings(later(user, minutes=minute + 15), context.state()) == []
    assert len(audited(context, "tick.alive")) == 5
    assert "nothing has ticked for about" in tick_warnings(later(user, minutes=90), context.state())[0]


def test_watch_goes_on_past_a_broken_memory_and_ends_on_a_signal(user, host):
    ensure_server(user.context(), ServerSpec.of(name="one", expires="2d"))
    assert "from 1s" in user.refusal(2, "watch", "--every", "0")
    watcher = user.start("gpupool", "watch", "--every", "1s", "--json")
    guard = threading.Timer(120, watcher.kill)
    guard.start()
    results = map(json.loads, watcher.stdout)
    try:
        assert not next(results)["failures"]
        user.memory.rename(user.home / "moved")
        user.memory.write_text("not a folder")
        assert any(result["failures"] for result in results)
        user.memory.unlink()
        (user.home / "moved").rename(user.memory)
        assert any(not result["failures"] for result in results)
        watcher.send_signal(signal.SIGTERM)
        assert "Traceback" not in watcher.communicate()[1] and watcher.returncode == 0
    finally:
        guard.cancel()
        watcher.kill()
