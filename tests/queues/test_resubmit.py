from pathlib import Path

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput, Held
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.logs import read_logs
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.resubmit import resubmit
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import show_job
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.waiting import wait_for_job
from tests.queues.jobs import UNTIL_GO, ends_unseen, queued
from tests.user import snapshot

pytestmark = pytest.mark.usefixtures("_users_own_spool")

COUNT = 'echo x >> "$GPUPOOL_OUTPUT/count"; cat "$GPUPOOL_OUTPUT/count"'


def again(user, job_id, **options):
    job, _ = resubmit(user.context(), job_id, **options)
    assert job.launched, job.reason
    ends_unseen(user, job)
    return job


def saved_count(user, job_id):
    return (Path(show_job(user.context(), job_id).backup.location) / "output/count").read_text()


def test_only_what_changed_is_sent_and_checkpoints_stay(user, host):
    (source := user.home / "project").mkdir()
    for name in ("same", "fixed"):
        (source / name).write_text("old\n")
    first = queued(user, "first", "cat fixed; " + COUNT, src=source, variables={"TOKEN": "secret"})
    ends_unseen(user, first)
    sent = Path(first.workspace, "src/same").stat()
    (source / "fixed").write_text("new\n")
    with pytest.raises(BadInput, match="--env TOKEN=VALUE"):
        resubmit(user.context(), "first")
    typed = {"variables": {"TOKEN": "secret"}}
    before = snapshot(user.memory), snapshot(first.workspace)
    assert resubmit(user.context(dry_run=True), "first", **typed)[0].is_queued
    assert (snapshot(user.memory), snapshot(first.workspace)) == before

    again(user, "first", request_id="second", **typed)
    assert resubmit(user.context(), "first", request_id="second", **typed)[1] is False
    # The same line of the shell's history once more, and nobody has looked at the second job.
    third = again(user, "first", **typed)
    assert read_logs(user.context(), third.id).stdout == "new\nx\nx\nx\n"
    assert (saved_count(user, "first"), saved_count(user, "second")) == ("x\n", "x\nx\n")
    assert Path(first.workspace, "src/same").stat().st_ctime_ns == sent.st_ctime_ns


def test_a_workspace_that_is_in_use_or_not_saved_is_left_alone(user, host):
    first = queued(user, "first", COUNT)
    ends_unseen(user, first)
    assert again(user, "first", server="any").workspace != first.workspace
    busy, _ = resubmit(user.context(), "first", wrap=UNTIL_GO)
    assert busy.workspace == first.workspace
    with pytest.raises(Held, match="is running"):
        resubmit(user.context(), busy.id)
    assert again(user, "first").workspace != first.workspace


def test_the_output_of_a_job_under_a_claim_is_saved_first(user, host):
    user.json("claim", "--task", "debugging")
    ends_unseen(user, queued(user, "first", COUNT, claim="debugging"))
    again(user, "first")
    assert saved_count(user, "first") == "x\n"


def test_a_job_leaves_a_draining_server_however_often_it_went_back(lab, user, host):
    ends_unseen(user, queued(user, "first", COUNT))
    user.enrol(lab.host("two"))
    second = again(user, "first")
    user.json("server", "set", "one", "--drain")
    assert (second.server, again(user, second.id).server) == ("one", "two")
    assert wait_for_job(user.context(), second.id).state == "succeeded"
