import pytest

import gpupool
from tests.lab import needs_root
from tests.limits.hosts import OPENS, limit_actions, own_host, rows, stand_in_cards, takes
from tests.user import eventually

pytestmark = needs_root

JOB_CGROUPS = "find /sys/fs/cgroup -name 'gpupool-job-*'"


def test_a_job_is_really_stopped_by_its_memory_limit(lab, user):
    host, pool = own_host(lab, user)
    done = user.gpupool("job", "submit", "box", "--max-ram", "100MiB", "--follow", "--", *takes(400), code=137)
    assert "stopped by its limit of 100 MiB of RAM" in done.stderr
    (job,) = pool.jobs()
    assert (job.state, job.cause) == ("failed", "out_of_memory")
    assert [(each.resource, each.limit, each.by) for each in job.limits] == [("ram_mib", 100, "cgroup v1")]
    assert "--max-ram" in pool.diagnose(job).model_dump_json()

    assert pool.wait(pool.submit(takes(20), max_ram="100MiB"), backup=False).state == "succeeded"
    killed = pool.wait(pool.submit(wrap="kill -9 $$", max_ram="100MiB"), backup=False)
    assert (killed.exit_code, killed.cause) == (137, None)
    assert pool.wait(pool.submit(["no-such-program"], max_ram="100MiB"), backup=False).exit_code == 127
    assert host.run(JOB_CGROUPS).stdout == ""


def test_a_servers_limit_holds_each_job_to_its_cores_and_cards(lab, user):
    host, pool = own_host(lab, user)
    stand_in_cards(host)
    assert {each.mode for each in pool.set_limit("box", each_job=True, ram="1GiB", cores=0.5, gpus=1).limits} == {
        "standby"
    }
    with pytest.raises(gpupool.PoolError, match="limits a job to 1 GPU"):
        pool.submit(["true"], gpus=2)
    assert pool.jobs() == []
    user.enrol(lab.host("open"))
    assert pool.submit(["true"], gpus=2).server == "open"

    job = pool.submit(wrap=f"{OPENS}; echo done; exec sleep 600", server="box", max_ram="200MiB", max_cores=4)
    assert [(each.resource, each.limit, each.enforced) for each in job.limits] == [
        ("ram_mib", 200, True),
        ("cores", 0.5, True),
        ("cards", job.gpus, True),
    ]
    eventually(lambda: "done" in pool.logs(job).stdout)
    assert pool.logs(job).stdout.split() == [str(1 - host.gpus.uuids.index(job.gpus[0])), "done"]
    quota = host.run("cd /sys/fs/cgroup/cpu/gpupool-job-*; cat cpu.cfs_quota_us cpu.cfs_period_us cgroup.procs")
    assert quota.stdout.split() == ["50000", "100000", str(job.pid)]
    assert rows(pool.limits(), job=job.id)["ram_mib"].enforced
    pool.cancel(job)
    assert host.run(JOB_CGROUPS).stdout == ""

    assert pool.remove_limit("box", each_job=True).changed
    assert pool.submit(["true"], server="box", gpus=2).limits == []


def test_without_root_a_job_is_only_watched(lab, user):
    _, pool = own_host(lab, user, login="bob")
    job = pool.submit(takes(120, "time.sleep(600)"), max_ram="64MiB", confine_gpus=True)
    assert [each.mode for each in job.limits] == ["advisory", "advisory"]
    assert "may not make cgroups" in job.limits[0].why
    eventually(lambda: rows(pool.limits(), job=job.id)["ram_mib"].over)
    for _ in range(2):
        assert any(f"{job.id} is over the RAM limit" in each for each in user.json("tick")["warnings"])
    assert limit_actions(user) == ["limit.exceeded"]
    assert pool.job(job).state == "running"
    assert "advisory" in user.gpupool("job", "show", job.id).stdout
