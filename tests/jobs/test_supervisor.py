import json
import os
import pty
import select
import shlex
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from ansible_collections.gpupool.core.plugins.module_utils import job_oom, job_state, leases
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.take import claim
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.cancel import cancel_job
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.metrics import follow_metrics
from gpupool import BadInput, Unreachable
from tests.jobs.supervised import Supervised
from tests.lab import needs_root
from tests.lab.processes import end, is_alive
from tests.user import eventually

# Prints the PID of an orphan that ignores TERM, in a session of its own, with no variables and no descriptors.
# The job itself answers TERM with 0.
ESCAPE = """
import signal, subprocess, sys, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
deaf = "trap '' TERM HUP; echo $$; exec /bin/sleep 600 >&- 2>&-"
subprocess.run(["/bin/sh", "-c", '/usr/bin/setsid /bin/sh -c "$0" &', deaf], env={})
time.sleep(float(sys.argv[1]))
"""
HOG = ["python3", "-c", "kept = [b'x' * (1 << 20) for _ in range(900)]"]
MEMORY_CGROUPS = Path("/sys/fs/cgroup/memory")


def escaping(seconds=600):
    return ["python3", "-c", ESCAPE, str(seconds)]


@pytest.fixture
def job(user, host):
    """The lab cannot find a process that cleared its variables, so each job is cancelled afterwards."""
    made = []

    def make(job_id, command, **terms):
        made.append(Supervised(user, host, job_id, command, **terms))
        return made[-1]

    yield make
    for each in made:
        each.cancel(0)


@pytest.mark.parametrize("supervised", [True, False])
def test_a_cancel_ends_every_descendant_and_only_then_frees_the_gpu(user, host, job, supervised):
    held = claim(user.context(), ClaimRequest("t", run_id="a"))
    doomed = job("a", escaping(), claim_id=held.id, gpus=held.gpus).start()
    neighbour = job("b", escaping()).start()
    [escaped], [spared] = doomed.printed_processes(1), neighbour.printed_processes(1)
    first = psutil.Process(doomed.status()["pid"])
    if not supervised:
        eventually(lambda: str(escaped.pid) in str(job_state.read_hint(str(doomed.folder), job_state.NOTES)))
        end([doomed.supervisor()])

    with ThreadPoolExecutor() as pool:
        patient = pool.submit(doomed.cancel, 50)
        eventually(lambda: not is_alive(first))
        [lease] = leases.look(str(host.lease_dir))["leases"]
        assert (is_alive(escaped), lease["job_running"], doomed.status()["state"]) == (True, True, "running")
        # A second cancel can shorten the grace.
        assert doomed.cancel(0) == patient.result() == doomed.status()
    assert (doomed.status()["state"], is_alive(escaped)) == ("cancelled", False)
    assert leases.look(str(host.lease_dir))["leases"] == []
    assert (neighbour.status()["state"], is_alive(spared)) == ("running", True)


def test_a_cancel_before_the_start_or_after_the_end(host, job):
    early = job("early", "echo ran", variables={"TOKEN": "s3cret"})
    command = early.stage()
    assert early.cancel(0)["state"] == early.start().status()["state"] == "cancelled"
    assert (host.run(shlex.join(command), check=False).returncode, early.log()) == (125, "")
    assert not any((host.home / ".gpupool" / "staged").iterdir())

    late = job("late", escaping(0)).start()
    [left] = late.printed_processes(1)
    ended = late.end()
    assert (ended["state"], is_alive(left)) == ("succeeded", True)
    assert (late.cancel(0), is_alive(left)) == (ended, False)


def test_what_a_job_left_behind_can_be_cancelled_after_its_output_is_saved(user, host):
    user.gpupool("job", "submit", "one", "--request-id", "j", "--wrap", "setsid sleep 600 >&- 2>&- & echo $!")
    user.gpupool("job", "wait", "j")
    left = psutil.Process(int(user.gpupool("job", "logs", "j").stdout))
    context = user.context()
    assert (cancel_job(context, "j")[0].state, is_alive(left)) == ("succeeded", False)
    host.stop()
    assert "were not ended" in cancel_job(context, "j")[0].warnings[-1]
    with pytest.raises(Unreachable):
        next(follow_metrics(context, "j"))


@needs_root
def test_a_job_that_fills_the_disk_keeps_its_exit_code_and_can_be_cancelled(lab, user):
    host = lab.host("small", gpus=0, own_mounts=True)
    user.enrol(host)
    fill = "until [ -e ../.gpupool/jobs/$0/spare ]; do sleep 0.1; done; cat /dev/zero > big; touch $HOME/$0"
    failing = Supervised(user, host, "a", ["sh", "-c", f"{fill}; exit 3", "a"])
    stuck = Supervised(user, host, "b", ["sh", "-c", f"{fill}; sleep 600", "b"])
    host.run(f"mount -t tmpfs -o size=128k tmpfs {failing.workspace} && cd {failing.workspace} && mkdir src logs")

    def ended():
        found = failing.call(job_state.status, str(failing.workspace), "a")
        return found["state"] != "running" and found

    failing.start()
    assert eventually(ended).get("exit_code") == 3
    host.run(f"rm {failing.workspace}/src/big")
    stuck.start()
    eventually((host.home / "b").exists)
    assert stuck.cancel(0)["state"] == "cancelled"


def test_a_script_with_windows_line_ends_is_not_just_called_missing(job):
    crlf = job("a", ["./go.sh"])
    (crlf.workspace / "src/go.sh").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
    (crlf.workspace / "src/go.sh").chmod(0o755)
    assert "#! line" in crlf.start().end()["reason"]


def test_the_working_directory_and_the_time_limit(host, job):
    misplaced = job("a", "pwd; setsid sleep 600 & trap 'exit 0' TERM; wait", cwd=str(host.home / "b"), time_limit=3)
    with pytest.raises(BadInput, match="working directory"):
        misplaced.start()
    assert not misplaced.folder.exists()
    (host.home / "b").mkdir()
    ended = misplaced.start().end()
    assert (ended["state"], ended["exit_code"], ended["cause"]) == ("failed", 124, "time_limit")
    assert "time limit of 3 s" in ended["reason"] and misplaced.log() == f"{host.home / 'b'}\n"
    assert not [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(host.home / "b")]


def test_a_lost_job_says_whether_the_host_was_rebooted(job):
    lost = job("a", "exec sleep 600").start()
    end([lost.supervisor(), psutil.Process(lost.status()["pid"])])
    assert lost.end()["state"] == "lost" and "supervisor was killed" in lost.status()["reason"]
    # Simulates a reboot.
    state = json.loads((lost.folder / "state.json").read_text())
    job_state.record(str(lost.folder), state | {"boot": ["an earlier boot id"]})
    assert lost.cancel(0) == lost.status() and lost.status()["reason"] == "its host was rebooted while it ran"


def test_the_runner_runs_a_staged_job_once_and_takes_term_as_a_cancel(host, job):
    once = job("a", 'echo "$TOKEN" | wc -c; echo oops >&2; exit 7', variables={"TOKEN": "s3cret"})
    command = once.stage()
    [private] = (host.home / ".gpupool" / "staged").iterdir()
    assert private.stat().st_mode & 0o777 == 0o600
    twice = [subprocess.Popen([*host.ssh_command(), shlex.join(command)], stdin=subprocess.DEVNULL) for _ in range(2)]
    assert sorted(each.wait() for each in twice) == [7, 125]
    assert (once.log(), once.log("stderr"), once.status()["exit_code"]) == ("7\n", "oops\n", 7)
    assert once.stage() == command
    assert not [path for path in host.home.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]

    stopped = job("b", "setsid sleep 600 & trap 'exit 0' TERM; echo $!; wait")
    runner = subprocess.Popen([*host.ssh_command(), shlex.join(stopped.stage())], stdin=subprocess.DEVNULL)
    [child] = stopped.printed_processes(1)
    eventually(lambda: "pid" in stopped.status())
    stopped.supervisor().terminate()
    runner.wait()
    assert (job_state.recorded(str(stopped.workspace), "b")["state"], is_alive(child)) == ("cancelled", False)


def test_an_interactive_shell_has_job_control_and_ends_with_its_terminal(host, job):
    shell = job("a", ["bash", "--norc"], interactive=True)
    ssh = host.ssh_command()
    terminal, device = pty.openpty()
    link = subprocess.Popen([ssh[0], "-tt", *ssh[1:], shlex.join(shell.stage())], stdin=device, stdout=device)
    screen = bytearray()

    def shows(text):
        while select.select([terminal], [], [], 0)[0]:
            screen.extend(os.read(terminal, 4096))
        return text in screen

    def type_in(keys, expected):
        os.write(terminal, keys)
        eventually(lambda: shows(expected))

    try:
        bash = psutil.Process(eventually(lambda: (shell.status() or {}).get("pid")))
        type_in(b"sh -c 'echo up-$((1+1)); exec sleep 600'\n", b"up-2")
        type_in(b"\x1a", b"Stopped")
        [sleeper] = bash.children()
        os.write(terminal, b"fg\n")
        eventually(lambda: sleeper.status() == psutil.STATUS_SLEEPING)
        os.write(terminal, b"\x03")
        eventually(lambda: not is_alive(sleeper))
        type_in(b"echo code-$?; nohup sleep 600 >/dev/null & echo up-$((1+2))\n", b"up-3")
        [left] = bash.children()
        assert shows(b"code-130") and shell.status()["state"] == "running"
    finally:
        link.kill()
        link.wait()
        os.close(terminal)
        os.close(device)
    assert (shell.end()["state"], is_alive(left)) == ("cancelled", False)


@pytest.fixture
def small_host(lab, user):
    """A host whose logins share 400 MiB, in a new cgroup below this process's own."""
    own = [line.split(":")[2] for line in Path("/proc/self/cgroup").read_text().split() if ":memory:" in line]
    cgroup = Path(f"{MEMORY_CGROUPS}{''.join(own)}", f"gpupool-test-{os.getpid()}")
    if not own or not os.access(cgroup.parent, os.W_OK):
        pytest.skip("needs a version 1 memory cgroup that can be written")
    cgroup.mkdir()
    try:
        (cgroup / "memory.limit_in_bytes").write_text(str(400 << 20))
        (cgroup / "memory.swappiness").write_text("0")
        host = lab.host("small", gpus=0)
        [listener] = [
            each for each in psutil.net_connections() if each.status == "LISTEN" and each.laddr.port == host.port
        ]
        (cgroup / "cgroup.procs").write_text(str(listener.pid))
        user.enrol(host)
        yield host
    finally:
        for pid in (cgroup / "cgroup.procs").read_text().split():
            with suppress(psutil.NoSuchProcess):
                end([psutil.Process(int(pid))])
        eventually(lambda: not (cgroup / "tasks").read_text())
        cgroup.rmdir()


@needs_root
def test_a_real_kill_for_lack_of_memory_is_named_only_in_the_job_that_it_hit(user, small_host):
    def start(job_id, command):
        return Supervised(user, small_host, job_id, command).start()

    small = start("small", "while sleep 0.1; do :; done")
    large = start("large", ["python3", "-c", "import time; kept = b'x' * (50 << 20); print(); time.sleep(600)"])
    eventually(large.log)
    hog = shlex.join(HOG)
    for job_id, command, code, wording in [
        ("itself", HOG, 137, "it ran out of memory"),
        ("shell", f"{hog}; exit $?", 137, "it probably ran out of memory"),
        ("launcher", f"{hog} || exit 1", 1, "it probably ran out of memory"),
    ]:
        ended = start(job_id, command).end()
        assert (ended["state"], ended["exit_code"], ended["cause"]) == ("failed", code, "out_of_memory")
        assert ended["reason"].startswith(wording) and ended["reason"].endswith("the limit is 400 MiB")
    assert start("recovered", f"{hog}; true").end().keys().isdisjoint({"cause", "reason"})

    for neighbour in (small, large):
        eventually(lambda: job_state.read(str(neighbour.folder), job_state.NOTES)["oom"]["kills"] == 4)  # noqa: B023
        os.kill(neighbour.status()["pid"], signal.SIGKILL)
        assert (neighbour.end().get("cause"), neighbour.end()["reason"]) == (None, "it was killed by SIGKILL")

    orphaned = start("orphaned", f"until [ -e $HOME/go ]; do sleep 0.1; done; exec {hog}")
    eventually((orphaned.folder / job_state.NOTES).exists)
    Path(f"/proc/{orphaned.supervisor().pid}/oom_score_adj").write_text("1000")
    (small_host.home / "go").touch()
    assert orphaned.end()["state"] == "lost" and "for lack of memory in its cgroup" in orphaned.end()["reason"]


def test_version_2_cgroups_give_the_nearest_counter_and_the_tightest_limit(tmp_path):
    """On a made-up /proc, since few machines have both versions."""
    files = {
        "proc/self/cgroup": "0::/user/session/leaf\n",
        "proc/self/mountinfo": f"30 20 0:26 / {tmp_path}/cgroup rw - cgroup2 cgroup2 rw\n",
        "proc/meminfo": "MemTotal:       1056000000 kB\n",
        "cgroup/user/memory.max": f"{90 << 30}\n",
        "cgroup/user/memory.events": "low 0\nhigh 0\nmax 9\noom 5\noom_kill 5\noom_group_kill 0\n",
        "cgroup/user/session/memory.max": "max\n",
        "cgroup/user/session/memory.events": "low 0\nhigh 0\nmax 0\noom 0\noom_kill 2\noom_group_kill 0\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    watch = job_oom.OomWatch(str(tmp_path / "proc"))
    assert (watch.note()["kills"], watch.limit()) == (2, (90 << 30, "the limit is 90.0 GiB"))
