from datetime import UTC, datetime, timedelta

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import job_start, leases
from ansible_collections.gpupool.core.plugins.module_utils.errors import Unreachable
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.host import Host
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.submit import submit
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import list_jobs
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.waiting import wait_for_job
from ansible_collections.gpupool.core.plugins.plugin_utils.queues.dispatch import dispatch
from tests.user import snapshot

NOTE_RUN = 'echo "$GPUPOOL_RUN" >> "$HOME/ran"'


@pytest.fixture(autouse=True)
def _users_own_spool(user, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(user.home / ".local/share"))


def queued(user, name, line=NOTE_RUN, **options):
    return submit(user.context(), JobRequest(wrap=line, request_id=name, **options))[0]


def ran(host):
    return (host.home / "ran").read_text().split()


def test_order_holds_moves_and_dependencies(user, host):
    user.json("server", "set", "one", "--one-job-at-a-time", "--drain")
    user.json("queue", "set", "urgent", "--priority", "1")
    for name in ("old", "lowered", "held", "moved", "raised"):
        assert "drain" in queued(user, name).reason
    queued(user, "failing", NOTE_RUN + "; exit 1")
    queued(user, "after-old", priority=9, after=["old"])
    queued(user, "after-failing", after=["failing"])
    user.json("job", "priority", "lowered", "-5")
    user.json("job", "priority", "raised", "5")
    user.json("job", "hold", "held")
    assert user.json("job", "move", "moved", "--queue", "urgent")["position"] == 1
    assert "wait in urgent" in user.refusal(3, "queue", "remove", "urgent")
    assert [(each["name"], each["pending"]) for each in user.json("queue", "list")] == [("urgent", 1), ("default", 7)]

    user.json("server", "set", "one", "--no-drain")
    before = snapshot(user.memory)
    assert [each["id"] for each in user.json("tick", "--dry-run")["started"]] == ["moved"]
    assert user.json("job", "submit", "--dry-run", "--priority", "7", "--", "true")["state"] == "pending"
    assert snapshot(user.memory) == before

    assert user.json("job", "wait", "lowered")["state"] == "succeeded"
    assert ran(host) == ["moved", "raised", "old", "after-old", "failing", "lowered"]
    doomed = user.json("job", "show", "after-failing")
    assert (doomed["state"], doomed["cause"]) == ("cancelled", "dependency")
    assert "only a job that waits" in user.refusal(3, "job", "hold", "old")
    assert user.json("job", "release", "held")["changed"]
    user.json("job", "wait", "held")


def test_only_its_own_login_starts_a_job_and_an_absent_owner_blocks_nobody(user, host):
    bob = user.teammate("bob")
    bob.enrol(host)
    blocker = user.json("claim", "--gpus", "2", "--task", "blocking")
    from_her_laptop = user.context()
    from_her_laptop.controller = "ada@laptop"
    submit(from_her_laptop, JobRequest(["true"], request_id="adas", gpus=2))
    queued(bob, "bobs")
    user.json("release", blocker["id"])

    result = dispatch(bob.context())
    assert result.started == []
    assert "adas" in result.reasons["bobs"]
    later = bob.context(clock=lambda: datetime.now(UTC) + timedelta(hours=1))
    result = dispatch(later)
    assert [job.id for job in result.started] == ["bobs"]
    assert "nothing dispatches it" in result.reasons["adas"]


def test_a_set_up_that_fails_in_the_queue_fails_the_job_and_frees_its_gpus(user, host):
    queued(user, "broken", hold=True, environment="nowhere", variables={"TOKEN": "secret"})
    user.json("job", "release", "broken")
    assert [each["id"] for each in user.json("tick")["given_up"]] == ["broken"]
    job = user.json("job", "wait", "broken", code=125)
    assert (job["state"], job["cause"]) == ("failed", "set_up")
    assert "no environment named nowhere" in job["reason"]
    assert user.server("one")["free_gpus"] == 2
    assert not list((user.home / ".local/share/gpupool/spool").glob("*/*"))


@pytest.mark.parametrize("gpus", [0, 1])
@pytest.mark.parametrize("arrives", ["never", "in time", "late"])
def test_a_start_without_an_answer_runs_the_job_once(user, host, monkeypatch, arrives, gpus):
    call, under_way = Host.call, []

    def cut(self, operation, *arguments, **more):
        if operation is not job_start.start:
            return call(self, operation, *arguments, **more)
        under_way.append(lambda: call(self, operation, *arguments))
        if arrives == "in time":
            under_way.pop()()
        raise Unreachable("the link dropped")

    with monkeypatch.context() as patched:
        patched.setattr(Host, "call", cut)
        with pytest.raises(Unreachable, match="may have started"):
            queued(user, "once", gpus=gpus, variables={"KEPT": "yes"})
    assert queued(user, "once").id == "once"
    assert wait_for_job(user.context(), "once").state == "succeeded"
    if arrives == "late":
        assert under_way.pop()()["state"] == "succeeded"
    assert ran(host) == ["once"]
    assert [job.id for job in list_jobs(user.context())] == ["once"]
    assert leases.look(str(host.lease_dir))["leases"] == []
