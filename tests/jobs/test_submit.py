import json
import os
import signal

import psutil

from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.set_up import SetUp
from gpupool import Pool
from tests.user import eventually

SECRET = "hunter2-9f8e7d"
AWKWARD = ["a b", "", "$HOME", "'\"", "*", "{{ 7*7 }}", "--json", "--", "; echo no", "line\nbreak", "中文", "\\n"]
PRINT_WORDS = "import json, os, sys; print(json.dumps([sys.argv[1:], os.getcwd(), os.environ.get('TOKEN')]))"
UNTIL_GO = 'echo started; until [ -e "$HOME/go" ]; do sleep 0.1; done; echo done'


def files_with(text, *folders):
    found = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in found if text.encode() in path.read_bytes()]


def test_arguments_arrive_as_typed_and_a_repeat_is_the_same_job(user, host):
    words = ("job", "submit", "one", "--request-id", "first", "--", "python", "-c", PRINT_WORDS, *AWKWARD)
    job = user.json(*words)
    assert (job["id"], job["server"], job["changed"], len(job["gpus"])) == ("first", "one", True, 1)
    assert user.json("job", "wait", "first")["backup"]["files"] >= 2
    assert json.loads(user.gpupool("job", "logs", "first").stdout) == [AWKWARD, job["workspace"] + "/src", None]
    again = user.json(*words)
    assert (again["state"], again["changed"], again["workspace"]) == ("succeeded", False, job["workspace"])
    assert "already ran" in user.refusal(2, "job", "submit", "--request-id", "first", "--", "true")
    assert user.server("one")["free_gpus"] == 2

    failed = user.gpupool("job", "submit", "--follow", "--wrap", "echo $((6*7)) | cat; echo bad >&2; exit 7", code=7)
    assert failed.stdout == "42\n"
    assert "bad\n" in failed.stderr

    host.destroy()
    assert json.loads(user.json("job", "logs", "first")["stdout"])[0] == AWKWARD


def test_a_waiting_job_keeps_its_variables_and_source_privately(user, host):
    source = user.home / "project"
    source.mkdir()
    (source / "job.sh").write_text('echo as submitted; printf %s "$TOKEN" | rev')
    blocker = user.json("job", "submit", "--gpus", "2", "--wrap", UNTIL_GO)
    words = ("job", "submit", "--src", source, "--env", "TOKEN", "--", "sh", "job.sh")
    job = user.json(*words, env={"TOKEN": SECRET})
    assert (job["state"], job["position"], job["variables"]) == ("pending", 1, ["TOKEN"])
    assert blocker["claim_id"] in user.json("job", "show", job["id"])["reason"]
    (spooled,) = files_with(SECRET, user.home, host.folder)
    assert spooled.stat().st_mode & 0o077 == 0
    assert not spooled.is_relative_to(user.memory)

    (source / "job.sh").write_text("echo edited")
    (host.home / "go").touch()
    user.gpupool("job", "wait", blocker["id"])
    elsewhere = user.teammate("ada-elsewhere")
    assert elsewhere.json("tick", "--agent", "ada")["started"] == []
    assert [each["id"] for each in user.json("tick")["started"]] == [job["id"]]
    assert user.gpupool("job", "logs", "--follow", job["id"]).stdout == f"as submitted\n{SECRET[::-1]}"
    assert user.json("tick")["closed"] == [job["id"]]
    assert files_with(SECRET, user.home, host.folder) == []
    assert not list((user.home / ".local/share/gpupool/spool").glob("*/*"))

    assert "TOKEN" in user.refusal(2, "job", "resubmit", job["id"])
    again = user.json("job", "resubmit", job["id"], "--follow", env={"TOKEN": SECRET})
    assert again["workspace"] == user.json("job", "show", job["id"])["workspace"]
    assert user.gpupool("job", "logs", again["id"]).stdout == "edited\n"


def test_what_cannot_work_is_refused_and_leaves_nothing(user, host):
    def refused(code, *flags):
        return user.refusal(code, "job", "submit", "--request-id", "same", *flags, "--", "true")

    assert "no environment named nowhere" in refused(2, "one", "--environment", "nowhere")
    assert "/no/such" in refused(2, "one", "--cwd", "/no/such")
    assert "never start" in refused(3, "--gpus", "3")
    assert "never start" in refused(3, "--gpus", "0", "--tag", "nowhere")
    assert "belongs to the host" in refused(2, "--env", "PATH")
    assert "no queue named" in refused(2, "--queue", "defualt")
    assert "no job" in refused(2, "--after", "nothing")
    assert "not both" in refused(2, "--wrap", "true")
    assert "full path" in refused(2, "--hold", "--environment", "./.venv")
    assert "cores" in refused(2, "--min-cores", "nan")
    assert "no --json" in refused(125, "--interactive")
    assert "Slurm" in refused(2, "one", "--partition", "long")
    assert "goes after --" in user.refusal(2, "job", "submit", "one", "python", "train.py")
    assert "no job" in user.refusal(125, "job", "wait", "same")
    assert user.json("job", "list") == []
    assert user.server("one")["free_gpus"] == 2


def test_following_resumes_and_a_silent_or_rebooted_host_is_no_success(user, host):
    counting = 'i=0; until [ -e "$HOME/go" ]; do echo $((i+=1)); sleep 0.05; done; echo "end $i"'
    job = user.json("job", "submit", "--wrap", counting)["id"]
    lost = user.json("job", "submit", "--", "sleep", "600")
    follower = user.start("gpupool", "job", "logs", "--follow", job)
    first = follower.stdout.readline()
    host.stop()
    assert user.json("job", "show", job)["state"] == "unknown"
    assert [each["state"] for each in user.json("job", "list")] == ["unknown", "unknown"]

    # What a reboot does to a job: it and its supervisor end at once.
    os.kill(psutil.Process(lost["pid"]).ppid(), signal.SIGKILL)
    os.kill(lost["pid"], signal.SIGKILL)
    host.start()
    (host.home / "go").touch()
    *numbers, last = (first + follower.stdout.read()).splitlines()
    assert (numbers, last) == ([str(each + 1) for each in range(len(numbers))], f"end {len(numbers)}")
    assert follower.wait() == 0
    assert user.json("job", "wait", lost["id"], code=125)["state"] == "lost"

    tail = user.json("job", "logs", job, "--tail", "1")
    assert tail["stdout"] == last + "\n"
    assert user.json("job", "logs", job, "--since", tail["cursor"])["stdout"] == ""


def test_cancel_ends_a_daemon_and_frees_the_gpus_for_the_owner_alone(user, host):
    daemon = "(setsid env -i sh -c 'echo $$; exec sleep 600' &); trap 'exit 0' TERM; sleep 600 & wait"
    job = user.json("job", "submit", "--wrap", daemon)["id"]
    neighbour = user.json("job", "submit", "--wrap", UNTIL_GO)["id"]
    waiting = user.json("job", "submit", "--", "true")["id"]
    pid = int(eventually(lambda: user.gpupool("job", "logs", job).stdout))
    assert "belongs to ada" in user.teammate("bob").refusal(3, "job", "cancel", job)

    assert [each["state"] for each in user.json("job", "cancel", job, waiting)] == ["cancelled"] * 2
    assert not psutil.pid_exists(pid)
    assert user.server("one")["free_gpus"] == 1
    assert user.json("job", "cancel", job)["changed"] is False
    assert user.json("job", "wait", job, code=125)["state"] == "cancelled"
    assert [each["id"] for each in user.json("job", "list", "--state", "running")] == [neighbour]
    assert "stopped waiting" in user.refusal(125, "job", "wait", neighbour, "--wait-for", "1s")


def test_jobs_without_gpus_under_a_claim_and_with_a_time_limit(lab, user, host):
    user.enrol(lab.host("cpu", gpus=0))
    held = user.json("claim", "one", "--gpus", "2", "--task", "debugging")
    show_gpus = ("--follow", "--wrap", 'echo "[$CUDA_VISIBLE_DEVICES]"')
    assert user.gpupool("job", "submit", "cpu", *show_gpus).stdout == "[]\n"
    assert user.gpupool("job", "submit", "one", "--gpus", "0", *show_gpus).stdout == "[]\n"
    assert user.gpupool("job", "submit", "--claim", "debugging", *show_gpus).stdout == f"[{','.join(held['gpus'])}]\n"
    assert [claim["id"] for claim in user.server("one")["claims"]] == [held["id"]]
    late = user.json("job", "submit", "cpu", "--time-limit", "1s", "--follow", "--", "sleep", "600", code=124)
    assert (late["state"], late["cause"]) == ("failed", "time_limit")


def test_bytes_that_are_no_text_arrive_and_break_no_listing(user, host):
    word = os.fsdecode(b"a\xffb")
    job = user.json("job", "submit", "--", "sh", "-c", 'printf %s "$0" | od -An -tx1', word)["id"]
    assert user.gpupool("job", "logs", "--follow", job).stdout.split() == ["61", "ff", "62"]
    assert [each["id"] for each in user.json("job", "list")] == [job]
    assert "did you mean 'one'" in user.refusal(2, "job", "list", "--server", "onne")


def test_a_cursor_splits_no_character_and_a_follower_ends_with_its_reader(user, host):
    halves = r"printf 'a\344\270'; until [ -e ~/go ]; do sleep 0.1; done; printf '\255'; sleep 600"
    job = user.json("job", "submit", "--wrap", halves)["id"]
    first = eventually(lambda: (read := user.json("job", "logs", job))["stdout"] and read)
    (host.home / "go").touch()
    rest = eventually(lambda: user.json("job", "logs", job, "--since", first["cursor"])["stdout"])
    assert first["stdout"] + rest == "a中"

    assert "not both" in user.gpupool("job", "logs", "-f", job, "--tail", "1", "--since", "0,0", code=2).stderr
    follower = user.start("gpupool", "job", "logs", "--follow", job)
    assert follower.stdout.read(2) == "a中"
    follower.stdout.close()
    assert (follower.wait(120), follower.stderr.read()) == (0, "")


def test_a_failure_that_is_on_record_keeps_its_exit_code_when_the_host_is_gone(user, host):
    job = user.json("job", "submit", "--wrap", "exit 7")["id"]
    eventually(lambda: user.json("job", "list", "--state", "failed"))
    host.stop()
    assert "not saved yet" in user.json("job", "wait", job, code=7)["warnings"][-1]


def test_a_job_that_another_machine_starts_first_is_no_failure(user, host, monkeypatch):
    carry_out, other = SetUp.carry_out, user.teammate("ben")

    def overtaken(set_up, claim_id):
        other.json("tick")
        eventually(lambda: not other.server("one")["claims"])
        return carry_out(set_up, claim_id)

    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.setattr(SetUp, "carry_out", overtaken)
    assert Pool(user.memory, user.agent).submit(["true"]).state == "succeeded"
