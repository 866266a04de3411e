import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

import gpupool
from ansible_collections.gpupool.core.plugins.plugin_utils.history.report import usage_report
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim, Run
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.tick import tick
from tests.user import eventually, snapshot


def test_a_tick_feeds_the_report_also_through_ssh_and_a_restore_leaves_the_samples(lab, user, host):
    pool = gpupool.Pool(user.memory, user.agent)
    user.gpupool("server", "set", "one", "--hourly-price", "4")
    host.gpus.occupy(host.gpus.uuids.index(user.json("claim", "--task", "train")["gpus"][0]), 30_000)
    start = datetime.now(UTC)
    for minutes in (0, 15, 30):
        context = user.context(clock=lambda minutes=minutes: start + timedelta(minutes=minutes))
        result = tick(context)
        assert not (result.changed or result.warnings)

    (ada,) = usage_report(context).agents
    assert (ada.used_percent, ada.idle_cost) == (100, 0)
    # Samples are timed in whole seconds, so the first may miss up to one of the claim.
    assert 0.4997 <= ada.used_gpu_hours <= ada.claimed_gpu_hours == pytest.approx(ada.cost / 2, abs=0.001)
    assert 1 in pool.history("1h").pool.working

    colleague = user.colleague("bo", host)
    assert colleague.json("report")["agents"][0]["used_percent"] == 100
    assert "\nagent,ada," in colleague.gpupool("report", "--csv").stdout

    samples = snapshot(user.memory / "history")
    user.gpupool("memory", "snapshot", "saved.gz")
    user.gpupool("note", "set", "one", "topic", "text")
    assert user.json("memory", "restore", "saved.gz", "--force")["changed"]
    assert snapshot(user.memory / "history") == samples
    assert pool.report().agents[0].used_percent == 100
    user.gpupool("memory", "restore", "saved.gz", "--memory", lab.folder / "copy")
    assert gpupool.Pool(lab.folder / "copy").report().agents[0].used_gpu_hours is None


def test_the_claim_of_a_job_ends_with_the_job_and_not_when_someone_looks(user, host):
    job = user.json("job", "submit", "one", "--", "true")
    a_day_later = user.context(clock=lambda: datetime.now(UTC) + timedelta(days=1))
    eventually(lambda: any(b"its job ended" in each for each in snapshot(host.lease_dir).values()))
    pool_status(a_day_later)
    (claim,) = a_day_later.memory.archived(Claim)
    assert claim.ended_at == a_day_later.state().first(Run, id=job["id"]).ended_at


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
def test_metrics_pass_promtool_and_leave_out_what_is_unknown(lab, user, host):
    down, agent = lab.host("down"), 'a "quoted" \\ name'
    user.enrol(down, "--hourly-price", "1.5", "--expires", "9h")
    down.stop()
    user.gpupool("claim", "one", "--task", "train", "--agent", agent)
    host.gpus.occupy(1, 1024)
    file = user.home / "gpupool.prom"
    user.gpupool("metrics", "--output", file)
    printed = user.gpupool("metrics", "--cached").stdout
    for text in (file.read_text(), printed):
        checked = subprocess.run(["promtool", "check", "metrics"], input=text, text=True, capture_output=True)
        assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")

    samples = [each for family in text_string_to_metric_families(file.read_text()) for each in family.samples]

    def values(name, label):
        return {each.labels[label]: each.value for each in samples if each.name == f"gpupool_{name}"}

    assert values("server_up", "server") == {"one": 1, "down": 0}
    assert values("server_free_gpus", "server") == {"one": 0}
    assert values("server_hourly_price", "server") == {"down": 1.5}
    assert values("gpu_utilization_ratio", "gpu") == values("gpu_unclaimed_use", "gpu") | {"1": 0.97}
    assert values("gpu_memory_used_bytes", "gpu")["1"] == 2**30
    assert values("agent_claimed_gpus", "agent") == {agent: 1}
    assert ".prom" in user.refusal(2, "metrics", "--cached", "--output", "metrics.txt")


def test_the_playbook_writes_the_report_once(past, user):
    past.add("box", hourly_price=2)
    past.tick()
    past.claim("{{ 7*7 }}", "box", 0)
    past.run(hours=2)
    file = user.home / "report.html"
    words = ["ansible-playbook", "gpupool.core.report", "-e"]
    settings = f"report_since=2024-01-01 report_until=2024-01-02 report_dest={file}"
    metrics = f"{settings} report_metrics_dest={user.home}/pool.prom"
    assert "changed=2" in user.execute(*words, metrics).stdout
    assert "<td>{{ 7*7 }}</td><td>48.0</td>" in file.read_text()
    assert 'gpupool_server_hourly_price{server="box"} 2.0' in (user.home / "pool.prom").read_text()
    assert "changed=0" in user.execute(*words, settings).stdout
