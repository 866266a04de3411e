import csv
import json
from datetime import UTC, datetime, timedelta

import pytest

import gpupool
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from tests.memory.rows import add, add_server

FORMULA = '=HYPERLINK("x";"显存")'


@pytest.fixture
def pool(user):
    def at(agent, days):
        return Context(user.memory, agent, clock=lambda: datetime.now(UTC) - timedelta(days=days))

    server = add_server(at("ada@laptop", 9), "lab1")
    add(at("bob", 5), "known")
    at(FORMULA, 1).change(lambda each: each.audit(server, "server.set", ports=[6006], claim="clm-1", note="a,\n\x1bb"))
    return gpupool.Pool(user.memory, "eve")


def test_filters(user, pool):
    def agents(**wanted):
        return [each["agent"] for each in pool.audit(**wanted)]

    assert agents(since="7d") == agents(since=timedelta(days=7)) == ["bob", FORMULA]
    assert agents(since="2020-01-01", until="3d") == ["ada@laptop", "bob"]
    assert agents(until=datetime.now(UTC) - timedelta(days=7)) == agents(actor="ada@*") == ["ada@laptop"]
    assert agents(action="server") == agents(server="lab1") == ["ada@laptop", FORMULA]
    assert agents(action="*.add", last=1) == agents(id=pool.audit()[1]["operation"]) == ["bob"]
    assert agents(id="clm-1") == [FORMULA]
    assert agents(action="serv") == agents(actor="ada") == []
    for bad in ({"since": "01/02/2030"}, {"since": "1d", "until": "2d"}, {"last": 0}):
        with pytest.raises(gpupool.BadInput):
            pool.audit(**bad)
    listed = user.json("audit", "list", "--agent", "eve", "--actor", "bob", "--since", "7d")
    assert [list(each) for each in listed] == [["time", "agent", "controller", "operation", "action", "id", "server"]]
    assert "ports=6006" in user.gpupool("audit", "list", "--last", "1").stdout


def test_an_export_is_safe_in_spreadsheets_and_never_replaces_what_it_lacks(user, pool):
    file = user.home / "audit.csv"
    assert user.json("audit", "export", file, "--dry-run")["changed"] and not file.exists()
    assert [pool.export_audit(file).changed for _ in range(2)] == [True, False]
    rows = list(csv.DictReader(file.open(encoding="utf-8-sig", newline="")))
    assert [row["agent"] for row in rows] == ["ada@laptop", "bob", f"'{FORMULA}"]
    assert json.loads(rows[2]["details"]) == {"ports": [6006], "claim": "clm-1", "note": "a,\n\x1bb"}
    add(user.context(), "later")
    assert pool.export_audit(file).lines == 4
    for target, cause in (
        (file, "lacks"),
        (user.memory / "audit.jsonl", "own folder"),
        (user.home / "a.txt", "format"),
    ):
        with pytest.raises(gpupool.BadInput, match=cause):
            pool.export_audit(target, last=1)
    assert pool.export_audit(file, last=1, force=True).lines == 1
    assert list(map(json.loads, user.gpupool("audit", "export", "-").stdout.splitlines())) == pool.audit()
