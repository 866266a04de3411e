"""A pool where hosts and teammates have put the samples everywhere, read through every face that shows things."""

import csv
import io
import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from prometheus_client.parser import text_string_to_metric_families

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from gpupool import Pool
from gpupool.mcp.calling import Settings, answer
from gpupool.mcp.outcome import is_error
from gpupool.mcp.tools import TOOLS
from gpupool.web.content import Content
from tests.alerts.conftest import Webhook
from tests.cli.test_terminal import on_a_terminal
from tests.user import eventually

from . import test_cli, test_mcp
from .reasons import CANNOT_SUCCEED
from .samples import CONTROLS, OPTION, RENDERED, STEERING, SYNTAX, obeyed
from .sweep import Call, holds
from .world import files_under

# A spreadsheet that splits at semicolons finds a second formula in it.
ODD = f"{SYNTAX};=2+2;{CONTROLS}"
LINE = ODD.replace("\n", " ")
TAG = "<i>[bold]%n"


@pytest.fixture(scope="module")
def pool(world):
    host, pool, teammate = world.host, Pool(world.memory), Pool(world.memory, LINE)
    _say_odd_things(host)
    pool.set_server("one", provider=SYNTAX, tags=[SYNTAX, OPTION], hourly_price=1)
    teammate.add_server("one", host.connect_string)
    teammate.claim("one", task=ODD)
    # A controller that shares no memory with ours, and an account that writes what it likes in a lease.
    stranger = Pool(world.lab.folder / "elsewhere", "stranger")
    stranger.add_server("one", host.connect_string, lease_dir=str(host.lease_dir))
    for uuid in stranger.claim(task="stranger").gpus:
        (slot,) = host.lease_dir.glob(f"{uuid}*")
        slot.write_text(slot.read_text().replace('"stranger"', json.dumps(ODD)))
    teammate.set_note("one", LINE[-40:], ODD)
    teammate.edit_pitfall("thing", description=ODD, workaround=ODD, source=ODD, gpu=SYNTAX, server="one", tags=[SYNTAX])
    teammate.record_pitfall(ODD, f"RuntimeError: {ODD}", ODD)
    fails = 'touch -- "$GPUPOOL_OUTPUT/$1"; printf "RuntimeError: %s\\n" "$1" >&2; exit 1'
    pool.wait(pool.submit(["sh", "-c", fails, "sh", ODD], name=ODD, request_id="odd", gpus=0))
    world.values["backup"] = pool.backup_run("odd", summary=ODD, purpose=ODD).id
    with subprocess.Popen([ODD, "600"], executable="sleep") as process:
        host.gpus.occupy(3, 1000, process.pid, LINE)
        yield pool
        process.kill()
    assert not obeyed(files_under(world.user.home, host.home, host.lease_dir.parent))


def _say_odd_things(host):
    for card in host.gpus.cards:
        card.name = LINE
    host.gpus.save()
    for name in (ODD, OPTION):
        (folder := host.home / "shared" / "datasets" / name).mkdir()
        (folder / ODD).write_text("1")
    (host.home / "banner").write_text(ODD + "\n")
    (host.bin / "python3").write_text('#!/bin/sh\ncat ~/banner; cat ~/banner >&2\nexec /usr/bin/python3 "$@"\n')
    (host.bin / "python3").chmod(0o755)
    host.run(
        """python3 -c 'import socket; socket.sethostname(open("banner").read()[-60:])'""".replace(
            "python3", "cd; python3"
        )
    )


def test_no_command_lets_them_steer_the_terminal(world, pool, capfd, monkeypatch):
    """But `job logs`, which gives a log byte for byte."""
    odd_job = {"job_id": "odd", "job": "odd"}
    reading = [
        (name, {key: odd_job[key] for key in odd_job.keys() & {each.name for each in command.params}})
        for name, command in test_cli.COMMANDS.items()
        if "dry_run" not in {each.name for each in command.params}
        and name not in {*test_cli.LEFT_OUT, *CANNOT_SUCCEED, "job logs", "mcp", "completion", "web", "doctor"}
    ]
    writing = ["tick", "dataset scan", "backup restore", "backup evacuate", "plan", "report", "metrics"]
    to_stdout = [
        *(("audit export", {"file": "-", "form": form}) for form in ("csv", "jsonl")),
        ("report", {"as_csv": True}),
    ]
    shown = []
    for name, arguments in [*reading, *((name, {}) for name in writing), *to_stdout, ("status", {"cached": False})]:
        arguments = test_cli.call_of(name).good(world) | arguments | {"memory": world.memory}
        code, text = test_cli.type_in(name, arguments, capfd, monkeypatch)
        assert code == (name == "job wait"), (name, text)
        shown.append((name, text.replace("\r\n", "\n")))  # The rows of a CSV file end so.
    exported = on_a_terminal(world.user, "pitfall", "export", "-", "--format=markdown", f"--memory={world.memory}")
    shown.append(("pitfall export", exported.replace("\r\n", "\n")))
    assert "\ntouch RAN" not in dict(shown)["job list"], "a job's name has begun a row"
    assert [each for each in shown if STEERING.search(each[1]) or RENDERED in each[1]] == []
    showing = {name for name, text in shown if TAG in text}
    assert showing >= {
        "status",
        "top",
        "job show",
        "job diagnose",
        "note list",
        "pitfall show",
        "audit list",
        "report",
        "metrics",
    }


def test_a_scan_gives_odd_folders_names_that_it_can_register(pool):
    assert sorted(each.state for each in pool.scan_datasets(register=True).found) == ["known", *["registered"] * 2]


def test_exports_keep_them_as_text(world, pool):
    pool.tick()
    for name in ("usage.csv", "usage.html", "usage.svg", "usage.txt"):
        pool.report(output=name)
    pool.export_audit("audit.csv")
    for name in ("usage.csv", "audit.csv"):
        text = Path(name).read_text(encoding="utf-8-sig")
        assert TAG in text and not STEERING.search(text)
        for delimiter in ",;":
            cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
            assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == [], (name, delimiter)
    assert TAG in "".join(ElementTree.parse("usage.svg").getroot().itertext())
    assert "&lt;i&gt;" in (page := Path("usage.html").read_text()) and TAG not in page
    assert not STEERING.search(Path("usage.txt").read_text())

    samples = [each for family in text_string_to_metric_families(pool.prometheus_metrics()) for each in family.samples]
    assert all(each.name.startswith("gpupool_") for each in samples)
    assert {each.labels.get("agent") for each in samples} >= {LINE}
    assert any(each.labels.get("model", "").startswith(SYNTAX) for each in samples)

    for suffix in ("md", "yml", "json", "jsonl"):
        pool.export_pitfalls(f"odd.{suffix}")
        (other := Pool(world.lab.folder / suffix)).import_pitfalls(f"odd.{suffix}")
        assert {(each.description, each.workaround) for each in other.pitfalls()} == {
            (ODD, ODD),
            (f"RuntimeError: {ODD}", ODD),
        }
    pool.export("declared.yml")
    assert not pool.apply("declared.yml").changed


def test_an_alert_has_them_as_plain_text(pool):
    with Webhook() as hook:
        pool.add_alert("failed", when="failed_job", notify=hook.url)
        pool.wait(pool.resubmit("odd"))
        pool.tick()
        hook.shutdown()
    said = "\n".join(each["title"] + each["message"] for each in hook.received)
    assert TAG in said and RENDERED not in said and not STEERING.search(said)


def test_agents_and_the_dashboard_get_them_as_json(world, pool):
    replies = {}
    for name, tool in TOOLS.items():
        if tool.read_only and name not in CANNOT_SUCCEED:
            good = Call(name, {}, tool.input_schema().get("required", []), test_mcp.GIVEN).good(world)
            replies[name] = answer(
                Settings(str(world.memory)), name, good | dict.fromkeys(good.keys() & {"job_id"}, "odd")
            )
    assert [reply for reply in replies.values() if is_error(reply)] == []
    assert {name for name, reply in replies.items() if holds(json.dumps(reply), SYNTAX)} >= {
        "get_servers",
        "get_job_logs",
    }
    assert RENDERED not in json.dumps(replies)

    content = Content(Context(world.memory), 3600)
    with content.poller:
        board = eventually(lambda: json.loads(content.reply("/api/pool", {}).body)["board"])
    assert ODD in {claim["task"] for claim in board["servers"][0]["claims"]}
    found = content.reply("/api/search", {"q": ODD})
    assert (found.kind, json.loads(found.body)["hits"][0]["workaround"]) == ("application/json", ODD)
    # tests/web has a browser show them. No script has a way to make markup of text.
    scripts = "".join(
        path.read_text() for path in Path(test_mcp.__file__).parents[2].glob("plugins/gpupool/web/page/*.js")
    )
    assert "createElement" in scripts
    assert not [
        word for word in ("innerHTML", "outerHTML", "insertAdjacentHTML", "document.write", "eval(") if word in scripts
    ]


def test_a_play_sees_them_as_they_are(world, pool):
    report = {
        "variables": "{{ hostvars.one | dict2items | selectattr('key', 'match', 'gpupool_') | items2dict }}",
        "groups": "{{ group_names }}",
        "looked_up": "{{ query('gpupool.core.search', gpupool_notes[0].text) }}",
        "filtered": "{{ gpupool_notes[0].text | gpupool.core.search }}",
    }
    roles = {
        "status": {},
        "search": {"search_query": "{{ gpupool_notes[0].text }}"},
        "job_report": {"job_report_id": "odd"},
    }
    tasks = [
        {"ansible.builtin.import_role": {"name": f"gpupool.core.{name}"}, "vars": given}
        for name, given in roles.items()
    ]
    tasks += [{"ansible.builtin.fail": {"msg": "RuntimeError: {{ gpupool_notes[0].text }}"}, "ignore_errors": True}]
    settings = {"GPUPOOL_MEMORY": str(world.memory), "ANSIBLE_CALLBACKS_ENABLED": "gpupool.core.pitfalls"}
    pool.remove_note("one", "thing")
    pool.status()
    seen, shown = world.user.play([*tasks, {"ansible.builtin.set_fact": {"report": report}}], env=settings)
    assert ODD in {claim["task"] for claim in seen["variables"]["gpupool_claims"]}
    assert seen["variables"]["gpupool_gpus"][0]["name"].startswith(SYNTAX)
    assert all(name.replace("_", "").isalnum() for name in seen["groups"])
    assert holds(json.dumps(seen["looked_up"]), ODD) and holds(json.dumps(seen["filtered"]), ODD)
    assert TAG in shown and RENDERED not in shown + json.dumps(seen)
