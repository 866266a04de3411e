"""Quotas as users meet them, on real SSH hosts with simulated GPUs."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.errors import Held
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.holding import extend
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.take import claim
from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.manage import list_quotas, set_quota

HOUR = timedelta(hours=1)


def test_racing_claims_stay_within_a_quota(lab, user):
    for name in ("one", "two"):
        user.enrol(lab.host(name, gpus=8))
    assert "GPUs at once: 5" in user.gpupool("quota", "set", "--max-gpus", "5").stdout
    racers = [
        user.start("gpupool", "claim", name, "--gpus", "2", "--task", f"task {number}", "--timeout", "120", "--json")
        for number, name in enumerate(["one", "two"] * 4)
    ]
    answers = [json.loads(racer.communicate(timeout=600)[0]) for racer in racers]
    assert sorted(racer.returncode for racer in racers) == [0] * 2 + [3] * 6, answers
    assert all("quota of ada in the pool is 5 GPUs" in each["error"] for each in answers if "error" in each)
    assert "ada 4/5" in user.gpupool("quota", "list").stdout
    assert "ada holds 4 GPUs" in set_quota(user.context(), max_gpus=1).warnings[0]
    assert user.json("quota", "remove")["changed"]
    actions = [line["action"] for line in user.context().memory.log("audit.jsonl")]
    assert [action for action in actions if action.startswith("quota")] == ["quota.set", "quota.set", "quota.remove"]


def test_neither_extending_nor_claiming_again_gets_round_the_longest_claim(user, host):
    set_quota(user.context(), server="one", max_duration="2h")
    request = ClaimRequest("t", duration=HOUR)
    held = claim(user.context(), request)
    assert extend(user.context(), held.id, 1.5 * HOUR).changed
    with pytest.raises(Held, match="allows claims of 2h"):
        extend(user.context(), held.id, 3 * HOUR)
    with pytest.raises(Held, match="allows claims of 2h"):
        extend(user.context(clock=lambda: datetime.now(UTC) + HOUR), held.id, 1.5 * HOUR)

    set_quota(user.context(), server="one", max_duration="1h")
    brief = claim(user.context(), ClaimRequest("brief", duration=timedelta(microseconds=1)))
    with pytest.raises(Held, match=f"cannot extend {brief.id}"):
        claim(user.context(), ClaimRequest("brief", duration=HOUR))


def test_an_agent_at_its_limit_shares_only_the_card_that_it_has(user, host):
    set_quota(user.context(), max_gpus=1)
    claim(user.teammate("ben").context(), ClaimRequest("theirs", share_mib=1000, planned_cards=(host.gpus.uuids[0],)))
    first = claim(user.context(), ClaimRequest("first", share_mib=500, planned_cards=(host.gpus.uuids[1],)))
    assert claim(user.context(), ClaimRequest("second", share_mib=500)).gpus == first.gpus == [host.gpus.uuids[1]]
    assert list_quotas(user.context())[0].gpus_held == {"ada": 1, "ben": 1}


def test_the_modules_converge_and_honour_check_mode(user):
    quota = {"gpupool.core.quota": {"for_agent": "bot", "max_gpus": 0, "max_duration": "2h"}}
    tasks = [
        quota | {"register": "checked", "check_mode": True},
        quota | {"register": "first"},
        quota | {"register": "again"},
        {"gpupool.core.quota_info": {"for_agent": "bot"}, "register": "info"},
        {"gpupool.core.quota": {"for_agent": "bot", "state": "absent"}, "register": "gone"},
        {"set_fact": {"report": "{{ [[checked, first, again, gone] | map(attribute='changed'), info.quotas] }}"}},
    ]
    (changed, (listed,)), output = user.play(tasks, "--diff", hosts="localhost")
    assert changed == [True, True, False, True] and '+    "max_gpus": 0' in output
    assert (listed["max_gpus"], listed["max_duration_seconds"]) == (0, 7200)
    assert list_quotas(user.context()) == []


def test_submitted_jobs_wait_for_their_turn_and_for_the_quota(user, host):
    gate = host.home / "gate"
    user.json("server", "set", "one", "--one-job-at-a-time")
    first = user.json("job", "submit", "one", "--", "sh", "-c", f"until [ -e {gate} ]; do sleep 0.1; done")
    second = user.json("job", "submit", "one", "--", "true")
    assert second["state"] == "pending" and f"one job at a time, and {first['id']}" in second["reason"]
    set_quota(user.context(), max_gpus=1)
    user.json("server", "set", "one", "--many-jobs")
    user.json("tick")
    assert "quota of ada" in user.json("job", "show", second["id"])["reason"]
    gate.touch()
    assert [user.json("job", "wait", job["id"])["state"] for job in (first, second)] == ["succeeded"] * 2
