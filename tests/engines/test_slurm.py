"""Jobs on a real Slurm, from an account without privileges. GPUs and accounting are stand-ins."""

import json
import os
import pty
import select
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from ansible_collections.gpupool.core.plugins.module_utils import engine_slurm
from tests.engines.plays import play_the_job_modules
from tests.engines.slurm_lab import ACCOUNT, GPU_TYPE, SlurmCluster
from tests.lab import Lab, scratch_folder
from tests.lab.processes import is_alive
from tests.user import User, eventually

ENDED = ("succeeded", "failed", "cancelled", "lost")
# A partition that takes jobs and starts none.
PARKED = ("--partition", "closed")


class Login:
    def __init__(self, cluster, user):
        self.cluster, self.user = cluster, user
        self.home = cluster.host.home_of(ACCOUNT)

    def submit(self, *words, **settings):
        return self.user.json("job", "submit", "login", *words, **settings)

    def reaches(self, job, *states, saying=""):
        def shown():
            view = self.user.json("job", "show", job["id"])
            fits = view["state"] in states and saying in (view["reason"] or "")
            assert fits or view["state"] not in ENDED, view
            return fits and view

        return eventually(shown, pause=0.5)

    def log(self, job, stream):
        path = Path(job["workspace"], "logs", f"{job['id']}.{stream}.log")
        return path.read_text() if path.exists() else ""

    def in_slurm(self, job, field):
        rows = self.cluster.administer("squeue", "--noheader", "--states=all", f"--format=%j {field}").splitlines()
        return [row.partition(" ")[2] for row in rows if f":{job['id']}:" in row]

    def staged(self):
        return list(self.home.rglob("staged/*"))

    @contextmanager
    def stand_in(self, program, script):
        path = self.cluster.host.bin / program
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        try:
            yield
        finally:
            path.unlink()


@pytest.fixture(scope="module")
def login():
    with scratch_folder() as folder, Lab(folder) as lab, SlurmCluster(lab) as cluster:
        user = User(folder / "user")
        assert not cluster.enrol(user)["warnings"]
        # sbatch reads %j in a log's path as the job's id.
        user.gpupool("server", "set", "login", "--data-root", "~/it's 100%job")
        yield Login(cluster, user)


@pytest.fixture(autouse=True)
def _empty_queue(login):
    """A failed test leaves no job in the way of the next."""
    yield
    login.cluster.administer("scancel", f"--user={ACCOUNT}")


def test_a_job_gets_what_was_asked_for_and_slurm_never_sees_its_secret(login):
    secret = uuid.uuid4().hex
    words = ["", "a b", "it's", '"$HOME"', "`id`", "%j", "#SBATCH --array=1-3", "two\nlines", "é\\"]
    script = (
        "import json, os, sys; variables = [os.environ[name] for name in ('CUDA_VISIBLE_DEVICES', 'SLURM_JOB_ID')]\n"
        "print(json.dumps([sys.argv[1:], os.environ['TOKEN'][::-1], *variables])); "
        "print('oh', file=sys.stderr); exit(7)"
    )
    asked = ["--gpus", 2, "--gpu-model", GPU_TYPE, "--min-cores", 1.5, "--min-ram", "300MiB", "--time-limit", "601s"]
    asked += ["--sbatch=--comment=mine", "--env", "TOKEN", *PARKED]
    job = login.submit(*asked, "--", "python", "-c", script, *words, env={"TOKEN": secret})

    login.reaches(job, "pending", saying="partition, which is down (Slurm: PartitionDown)")
    shown = login.cluster.administer("scontrol", "show", "job", job["engine_id"])
    for setting in ("Requeue=0", "TimeLimit=00:11:00", "CPUs/Task=2", "MinMemoryNode=300M", "Comment=mine", "a100:2"):
        assert setting in shown
    kept = b"".join(path.read_bytes() for path in login.cluster.folder.rglob("*") if path.is_file())
    assert b"runner.py" in kept and secret.encode() not in kept + shown.encode()

    login.user.gpupool("job", "move", job["id"], "--partition", "main")
    login.user.gpupool("job", "wait", job["id"], code=7)
    assert json.loads(login.log(job, "stdout")) == [words, secret[::-1], "0,1", job["engine_id"]]
    assert login.log(job, "stderr") == "oh\n"
    assert login.in_slurm(job, "%T") == ["FAILED"]
    assert not login.staged()


def test_waiting_jobs_are_reordered_held_moved_and_cancelled(login):
    def waiting(name, *flags):
        return login.submit("--gpus", 2, *flags, "--wrap", f"echo {name} >> ~/order")

    blocker = login.submit("--whole", "--wrap", "setsid sh -c 'echo $$; exec sleep 600' & sleep 600")
    child = psutil.Process(int(eventually(lambda: login.log(blocker, "stdout"))))
    low, plain, raised = waiting("low", "--priority=-5"), waiting("plain"), waiting("raised")
    held, elsewhere = waiting("held"), waiting("elsewhere", *PARKED, "--priority=-1")
    assert login.in_slurm(plain, "%y") == ["0"]
    login.user.gpupool("job", "hold", held["id"])
    login.user.gpupool("job", "priority", raised["id"], 1)

    login.reaches(plain, "pending", saying="(Slurm: Priority)")
    assert login.in_slurm(held, "%r") == ["JobHeldUser"]
    assert "nvalid partition" in login.user.refusal(2, "job", "move", elsewhere["id"], "--partition", "none")
    login.user.gpupool("job", "move", elsewhere["id"], "--partition", "main")
    eventually(lambda: (login.user.json("job", "metrics", blocker["id"])["processes"] or 0) >= 2)

    assert login.user.json("job", "cancel", blocker["id"])["state"] == "cancelled"
    assert not is_alive(child)
    login.reaches(low, "succeeded")
    assert (login.home / "order").read_text().split() == ["raised", "plain", "elsewhere", "low"]
    login.user.gpupool("job", "release", held["id"])
    login.reaches(held, "succeeded")

    parked = waiting("parked", *PARKED)
    assert login.staged()
    cancelled = login.user.json("job", "cancel", parked["id"])
    assert (cancelled["state"], cancelled["started_at"]) == ("cancelled", None)
    assert login.in_slurm(parked, "%T") == ["CANCELLED"]
    assert not login.staged()


def test_jobs_come_forward_again_when_the_one_ahead_has_succeeded_unseen(login):
    behind, ahead = login.submit(*PARKED, "--", "true"), login.submit(*PARKED, "--priority=1", "--", "true")
    assert login.in_slurm(behind, "%y") == ["1000"]
    login.cluster.administer("scontrol", "update", f"JobId={ahead['engine_id']}", "Partition=main")
    eventually(lambda: login.in_slurm(ahead, "%T") == ["COMPLETED"])
    login.reaches(ahead, "succeeded")
    assert login.in_slurm(behind, "%y") == ["0"]


def test_the_job_modules_work(login):
    play_the_job_modules(login.user, "login", "login", [])


def test_a_job_that_slurm_requeues_is_lost_and_runs_once(login):
    seen, unseen = jobs = [login.submit(*PARKED, "--wrap", "echo up; sleep 600") for _ in range(2)]
    for job in jobs:
        # As a site's submit plugin may.
        login.cluster.administer("scontrol", "update", f"JobId={job['engine_id']}", "Requeue=1", "Partition=main")
        eventually(lambda job=job: login.log(job, "stdout"))
        login.cluster.administer("scontrol", "requeuehold", job["engine_id"])
    eventually(lambda: login.in_slurm(unseen, "%T") == ["PENDING"])
    # Slurm waits two minutes, and needs a second: a node refuses a job in the one in which it was stopped there.
    login.cluster.administer("scontrol", "update", f"JobId={unseen['engine_id']}", "StartTime=now+3")
    login.cluster.administer("scontrol", "release", unseen["engine_id"])
    eventually(lambda: login.in_slurm(unseen, "%T") == ["FAILED"], 300)
    for job in (unseen, seen):
        login.reaches(job, "lost", saying="requeued")
        assert login.log(job, "stdout") == "up\n"


def test_a_job_is_followed_on_the_cluster_to_which_a_wrapper_sent_it(login):
    # Several clusters need Slurm's database, so the second is this one, seen only by those who name it.
    sbatch = 'echo "Billing 7 units"; echo "$(/usr/bin/sbatch "$@");other"'
    squeue = '[ "$SLURM_CLUSTERS" != other ] || exec env -u SLURM_CLUSTERS /usr/bin/squeue "$@"'
    with login.stand_in("sbatch", sbatch), login.stand_in("squeue", squeue):
        job = login.submit(*PARKED, "--", "true")
    assert (job["state"], [job["engine_id"]]) == ("pending", login.in_slurm(job, "%A"))
    login.cluster.administer("scancel", job["engine_id"])
    with login.stand_in("squeue", squeue):
        login.reaches(job, "cancelled")


def test_a_refusal_leaves_the_id_free_and_a_lost_answer_starts_nothing_twice(login):
    words = ["job", "submit", "login", "--request-id", "once", "--wrap", "echo ran"]
    for flag, said in {
        "--partition=none": "invalid partition specified",
        "--gpus=3": "not available",
        "--sbatch=--arr=1-3": "--array cannot be used",
        "--sbatch=-o x": "of the form --option",
        "--sbatch=--signal=B:USR1@60": "supervisor",
        "--min-disk=1GB": "--tmp",
        "--share=1GB": "whole GPUs",
    }.items():
        assert said in login.user.refusal(2, *words, flag)
    assert not login.staged()
    # Slurm keeps a record of some jobs that it refuses.
    refused = set(login.in_slurm({"id": "once"}, "%A %T"))

    with login.stand_in("sbatch", 'script=$(cat); kill -9 $PPID; echo "$script" | /usr/bin/sbatch "$@" >/dev/null'):
        login.user.refusal(4, *words)
    job = login.user.json(*words)
    login.reaches(job, "succeeded")
    assert eventually(lambda: set(login.in_slurm(job, "%A %T")) - refused == {f"{job['engine_id']} COMPLETED"})
    assert login.log(job, "stdout") == "ran\n"


def test_a_job_in_doubt_is_submitted_again_only_once_slurm_cannot_have_it(login):
    words = ["job", "submit", "login", "--request-id", "doubted", "--wrap", "echo ran"]
    with login.stand_in("sbatch", "echo 'Batch job submission failed: Socket timed out' >&2; exit 1"):
        assert "may or may not" in login.user.refusal(1, *words)
    (handle,) = login.home.rglob("doubted/engine.json")

    def pretend_it_was_asked(seconds_ago):
        handle.write_text(json.dumps(json.loads(handle.read_text()) | {"asked_at": time.time() - seconds_ago}))

    pretend_it_was_asked(-3600)
    login.user.start("gpupool", *words).communicate()
    assert not login.in_slurm({"id": "doubted"}, "%A")
    pretend_it_was_asked(3600)
    for process in [login.user.start("gpupool", *words) for _ in range(2)]:
        process.communicate()
    job = login.reaches({"id": "doubted"}, "succeeded")
    assert login.in_slurm(job, "%A") == [job["engine_id"]]


def test_a_job_that_is_cancelled_while_in_doubt_never_runs(login):
    words = ["job", "submit", "login", "--request-id", "regretted", "--wrap", "echo ran"]
    with login.stand_in("sbatch", "echo 'Batch job submission failed: Socket timed out' >&2; exit 1"):
        login.user.refusal(1, *words)
    job = login.user.json("job", "cancel", "regretted")
    assert job["state"] == "cancelled"
    assert not login.staged()
    # As a dispatcher that was already on its way.
    context = login.user.context()
    late = context.host(context.server("login")).call(engine_slurm.start, job)
    assert late["state"] == "cancelled"
    assert not login.in_slurm(job, "%A")


def test_what_slurm_does_to_a_job_is_named(login):
    broken = login.submit(*PARKED, "--", "true")
    Path(broken["workspace"], ".gpupool", "jobs", broken["id"], "runner.py").unlink()
    login.user.gpupool("job", "move", broken["id"], "--partition", "main")
    late, stranded = (login.submit("--wrap", "echo up; sleep 600") for _ in range(2))
    eventually(lambda: login.log(late, "stdout") and login.log(stranded, "stdout"))
    login.cluster.administer("scontrol", "update", f"JobId={late['engine_id']}", "EndTime=now+5")

    assert login.reaches(broken, "failed", saying="compute nodes see the workspace")["exit_code"] == 2
    assert "can't open file" in login.log(broken, "stderr")
    assert login.reaches(late, "failed", saying="TIMEOUT")["cause"] == "time_limit"
    login.cluster.administer("scontrol", "update", "NodeName=ALL", "State=DOWN", "Reason=test")
    try:
        login.reaches(stranded, "lost", saying="NODE_FAIL")
    finally:
        login.cluster.administer("scontrol", "update", "NodeName=ALL", "State=RESUME")


def test_slurm_is_found_where_only_a_login_shell_has_it(login, lab, user):
    host = lab.host("modules", gpus=0, hide=["sbatch"], env=login.cluster.variables)
    (host.home / ".profile").write_text("PATH=/nowhere\n")
    assert "sbatch is neither on the PATH" in user.enrol(host, "--engine", "slurm")["warnings"][0]
    (host.home / ".profile").write_text("echo Welcome; PATH=/usr/bin\n")
    context = user.context()
    found = context.host(context.server("modules")).call(engine_slurm.version)
    assert login.cluster.administer("sbatch", "--version").split()[-1] == found


def test_an_interactive_job_has_a_terminal_and_its_exit_code(login):
    ours, theirs = pty.openpty()
    line = 'test -t 0 && read word && echo "$word on $CUDA_VISIBLE_DEVICES"; exit 5'
    words = ["gpupool", "job", "submit", "login", "--interactive", "--gpus", 1, "--wrap", f"echo ready; {line}"]
    process = login.user.start(*words, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    screen = bytearray()

    def shows(text):
        with suppress(OSError):
            while select.select([ours], [], [], 0)[0]:
                screen.extend(os.read(ours, 4096))
        assert text in screen or process.poll() is None, screen
        return text in screen

    try:
        eventually(lambda: shows(b"ready\r"))
        os.write(ours, b"typed\n")
        eventually(lambda: shows(b"typed on 0"))
        assert process.wait(120) == 5
    finally:
        process.kill()
        os.close(ours)


def test_a_silent_slurm_loses_no_job_and_a_forgetful_one_confuses_none(login):
    vanished, accounted = (login.submit(*PARKED, "--", "true") for _ in range(2))
    unseen = login.submit(*PARKED, "--wrap", "exit 3")
    login.cluster.administer("scontrol", "update", f"JobId={unseen['engine_id']}", "Partition=main")
    eventually(lambda: login.in_slurm(unseen, "%T") == ["FAILED"])
    login.cluster.stop("slurmctld")
    login.reaches(vanished, "unknown", saying="Slurm does not answer")

    with (login.cluster.folder / "slurm.conf").open("a") as settings:
        print(f"FirstJobId={vanished['engine_id']}", file=settings)
    for saved in (login.cluster.folder / "state").glob("job_state*"):
        saved.unlink()
    login.cluster.start("slurmctld")
    stranger = login.cluster.host.run("sbatch --parsable --hold --wrap true", account=ACCOUNT).stdout.strip()
    assert stranger == vanished["engine_id"]

    with login.stand_in("sacct", "echo 'Problem talking to the database: Connection refused' >&2; exit 1"):
        login.reaches(vanished, "lost", saying="no longer knows it")
    assert login.cluster.administer("squeue", "--noheader", f"--jobs={stranger}", "--format=%T") == "PENDING\n"
    assert login.reaches(unseen, "failed")["exit_code"] == 3
    with login.stand_in("sacct", f"echo '{accounted['engine_id']}|OUT_OF_MEMORY|0:125|1700000000|1700000060'"):
        assert login.reaches(accounted, "failed")["cause"] == "out_of_memory"
    assert not login.staged()
