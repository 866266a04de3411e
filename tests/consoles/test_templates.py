"""Every template, launched as its server would."""

import json
import shlex
import subprocess
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim
from tests.user import eventually

from .servers import Awx, Semaphore

TEXT = "{{ 7*7 }} {% if x %} {{ lookup('env', 'HOME') }} $HOME 'é\""


def live_claims(user):
    return [claim for claim in user.context().state().all(Claim) if claim.state != "ended"]


def training(code):
    return {"name": "digits", "src": "digits", "command": shlex.join(["python3", "train.py", TEXT, str(code)])}


def saved_text(lab):
    return [path.read_text() for path in (lab.folder / "volume" / "backups").rglob("said.txt")]


def use_every_template(console, lab, user, host):
    assert "CUDA_VISIBLE_DEVICES=GPU-" in console.launch("claim", task=TEXT, gpus="2", duration="30m")
    [claim] = live_claims(user)
    assert (claim.agent, claim.task, len(claim.gpus)) == ("grace", TEXT, 2)
    shown = console.launch("status", by="alan", servers="one, ")
    assert "one: 0 of 2 GPUs free" in shown and "grace holds 2 for {{ 7*7 }}" in shown
    console.launch("extend", claim=claim.id, duration="3h")
    assert live_claims(user)[0].expires_at > claim.expires_at
    assert "grace" in console.launch("release", by="alan", ok=False, claim=claim.id)
    assert "Released" in console.launch("release", claim=TEXT)
    assert not live_claims(user)

    console.launch("pitfall", title="Workers die", description="Bus error in worker", workaround=TEXT, tags="a, b")
    [pitfall] = user.json("pitfall", "list")
    assert (pitfall["workaround"], pitfall["tags"]) == (TEXT, ["a", "b"])
    assert "Workers die: {{ 7*7 }}" in console.launch("search", query="Bus error in worker")

    console.launch("fetch", server="one", name="tiny", source="digits/train.py")
    assert [each["name"] for each in user.json("dataset", "list")] == ["tiny"]
    console.launch("experiment", **training(0), datasets="tiny", request_id="first")
    assert saved_text(lab) == [TEXT]
    assert not live_claims(user)
    assert "trained" in console.launch("jobs", id="first")
    console.launch("restore", id="first", server="one", dest=str(host.home / "again"))
    assert [path.read_text() for path in (host.home / "again").rglob("said.txt")] == [TEXT]
    [workspace] = (host.home / "projects").iterdir()
    (workspace / "output" / "late.txt").write_text("late")
    assert str(lab.folder / "volume") in console.launch("backup", server="one")
    assert list((lab.folder / "volume").rglob("late.txt"))

    # The second job waits with its source on the volume, and a later container's tick starts it.
    console.launch("submit", command="sleep 600", whole="true", request_id="blocker")
    console.launch("submit", by="alan", **training(0) | {"name": "queued"})
    console.launch("cancel", job="blocker")
    assert "Started ['job-" in console.launch("tick", by=None)
    assert eventually(lambda: [path for path in host.home.glob("projects/queued*/output/said.txt") if path.read_text()])
    assert "GPU-hours" in console.launch("report")
    return {entry["agent"] for entry in user.json("audit", "list")}


def test_semaphore_with_a_mounted_memory(lab, user, team, export):
    semaphore = Semaphore(export("semaphore"), lab.key)
    assert use_every_template(semaphore, lab, user, team) == {"ada", "grace", "alan", "semaphore"}
    assert semaphore.launched == semaphore.templates.keys()

    for source in ("..", "/etc"):
        assert "inside the project" in semaphore.launch("experiment", ok=False, **training(0) | {"src": source})
    semaphore.environment["GPUPOOL_VOLUME"] = ""
    assert "may discard with the job" in semaphore.launch("experiment", ok=False, **training(0))
    assert not list(team.home.glob("projects/digits*"))[1:]
    semaphore.environment = {}
    assert "no memory is set" in semaphore.launch("pitfall", ok=False, title="t", description="d", workaround="w")


def test_awx_with_a_memory_behind_ssh(lab, user, team, export):
    keys = subprocess.check_output(["ssh-keyscan", "-p", str(team.port), "127.0.0.1"], text=True)
    awx = Awx(export("awx", "--memory", team.url(user.memory), "--host-key", keys), lab.key)
    done = awx.update_inventory()
    assert done.returncode == 0, done.stdout
    assert use_every_template(awx, lab, user, team) == {"ada", "grace", "alan", "awx"}
    assert awx.launched == {name for name in awx.templates if " step " not in name}

    # What AWX stores is plain, and leads to the server from a container that has no file of gpupool's.
    assert awx.update_inventory().returncode == 0
    assert "__ansible_unsafe" not in awx.hosts and "/tmp/gpupool-" not in awx.hosts
    sudo = lab.folder / "sudo"  # A stand-in, which passes over `-H -S -n -u USER`.
    sudo.write_text(f'#!/bin/sh\necho "$5" > {team.home}/became\nshift 5\nexec "$@"\n')
    sudo.chmod(0o755)
    as_other = {"become": True, "become_user": "other", "become_exe": str(sudo)}
    tasks = [{"raw": "echo $HOME"}, {"gpupool.core.workspace": {"name": "own"}, **as_other}]
    (awx.project / "own.yml").write_text(json.dumps([{"hosts": "one", "gather_facts": False, "tasks": tasks}]))
    awx.templates["own"] = {"playbook": "own.yml", "inventory": "gpupool"}
    assert (own := awx.run_job("own", "grace", {})).ok, own.output
    assert (team.home / "became").read_text() == "other\n"

    inputs = awx.inputs
    awx.inputs = inputs | {"memory_host_keys": Path(f"{lab.key}.pub").read_text()}
    assert "not among those in GPUPOOL_MEMORY_HOST_KEYS" in awx.update_inventory().stdout
    awx.inputs = inputs | {"memory": team.url(lab.folder / "typo")}
    assert "a service never starts one" in awx.launch("tick", by=None, ok=False)
    assert not (lab.folder / "typo").exists()
    awx.inputs = None
    assert (done := awx.update_inventory()).returncode and "no memory is set" in done.stdout
    assert "no memory is set" in awx.launch("claim", ok=False, task="t")


def test_the_workflow_backs_up_and_releases_whatever_happens(lab, user, team, export):
    awx = Awx(export("awx"), lab.key)
    assert awx.update_inventory().returncode == 0

    def outcomes(**answers):
        succeeded, jobs = awx.launch_workflow(**answers)
        assert not live_claims(user)
        print(*(job.output for job in jobs.values()))
        return succeeded, " ".join(name + "!" * (not job.ok) for name, job in jobs.items())

    assert outcomes(**training(0)) == (True, "start wait backup release report")
    assert outcomes(**training(3)) == (False, "start wait! backup release report!")
    assert saved_text(lab) == [TEXT, TEXT]
    assert outcomes(**training(0), datasets="absent") == (False, "start! release report!")
    assert {backup["agent"] for backup in user.json("backup", "list")} == {"grace"}
