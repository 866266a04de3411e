"""What the rest of the pool does with a server that is locked down."""

import pytest

import gpupool
from ansible_collections.gpupool.core.plugins.module_utils import job_setup
from ansible_collections.gpupool.core.plugins.plugin_utils.claims import take
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.status.observe import observe
from tests.lab import faults, needs_root

pytestmark = needs_root

NAMED = "locked down for Example Fund (the loan ended); contact gpus@example.org"


def test_no_new_work_starts_and_what_runs_goes_on(user, lent):
    pool = gpupool.Pool(user.memory, "ada")
    held = pool.claim("lent", task="training")
    running = pool.submit(["sleep", "600"], server="lent", claim=held.id)
    assert "holds" in user.refusal(3, "lockdown", "lent", "--yes")
    assert "nothing was stopped" in pool.lockdown("lent", reason="the loan ended", yes=True, force=True).warnings[-1]

    assert NAMED in user.refusal(3, "claim", "lent", "--task", "more")
    assert NAMED in user.refusal(3, "claim", "lent", "--task", "later", "--start", "1h", "--for", "1h")
    (user.home / "tasks.yml").write_text("- name: one\n")
    assert "1 locked down" in user.gpupool("plan", "tasks.yml", code=3).stdout
    waiting = [pool.submit(["true"], server="lent", **way) for way in ({}, {"gpus": 0}, {"claim": held.id})]
    assert all(job.state == "pending" and NAMED in job.reason for job in map(pool.job, waiting))
    context = user.context()
    with pytest.raises(gpupool.Held, match="locked down"):  # Where every job and Ray node begins.
        context.host(context.server("lent")).call(job_setup.begin, {}, 0, None)
    status = user.json("status", "--cached")["servers"][0]
    assert (status["free_gpus"], status["lockdown"]["owner"]) == (0, "Example Fund")
    assert pool.job(running).state == "running"

    for job in (running, *waiting[1:]):
        pool.cancel(job)
    assert pool.release(held.id).changed
    pool.unlock("lent")
    assert pool.wait(waiting[0]).state == "succeeded"


def test_the_host_refuses_a_controller_that_has_not_seen_the_lockdown(user, lent):
    other = user.teammate("eve", own_memory=True)
    other.enrol(lent)
    context = other.context()
    seen = observe(context, [context.server("lent")], [])
    user.gpupool("lockdown", "lent", "--yes", "--reason", "the loan ended")
    with pytest.raises(gpupool.Held) as refusal:
        take.claim(context, ClaimRequest("late", "lent"), seen=seen)
    assert NAMED in str(refusal.value)
    assert other.server("lent")["claims"] == []


def test_an_ordinary_account_is_told_of_the_lockdown_and_keeps_its_backups(user, lent):
    denied = "[ -r /dev/nvidia0 ] || { echo 'Failed to initialize NVML: Insufficient Permissions'; exit 4; }"
    faults.before_answering(lent.gpus, denied)
    bob = user.teammate("bob", own_memory=True)
    bob.json("server", "add", "lent", "--ssh", lent.connect_string_for("bob"), "--lease-dir", lent.lease_dir)
    assert "needs root" in bob.refusal(1, "lockdown", "lent", "--yes")
    held = bob.json("claim", "lent", "--task", "training")
    job = bob.json("job", "submit", "lent", "--claim", held["id"], "--", "sh", "-c", "echo 1 >$GPUPOOL_OUTPUT/result")
    user.gpupool("lockdown", "lent", "--yes", "--force", "--reason", "the loan ended")

    shown = bob.gpupool("status").stdout
    assert NAMED in shown and "NVML" not in shown and "degraded" not in shown
    assert NAMED in bob.refusal(3, "claim", "--task", "more")
    assert bob.json("lockdown", "--show")["servers"][0]["is_locked"]
    assert bob.json("backup", "create", "--run", job["id"])["location"]
    assert bob.json("release", held["id"])["changed"]

    lent.run("echo 'bob ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/bob")
    assert bob.json("lockdown", "lent", "--yes", "--reason", "it is sold")["servers"][0]["hold"]["agent"] == "bob"
    bob.gpupool("unlock", "lent")
    assert bob.server("lent")["free_gpus"] == 2
