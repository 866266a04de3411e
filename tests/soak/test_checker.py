"""Each invariant fails on a history that is doctored to break it, and passes on the one that it was made from."""

import copy

import pytest

from tests.soak import faults
from tests.soak.checker import check
from tests.soak.coverage import gaps, strikes
from tests.soak.history import History


def operation(start, kind, agent="ada", outcome="acknowledged", result=None, error="", **arguments):
    """It takes one second."""
    id = f"{agent}-{start}"
    invoked = {"time": start, "event": "invoked", "id": id, "agent": agent, "memory": "team", "kind": kind}
    ended = {"time": start + 1, "event": outcome, "id": id, "result": result or {}, "error": error}
    return [invoked | {"arguments": arguments}, *([ended] if outcome else [])]


def claim(start, id, agent="ada", share_mib=None):
    granted = {"id": id, "server": "one", "gpus": ["GPU-a"], "share_mib": share_mib}
    return operation(start, "claim", agent, result=granted, task=id, seconds=100)


def release(start, id, **how):
    return operation(start, "release", result={"id": id}, task=id, claim=id, **how)


def extend(start, id, **how):
    return operation(start, "extend", claim=id, seconds=100, **how)


def note(start, text, **how):
    return operation(start, "note", server="one", topic="disk", text=text, **how)


def job(start, id):
    started = {"time": start, "event": "job started", "job": id, "server": "one", "gpus": f"GPU-of-{id}-{start},GPU-a"}
    return [started, {"time": start + 5, "event": "job ended", "job": id}]


def step(time, offset):
    return [{"time": time, "event": "step", "clock": "one", "offset": offset}]


def fault(kind, target):
    return [
        {"time": 10.5, "event": "fault", "id": 1, "kind": kind, "target": target},
        {"time": 20, "event": "healed", "id": 1},
    ]


SOUND = [
    *claim(0, "first"),
    *operation(2, "pitfall", title="Trouble", text="Remedy"),
    *note(4, "old"),
    *note(6, "new"),
    *operation(8, "backup", result={"id": "bak-1"}, workspace="own", content="before"),
    *operation(10, "backup", outcome=None, workspace="own", content="after"),
    *operation(12, "job", job="job-1"),
]
FINAL = {
    "before_tick": {"time": 1000, "claims": [], "leases": []},
    "after_tick": {"claims": [], "leases": []},
    "started": ["job-late"],
    "memories": {
        "team": {
            "pitfalls": {"Trouble": "Remedy"},
            "notes": {"one disk": "new"},
            "jobs": ["job-1"],
            "backups": {
                "bak-1": {"workspace": "own", "source": "after", "content": "before"},
                "bak-2": {"workspace": "own", "source": "after", "content": "after"},
                "bak-3": {"workspace": "job's", "source": "output", "content": "output"},
            },
            "audit_intact": True,
        }
    },
}
RECORD = {"id": "first", "state": "active", "task": "first", "run_id": None}
LEASE = {"id": "first", "task": "first", "server": "one", "lapsed": False, "remaining_seconds": 50}


def findings(events=(), **changes):
    """A change is named by its path in the final state, with `__` between the keys."""
    final = copy.deepcopy(FINAL)
    for path, value in changes.items():
        place, (*parents, key) = final, path.replace("team", "memories__team").replace("bak_", "bak-").split("__")
        for parent in parents:
            place = place[parent]
        place[key] = value
    return check(History([*SOUND, *events]), final)


@pytest.mark.parametrize(
    ("events", "changes"),
    [
        ([], {}),
        (claim(100, "second", "ben"), {}),
        (release(20, "first", outcome=None) + claim(30, "second", "ben"), {}),
        (step(20, 400) + step(25, 0) + claim(30, "second", "ben"), {}),
        (extend(50, "first", outcome="failed") + claim(120, "second", "ben"), {}),
        (claim(200, "second", share_mib=10) + claim(210, "third", "ben", share_mib=10), {}),
        (job(200, "job-1") + job(206, "job-2"), {}),
        (note(20, "unanswered", outcome=None), {"team__notes": {"one disk": "unanswered"}}),
        (extend(100, "first", outcome="failed", error="claim again"), {}),
        ([], {"before_tick": {"time": 50, "claims": [RECORD], "leases": [LEASE]}}),
        ([], {"after_tick": {"claims": [RECORD | {"run_id": "job-late"}], "leases": [LEASE]}}),
    ],
)
def test_what_the_pool_may_do_is_no_finding(events, changes):
    assert findings(events, **changes) == []


@pytest.mark.parametrize(
    ("events", "changes", "expected"),
    [
        (claim(50, "second", "ben"), {}, "two holders: GPU-a of one went to second while first had it"),
        (claim(50, "second", "ben", share_mib=10), {}, "two holders"),
        (extend(50, "first") + claim(120, "second", "ben"), {}, "two holders"),
        (step(20, -400) + claim(300, "second", "ben"), {}, "two holders"),
        (step(20, 20) + step(25, 0) + claim(90, "second", "ben"), {}, "two holders"),
        (job(50, "job-1"), {}, "two holders"),
        (job(200, "job-1") + job(204, "job-2"), {}, "two holders"),
        ([], {"team__pitfalls": {}}, "lost write: the pitfall"),
        ([], {"team__pitfalls": {"Trouble": "Other"}}, "lost write: the pitfall"),
        ([], {"team__notes": {"one disk": "old"}}, "lost write: the note"),
        ([], {"team__notes": {}}, "lost write: the note"),
        ([], {"team__jobs": []}, "lost write: the job"),
        ([], {"team__backups": {}}, "lost write: the backup bak-1"),
        (operation(20, "tick", result={"backups": ["bak-9"]}), {}, "lost write: the backup bak-9"),
        ([], {"team__audit_intact": False}, "lost write: the audit chain"),
        (extend(50, "first", outcome="failed", error="claim again"), {}, "lost write: a claim ended before its time"),
        ([], {"before_tick": {"time": 50, "claims": [], "leases": [LEASE]}}, "lost write: the claim first is not"),
        ([], {"before_tick": {"time": 50, "claims": [RECORD], "leases": []}}, "lost write: the claim first is overdue"),
        (release(20, "first"), {"before_tick__claims": [RECORD]}, "lost write: the claim first was released"),
        ([], {"team__backups__bak_1__error": "damaged"}, "bad backup: bak-1 does not restore"),
        ([], {"team__backups__bak_1__content": "after"}, "bad backup: bak-1 restores other bytes"),
        ([], {"team__backups__bak_2__content": "other"}, "bad backup: bak-2 restores other bytes"),
        ([], {"team__backups__bak_3__content": "other"}, "bad backup: bak-3 restores other bytes"),
        ([], {"after_tick__claims": [RECORD | {"state": "pending"}]}, "left over: the pending claim first"),
        ([], {"after_tick__leases": [LEASE]}, "left over: the lease first"),
        (job(200, "job-1") + job(300, "job-1"), {}, "started twice: job-1"),
        (operation(20, "status", outcome="crashed", error="Traceback (most recent call last)"), {}, "crash: status"),
        (operation(20, "tick", result={"failures": ["one: ticking: KeyError('x')"]}), {}, "crash: tick"),
        ([{"time": 20, "event": "mishap", "text": "ada hangs"}], {}, "crash: ada hangs"),
    ],
)
def test_a_doctored_history_is_found_out(events, changes, expected):
    [finding] = findings(events, **changes)
    assert finding.startswith(expected)


def test_a_run_in_which_nothing_works_has_gaps():
    refused = [event for start in range(10) for event in operation(start, "claim", outcome="failed")]
    found = gaps(History(refused), 20, [faults.CUT])
    assert "no claim was acknowledged" in found
    assert found[-4:] == [
        "no job ran",
        "only 10 operations of 20 were made",
        "only 0 operations of 10 were acknowledged",
        "this fault never struck: link cut",
    ]


@pytest.mark.parametrize(
    ("kind", "target", "met", "missed"),
    [
        (faults.KILL, "ada", note(10, "x", outcome=None), note(9, "x")),
        (faults.RESTART, "one", claim(10, "first"), claim(21, "first")),
        (faults.CONTROLLER_CLOCK, "ben", claim(12, "first", "ben"), claim(12, "first")),
        (faults.MEMORY_DISK, "team", note(12, "x", outcome="failed", error="the memory: No space left"), note(12, "x")),
    ],
)
def test_a_fault_strikes_only_if_it_meets_an_operation(kind, target, met, missed):
    assert strikes(History(fault(kind, target) + met)) == {kind: 1}
    assert strikes(History(fault(kind, target) + missed)) == {}
