"""Draining, engines, and what becomes of a server's jobs and settings when it goes."""

from datetime import UTC, datetime, timedelta

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.errors import Held
from ansible_collections.gpupool.core.plugins.plugin_utils.ansible_face.host_variables import groups_of
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.holding import extend, release
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.take import claim
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.merging.merge import merge_memory
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import JobSpec, Run, Server
from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.manage import list_quotas, set_quota
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.declaration import (
    apply_declaration,
    export_declaration,
)
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ensure_server, remove_server
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.spec import ServerSpec

NOW = datetime.now(UTC)
HOUR = timedelta(hours=1)


def save(context, *records):
    context.change(lambda transaction: [transaction.save(record, "test.save") for record in records])


def test_a_draining_server_keeps_its_work_and_takes_no_more(user, host):
    context = user.context()
    held = claim(context, ClaimRequest("old", duration=HOUR))
    assert f"still on it: ada holds {held.id}" in user.gpupool("server", "set", "one", "--drain").stdout
    assert "draining" in groups_of(user.server("one"))
    with pytest.raises(Held, match="--no-drain"):
        claim(context, ClaimRequest("new"))
    assert extend(context, held.id, 2 * HOUR).changed
    with pytest.raises(Held, match="engine cannot change"):
        ensure_server(context, ServerSpec.of(name="one", engine="slurm"))
    release(context, held.id)
    assert ensure_server(context, ServerSpec.of(name="one", draining=True)).remaining == []

    path = user.home / "pool.yml"
    export_declaration(context, path)
    assert not apply_declaration(context, path)[0][0].changed
    path.write_text(path.read_text().replace("draining: true", "draining: false\n    one_job_at_a_time: true"))
    assert apply_declaration(context, path)[0][0].changed and not export_declaration(context, path)
    claim(context, ClaimRequest("first", run_id="run-1"))
    with pytest.raises(Held, match="one job at a time, and run-1"):
        claim(context, ClaimRequest("second", run_id="run-2"))


def test_a_login_node_whose_sbatch_fails_is_enrolled_with_a_warning(lab, user):
    broken = lab.folder / "bin" / "sbatch"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho no configuration >&2; exit 1\n")
    broken.chmod(0o755)
    host = lab.host("login", gpus=0, env={"PATH": f"{broken.parent}:/usr/bin:/bin"})
    added = user.enrol(host, "--engine", "slurm")
    assert added["after"]["engine"] == "slurm"
    assert any("sbatch" in warning and "--engine plain" in warning for warning in added["warnings"])


def test_removal_cancels_only_the_jobs_that_can_go_nowhere_else(user):
    context = user.context()
    job = {"name": "n", "agent": "ada", "command": ["true"], "created_at": NOW}
    placed = {"server_id": "srv-old", "server": "old", "workspace": "/w", "claim_id": "clm-1", "account": "ada"}
    save(context, Server(id="srv-old", name="old", created_at=NOW), Run(id="named", spec=JobSpec(server="old"), **job))
    with pytest.raises(Held, match="the job named of ada waits for it"):
        remove_server(context, "old")
    save(context, Run(id="starting", spec=JobSpec(), **job, **placed))
    save(context, Run(id="running", state="running", spec=JobSpec(server="old"), **job, **placed))
    set_quota(context, server="old", max_gpus=1)
    set_quota(context, max_gpus=2)

    remove_server(context, "old", force=True)
    assert context.state().all(Run) == [Run(id="starting", spec=JobSpec(), **job)]
    assert {run.id: (run.state, run.reason) for run in context.memory.archived(Run)} == {
        "named": ("cancelled", "its server old was removed"),
        "running": ("lost", "its server was removed"),
    }
    assert [quota.server for quota in list_quotas(context)] == [None]


def test_a_merge_carries_the_settings_and_leaves_quotas_out(user):
    ours, theirs = user.context(), user.teammate("ben", own_memory=True).context()
    server = Server(id="srv-1", name="one", created_at=NOW, engine="slurm", draining=True, one_job_at_a_time=True)
    save(theirs, server)
    set_quota(theirs, max_gpus=1)
    assert "quotas of" in merge_memory(ours, theirs.memory.location).warnings[0]
    assert (ours.state().all(Server), list_quotas(ours)) == ([server], [])
    ensure_server(ours, ServerSpec.of(name="one", draining=False))
    ensure_server(theirs, ServerSpec.of(name="one", tags="new"))
    (conflict,) = merge_memory(ours, theirs.memory.location).conflicts
    assert (conflict.ours, conflict.theirs) == ({"draining": False}, {"draining": True})
