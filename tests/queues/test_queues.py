import os
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import job_start, leases
from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput, Held, PoolError, Unreachable
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.host import Host
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.cancel import cancel_job
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.finding import get_job
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.set_up import SetUp
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.submit import submit
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import list_jobs, show_job
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.waiting import wait_for_job
from ansible_collections.gpupool.core.plugins.plugin_utils.queues.amend import amend_job
from ansible_collections.gpupool.core.plugins.plugin_utils.queues.dispatch import dispatch
from ansible_collections.gpupool.core.plugins.plugin_utils.queues.manage import set_queue
from tests.queues.jobs import NOTE_RUN, UNTIL_GO, ends_unseen, queued, ran, spooled
from tests.user import snapshot

pytestmark = pytest.mark.usefixtures("_users_own_spool")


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
    assert spooled(user) == []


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

    (source := user.home / "project").mkdir()
    (source / "job.sh").write_text(NOTE_RUN)
    with monkeypatch.context() as patched:
        patched.setattr(Host, "call", cut)
        with pytest.raises(Unreachable, match="may have started"):
            queued(user, "once", "sh job.sh", gpus=gpus, src=source, variables={"KEPT": "yes"})
    (source / "job.sh").write_text("exit 1")
    assert queued(user, "once", "sh job.sh").id == "once"
    assert wait_for_job(user.context(), "once").state == "succeeded"
    if arrives == "late":
        assert under_way.pop()()["state"] == "succeeded"
    assert ran(host) == ["once"]
    assert [job.id for job in list_jobs(user.context())] == ["once"]
    assert leases.look(str(host.lease_dir))["leases"] == []


def test_a_job_after_one_that_has_ended_elsewhere_does_not_wait(lab, user, host):
    user.enrol(lab.host("two"))
    ends_unseen(user, queued(user, "good", server="two"))
    assert queued(user, "next", server="one", after=["good"]).launched
    ends_unseen(user, queued(user, "bad", "false", server="two"))
    with pytest.raises(BadInput, match="after bad, which ended as failed"):
        queued(user, "never", server="one", after=["bad"])


def test_a_job_whose_forerunner_is_cancelled_leaves_no_secret(user, host):
    queued(user, "first", hold=True)
    queued(user, "second", after=["first"], variables={"TOKEN": "secret"})
    cancel_job(user.context(), "first")
    assert wait_for_job(user.context(), "second").cause == "dependency"
    assert spooled(user) == []


def test_a_queue_keeps_its_jobs_to_its_servers_and_a_job_can_be_moved(lab, user, host):
    two = lab.host("two")
    user.enrol(two, "--tag", "fast")
    user.json("queue", "set", "fast", "--tag", "fast", "--hold")
    assert "queue is held" in queued(user, "tagged", queue="fast").reason
    queued(user, "moved", server="two", hold=True)
    assert amend_job(user.context(), "moved", server="one", held=False)[1]
    assert [(job.id, job.server) for job in dispatch(user.context()).started] == [("moved", "one")]
    user.json("queue", "set", "fast", "--release")
    assert [(job.id, job.server) for job in dispatch(user.context()).started] == [("tagged", "two")]
    with pytest.raises(Held, match="no server is in its queue"):
        queued(user, "outside", queue="fast", server="one")


@pytest.mark.parametrize(
    ("step_in", "state"),
    [
        (lambda context: amend_job(context, "late", held=True), "pending"),
        (lambda context: set_queue(context, "default", held=True), "pending"),
        (lambda context: cancel_job(context, "late"), "cancelled"),
    ],
    ids=["hold", "hold the queue", "cancel"],
)
def test_a_job_that_is_stopped_during_its_set_up_does_not_start(user, host, monkeypatch, step_in, state):
    queued(user, "late", hold=True)
    amend_job(user.context(), "late", held=False)
    carry_out = SetUp.carry_out
    monkeypatch.setattr(SetUp, "carry_out", lambda *given: (carry_out(*given), step_in(user.context()))[0])
    assert dispatch(user.context()).started == []
    assert show_job(user.context(), "late").state == state
    assert leases.look(str(host.lease_dir))["leases"] == []


def test_a_submission_that_is_interrupted_or_cannot_be_spooled_leaves_no_job(user, host, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(SetUp, "carry_out", interrupt)
        queued(user, "again", variables={"TOKEN": "secret"})
    assert (list_jobs(user.context()), spooled(user), leases.look(str(host.lease_dir))["leases"]) == ([], [], [])

    (source := user.home / "project").mkdir()
    os.mkfifo(source / "pipe")
    with pytest.raises(PoolError, match="cannot copy the source"):
        queued(user, "again", src=source, hold=True)
    assert (list_jobs(user.context()), spooled(user)) == ([], [])


def test_the_same_request_twice_at_once_is_one_job(user, host):
    with ThreadPoolExecutor(2) as workers:
        request = JobRequest(wrap=NOTE_RUN, request_id="twice")
        assert sorted(workers.map(lambda _: submit(user.context(), request)[1], range(2))) == [False, True]
    wait_for_job(user.context(), "twice")
    assert ran(host) == ["twice"]


def test_one_tick_saves_a_detached_run_frees_its_gpus_and_starts_the_next_job(user, host):
    line = UNTIL_GO + '; echo kept > "$GPUPOOL_OUTPUT/result"'
    user.json("run", "--name", "d", "--request-id", "d", "--gpus", "2", "--detach", "--", "sh", "-c", line)
    assert queued(user, "next", "sleep 600").is_queued
    (host.home / "go").touch()
    ends_unseen(user, get_job(user.context(), "d"))
    done = user.json("tick")
    assert (done["closed"], [each["id"] for each in done["started"]]) == (["d"], ["next"])
    assert (Path(show_job(user.context(), "d").backup.location) / "output/result").read_text() == "kept\n"
    assert [claim["task"] for claim in user.server("one")["claims"]] == ["sleep"]


def test_requirements_that_include_a_file_outside_the_source_survive_the_wait(user, host):
    (source := user.home / "project").mkdir()
    (source / "requirements.txt").write_text("-r ../base.txt\n")
    (source / "own.txt").touch()
    (user.home / "base.txt").touch()
    queued(user, "waits", hold=True, src=source, requirements=[source / "requirements.txt", source / "own.txt"])
    (source / "own.txt").write_text("edited = while it waits")
    amend_job(user.context(), "waits", held=False)
    assert wait_for_job(user.context(), "waits").state == "succeeded"
    with pytest.raises(BadInput, match="EPOCHS must be text"):
        queued(user, "number", variables={"EPOCHS": 3})
