import dataclasses
import inspect

import pytest

import gpupool
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest


@pytest.fixture
def pool(user, host, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(user.home / "data"))
    monkeypatch.setenv("TOKEN", "forwarded")
    return gpupool.Pool(user.memory, user.agent)


def test_submit_takes_every_field_of_a_request_with_its_default():
    parameters = inspect.signature(gpupool.Pool.submit).parameters
    fields = {each.name: each.default for each in dataclasses.fields(JobRequest) if each.name != "interactive"}
    assert {name: each.default for name, each in parameters.items() if name != "self"} == fields | {"variables": None}


def test_submit_diagnose_fix_and_resubmit(pool, user):
    script = user.home / "project" / "train.py"
    script.parent.mkdir()
    script.write_text("import no_such_package")
    secrets = {"env": ["TOKEN"], "variables": {"MODE": "given"}}
    job = pool.submit(["python", "train.py"], src=script.parent, request_id="first", **secrets)
    assert (job.changed, job.server, job.variables) == (True, "one", ["TOKEN", "MODE"])
    assert not pool.submit(["python", "train.py"], request_id="first").changed
    ended = pool.wait(job)
    assert (ended.state, ended.exit_code, ended.backup.server) == ("failed", 1, "one")
    assert "no_such_package" in pool.diagnose(job).summary()

    script.write_text("import os; print(os.environ['TOKEN'], os.environ['MODE'])")
    again, heard = pool.resubmit(job, **secrets), {"stdout": bytearray(), "stderr": bytearray()}
    ended = pool.wait(again, on_log=lambda stream, data: heard[stream].extend(data))
    assert (ended.state, ended.workspace, heard["stdout"]) == ("succeeded", job.workspace, b"forwarded given\n")
    logs = pool.logs(again.id)
    assert (logs.stdout, pool.logs(again, since=logs.cursor).stdout) == ("forwarded given\n", "")
    assert [each.id for each in pool.jobs(states=["failed"], mine=True)] == ["first"]


def test_waiting_jobs_queues_and_quotas(pool):
    assert pool.set_queue("night", priority=-5).changed
    assert pool.set_quota(max_gpus=1).changed
    running = pool.submit(wrap="sleep 600")
    waiting = pool.submit(["true"], after=[running], hold=True)
    moved = pool.amend(waiting, queue="night", priority=7, hold=False)
    assert (moved.changed, moved.queue, moved.priority, moved.held) == (True, "night", 7, False)
    assert running.id in pool.job(waiting).reason
    assert [(each.name, each.pending) for each in pool.queues()] == [("default", 0), ("night", 1)]
    assert pool.quotas()[0].gpus_held == {"ada": 1}
    assert pool.metrics(running).id == next(pool.follow_metrics(running)).id == running.id
    with pytest.raises(gpupool.PoolError, match="stopped waiting"):
        pool.wait(running, wait_for="1s")
    with pytest.raises(gpupool.Held, match="wait in night"):
        pool.remove_queue("night")
    with pytest.raises(gpupool.BadInput, match="command: give a list"):
        pool.submit("python train.py")

    assert [pool.cancel(each, grace=0).state for each in (waiting, running)] == ["cancelled"] * 2
    assert pool.remove_queue("night").changed
    assert pool.remove_quota().changed


def test_claims_are_taken_as_results_by_jobs_and_clusters(pool):
    share = pool.claim(task="small", share=5)
    assert pool.wait(pool.submit(["true"], claim=share), backup=False).gpus == share.gpus
    with pytest.raises(gpupool.BadInput, match=f"{share.id} has part of a GPU"):
        pool.form_cluster("tune", [share])
    with pytest.raises(gpupool.BadInput, match="address of Ray's dashboard"):
        pool.attach_cluster("theirs", "one", address="no address")
    with pytest.raises(gpupool.BadInput, match="no Ray cluster named"):
        pool.cluster("tune")
    assert (pool.clusters(), pool.take_down_cluster("tune").changed) == ([], False)


def test_shared_paths(pool, user, host):
    assert pool.add_path("one", user.home, str(host.home)).changed
    assert [each.remote for each in pool.paths("one")] == [str(host.home)]
    assert pool.remove_path("one", user.home).changed
    assert pool.paths() == []
