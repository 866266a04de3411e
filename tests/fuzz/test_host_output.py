"""Whatever a host's programs print or its files hold gives a valid result or a PoolError. The GPUs are simulated."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from ansible_collections.gpupool.core.plugins.module_utils import (
    job_gpu_sources,
    lease_slots,
    lockdown_consent,
    log_scan,
    manifests,
    probe,
    slurm_records,
)
from ansible_collections.gpupool.core.plugins.module_utils.job_state import log_of
from ansible_collections.gpupool.core.plugins.plugin_utils.audit.logins import Look, logins_of
from ansible_collections.gpupool.core.plugins.plugin_utils.probe.observation import Hardware
from ansible_collections.gpupool.core.plugins.plugin_utils.probe.parse import parse_probe
from ansible_collections.gpupool.core.plugins.plugin_utils.search.logs import first_error, lines_of
from gpupool import PoolError
from gpupool.demo.simulated_amd import AmdCard, SimulatedAmd
from gpupool.demo.simulated_gpus import SimulatedGpus
from gpupool.demo.simulated_mac import SimulatedMac
from tests.fuzz.damage import damaged, damaged_document, fuzzed

LOGS = [path.read_text() for path in sorted((Path(__file__).parents[1] / "jobs" / "logs").glob("*.log"))]
LEASE = {
    "id": "clm-1",
    "agent": "ada",
    "task": "t",
    "expires_at": 2e9,
    "start_by": None,
    "slots": ["GPU-a"],
    "whole": False,
}
SLOTS = [
    {"format": 1, "lease": LEASE},
    {"format": 1, "ended": {"id": "clm-1", "reason": "released"}},
    {"format": 2, "past": ["clm-0"], "lease": LEASE | {"share_mib": 1000, "card_mib": 8000}},
]
MANIFEST = {
    "format": 1,
    "backup": {
        "id": "bak-1",
        "server_id": "srv-1",
        "workspace": "/w",
        "scope": "outputs",
        "created_at": "2030-01-31T10:00:00Z",
    },
    "files": {"output/a": {"sha256": "ab", "size": 3, "executable": False}, "output/b": {"link": "a"}},
    "stats": {"output/a": [1.5, 420]},
    "md5": {"output/a": "cd"},
    "folders": ["output"],
    "unfinished": ["logs/x"],
    "missing": ["output/c"],
    "left_out": ["output/d"],
}
LOOK = {
    "now": 2000.0,
    "asked_from": "192.0.2.1",
    "boot": ["id", 1.0],
    "rows": {
        "wtmp": [[1001.0, "ada", "192.0.2.1", "pts/0"]],
        "journal": [[1000.0, "Accepted publickey for ada from 192.0.2.1 port 5 ssh2: ED25519 SHA256:ab"]],
        "auth.log": [[1000.0, "Accepted password for ada from 192.0.2.1 port 6 ssh2"]],
    },
    "unreadable": {"wtmpdb": "there is none"},
}
CONSENT = "# Agreed.\nowner: Ada\ncontact: ada@a.invalid\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("host")


@pytest.fixture(scope="module", params=["nvidia", "mig", "rocm-smi", "amd-smi", "mac"])
def machine(request, tmp_path_factory):
    """What the real probe reports of a simulated machine, and the ids of its GPUs."""
    programs = tmp_path_factory.mktemp("bin")
    if request.param == "mac":
        SimulatedMac(programs).use_gpu(9000, 80)
    elif request.param.endswith("-smi"):
        SimulatedAmd(programs, [AmdCard("0000:07:00.0", 7), AmdCard("0000:0c:00.0")], request.param).occupy(1, 900, 77)
    else:
        gpus = SimulatedGpus(programs, count=2)
        gpus.occupy(0, 900, pid=77)
        if request.param == "mig":
            gpus.cut(1, ["1g.10gb", "3g.40gb"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
        report = json.loads(json.dumps(probe.collect(str(programs), 120)))
        cards = [gpu.uuid for gpu in parse_probe(report).gpus]
        source = job_gpu_sources.source_for(cards)
    answers = {
        query: subprocess.run([source.program, *words], capture_output=True, text=True).stdout
        for query, words in source.queries.items()
    }
    return {"report": report, "cards": cards, "source": source, "answers": answers}


def outputs_in(report):
    answers = [each for maker in ("nvidia", "amd") for each in (report.get(maker) or {}).get("answers", [])]
    return [(each, "stdout") for each in answers] or [(report["mac"], name) for name in report["mac"]]


@fuzzed
@given(st.data())
def test_a_probe_is_always_read_and_frees_no_gpu_without_a_name(machine, data):
    report = json.loads(json.dumps(machine["report"]))
    holder, name = data.draw(st.sampled_from(outputs_in(report)))
    holder[name] = data.draw(damaged(holder[name]))
    for raw in (report, data.draw(damaged_document(machine["report"]))):
        hardware = parse_probe(raw)
        assert Hardware.model_validate_json(hardware.model_dump_json()) == hardware
        assert all(gpu.uuid or gpu.fault for gpu in hardware.gpus)


@fuzzed
@given(st.data())
def test_a_job_is_measured_whatever_the_tool_prints(machine, data):
    query = data.draw(st.sampled_from(sorted(machine["answers"])))
    answers = machine["answers"] | {query: data.draw(damaged(machine["answers"][query]))}
    for figures in machine["source"].read(answers, machine["cards"], [77]):
        assert 0 <= (figures["memory_used_mib"] or 0) < 10**21


@fuzzed
@given(
    damaged(
        "17   |RUNNING |0:0 |1900000000 |N/A |0 |None\n",
        "17|CANCELLED by 1000|0:15|1900000000|1900000050\n17|FAILED|256|1|2\n",
    )
)
def test_slurms_answers(said):
    """`ask` stands in for squeue and sacct."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(slurm_records, "ask", lambda *_: (True, said))
        record = slurm_records.look_up({"name": "n", "id": "17", "where": {}, "asked_at": 1.9e9})
    if record:
        assert (
            record["id"].isascii() and 0 <= (record["started_at"] or 0) < 1e11 and 0 <= (record["ended_at"] or 0) < 1e11
        )


@fuzzed
@given(damaged(*LOGS), st.binary(max_size=4))
def test_the_error_of_a_log_is_on_one_of_its_lines(folder, text, stray):
    path = Path(log_of(str(folder), "job", "stderr"))
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(log := text.encode() + stray)
    found = log_scan.scan(str(folder), "job", 60)
    assert found["error"] is None or 1 <= found["error"]["line"] <= log.count(b"\n") + 1
    lines = lines_of(text)
    assert first_error(lines) in (None, *range(len(lines)))


@fuzzed
@given(damaged_document(LOOK))
def test_logins_are_printable(answer):
    try:
        look = Look.model_validate(answer)
    except ValidationError:
        return
    for login in logins_of(look):
        assert login.time <= look.now + 60 and not {"\x1b", "\n"} & set(login.user + login.origin)


@fuzzed
@given(
    damaged_document(*SLOTS).map(json.dumps) | damaged(*map(json.dumps, SLOTS)),
    st.sampled_from(["GPU-a", "GPU-a_share0"]),
)
def test_a_slot_with_anything_in_it_never_reads_as_unused(folder, text, slot):
    with lease_slots.locked(str(folder)) as slots:
        (folder / f"{slot}.lease").write_bytes(text.encode())
        found = slots.read(slot)
    assert bool(found) == bool(text.encode().strip())
    assert json.loads(json.dumps(found, allow_nan=False, ensure_ascii=False).encode()) == found


@fuzzed
@given(damaged_document(MANIFEST).map(json.dumps) | damaged(json.dumps(MANIFEST)))
def test_a_manifest_that_is_read_can_be_used_and_written(text):
    try:
        manifest = manifests.parse(text.encode(), "here")
    except PoolError:
        return
    assert manifests.parse(manifests.encode(manifest), "here")["files"].keys() == manifest["files"].keys()
    assert manifests.summed_up(manifest)["backup"]["size_bytes"] >= 0
    assert len(manifests.as_restored(manifest, "/r")["files"]) == len(manifest["files"])


@fuzzed
@given(damaged(CONSENT))
def test_consent_names_an_owner_and_a_contact(text):
    with suppress(lockdown_consent.NoConsent):
        fields = lockdown_consent._parse(text.encode())
        assert fields.keys() == {"owner", "contact"} and all(each and each.isprintable() for each in fields.values())
