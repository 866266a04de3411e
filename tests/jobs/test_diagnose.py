"""Diagnosing jobs. The logs in logs/ are written to resemble what the tools print."""

import os
import shutil
import time
from pathlib import Path

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import log_scan
from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.diagnose import diagnose
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Run
from tests.user import eventually

LOGS = Path(__file__).with_name("logs")
FIRST_ERRORS = {
    "torchrun": (13, "torch.OutOfMemoryError: CUDA out of memory"),
    "watchdog": (6, "Watchdog caught collective operation timeout"),
    "chained": (4, "HTTPError: 401"),
    "caught": (14, "KeyError: 'optimiser'"),
    "caught-quietly": (8, "AssertionError"),
    "ray": (9, "ZeroDivisionError: division by zero"),
    "dataloader": (8, "000017.jpg"),
    "compiler": (5, "fatal error: cuda_runtime.h"),
    "segfault": (3, "Segmentation fault"),
    "killed": (2, "Killed"),
    "not-found": (2, "prepare: command not found"),
    "logged": (3, "the loss is NaN"),
}
PROGRESS = b"".join(b"step %d loss 0.%d error_rate=0.1\n" % (step, step) for step in range(1000))


def scan(folder, stderr, stdout=b"", seconds=600):
    (folder / "logs").mkdir(exist_ok=True)
    (folder / "logs/j.stderr.log").write_bytes(stderr)
    (folder / "logs/j.stdout.log").write_bytes(stdout)
    return log_scan.scan(str(folder), "j", seconds)


def sample(name):
    return (LOGS / f"{name}.log").read_bytes()


@pytest.mark.parametrize("name", FIRST_ERRORS)
def test_the_first_real_error_is_found_however_the_log_is_dressed(tmp_path, name):
    line, text = FIRST_ERRORS[name]
    plain = sample(name)
    forms = {
        "plain": plain,
        "crlf": plain.replace(b"\n", b"\r\n"),
        "coloured": b"".join(b"\x1b[31m" + each + b"\x1b[0m\n" for each in plain.splitlines()),
        "after a bar": b"\xff\xfe 10%|#  | 1/10\r 20%|## | 2/10\r" + plain,
        "on a bar's line": b" 20%|## | 2/10 [00:01<00:04, 2.0it/s, loss=0.3]" + plain,
        "before a last bar": plain + b"\r 20%|## | 2/10 [00:01<00:04, 2.0it/s]",
        "labelled by srun": b"".join(b"3: " + each for each in plain.splitlines(keepends=True)),
    }
    for form, log in forms.items():
        found = scan(tmp_path, log, sample("harmless"))["error"]
        assert (found["stream"], found["line"], found["went_on"]) == ("stderr", line, False), form
        assert text in found["text"], form


def test_chains_later_errors_and_lines_that_are_none(tmp_path):
    assert scan(tmp_path, sample("harmless"))["error"] is None
    chained = scan(tmp_path, b"", sample("chained"))
    assert (chained["error"]["stream"], chained["last_error"]) == ("stdout", None)
    assert chained["error"]["led_to"] == "OSError: You are trying to access a gated repo."
    assert scan(tmp_path, sample("not-found"))["last_error"]["line"] == 6
    assert scan(tmp_path, sample("torchrun"))["error"]["source"] == "[rank1]:"

    stamped = b"".join(b"10:00:%d engine] %b\n" % each for each in enumerate(sample("chained").splitlines()))
    assert scan(tmp_path, stamped)["error"]["led_to"] == chained["error"]["led_to"]
    assert not scan(tmp_path, b"WARNING: no fast tokenizer\n" + sample("chained"))["error"]["went_on"]
    assert scan(tmp_path, b"the config has no model\n", PROGRESS)["last_lines"] == ["the config has no model"]

    assert not scan(tmp_path, sample("ray"), PROGRESS)["error"]["went_on"]
    os.utime(tmp_path / "logs/j.stderr.log", (1, 1))
    assert log_scan.scan(str(tmp_path), "j", 600)["error"]["went_on"]


def test_what_a_dying_program_prints_is_no_progress(tmp_path):
    crash = sample("caught-quietly").split(b"\n", 4)[4]
    for last_words in (
        b"wandb: Run summary:\n" + b"wandb:  loss 0.2\n" * 9,
        b"\r 20%|## | 2/10 [00:01<00:04, 2.0it/s]\n" * 4,
        b"Saving step 40\nSaved epoch 3\n",
    ):
        assert not scan(tmp_path, crash + last_words)["error"]["went_on"], last_words
    assert scan(tmp_path, crash + PROGRESS)["error"]["went_on"]


def test_lines_that_are_easily_misjudged(tmp_path):
    noise = "df: /root/.triton/autotune: No such file or directory\n成功 120 条，失败 0 条\n"
    assert scan(tmp_path, noise.encode())["error"] is None
    for line in (
        " 20%|## | 2/10 [00:01<00:04, 2.0it/s]Killed",
        "run.sh: line 2: 123 Killed                  python a.py --log-level INFO",
        "run.sh: 行 3: 1234 已杀死               python a.py",
        "run.sh: 行 3: pyhton: 未找到命令",
        "EOFError: Ran out of input",
        "ModuleNotFoundError: No module named 'watchdog'",
        "CUDA error at main.cu:42 code=2(cudaErrorMemoryAllocation)",
        "\x1b[1m\x1b(BRuntimeError: no data",
    ):
        found = scan(tmp_path, (noise + line).encode(), b"ERROR the tracker is down\n")["error"]
        assert (found["stream"], found["line"]) == ("stderr", 3), line


def test_a_long_log_is_searched_whole_or_says_what_it_skipped(tmp_path):
    filler = PROGRESS * 60
    early = scan(tmp_path, filler + sample("torchrun") + filler + sample("watchdog"))
    assert (early["error"]["line"], early["skipped_bytes"]) == (60_013, 0)
    unbroken = scan(tmp_path, b"." * 3_000_000 + sample("caught-quietly").split(b"\n", 4)[4])
    assert (unbroken["error"]["line"], unbroken["error"]["text"]) == (4, "AssertionError")
    hurried = scan(tmp_path, filler + sample("killed"), seconds=0)
    assert hurried["skipped_bytes"] > 0
    assert (hurried["error"]["line"], hurried["error"]["text"]) == (None, "Killed")


def test_the_record_explains_what_no_log_does(user):
    context = user.context()
    cases = [
        ({"state": "succeeded", "exit_code": 0}, "succeeded", "nothing to diagnose"),
        ({"reason": "2 GPUs are wanted and 1 is free"}, "waiting", "1 is free"),
        ({"state": "failed", "cause": "set_up", "reason": "no environment at /x"}, "set_up", "no environment at /x"),
        ({"state": "cancelled", "cause": "dependency", "after": ["a"]}, "dependency", "did not succeed"),
        ({"state": "failed", "cause": "out_of_memory", "exit_code": 137}, "out_of_memory", "out of RAM"),
        ({"state": "failed", "cause": "time_limit"}, "time_limit", "time limit"),
        ({"state": "failed", "exit_code": 139}, "failed", "SIGSEGV"),
        ({"state": "failed", "exit_code": 126}, "failed", "executable bit"),
        ({"state": "lost"}, "lost", "without an exit code"),
    ]
    for fields, verdict, words in cases:
        run = Run(id="j", name="j", agent="ada", command=["x"], created_at=context.now(), **fields)
        context.change(lambda transaction, run=run: transaction.save(run, "run.open"))
        found = diagnose(context, "j")
        assert (found.verdict, words in found.summary()) == (verdict, True), found
        assert bool(found.next_steps) == (verdict != "succeeded")
    with pytest.raises(BadInput, match="no job"):
        diagnose(context, "other")
    with pytest.raises(BadInput, match="above zero"):
        diagnose(context, "j", "0")


def test_a_failed_job_is_diagnosed_on_its_host_and_then_from_its_backup(user, host):
    token, forwarded = "hf_" + "a1B2" * 9, {"LAB_WORD": "correct horse\nbattery staple"}
    user.gpupool(
        "pitfall", "add", "--title", "The shard index is corrupt", "--workaround", "Run reindex.py",
        "--description", "ValueError: shard index checksum mismatch, rebuild required",
    )  # fmt: skip
    (user.home / "src").mkdir()
    (user.home / "src/train.py").write_text(
        "import os, traceback\n"
        "try:\n    import no_such_extra\nexcept ImportError:\n    traceback.print_exc()\n"
        "print('step 1 loss 0.5')\n"
        f"raise ValueError('shard index checksum mismatch, rebuild required: {token} ' + os.environ['LAB_WORD'])\n"
    )
    submit = ["job", "submit", "one", "--request-id", "j", "--src", "src", "--env", "LAB_WORD"]
    user.gpupool(*submit, "--", "python", "train.py", env=forwarded)
    user.gpupool("job", "wait", "j", code=1)

    said = user.gpupool("job", "diagnose", "j", env=forwarded).stdout
    for words in ("First error (stderr, line 8)", "required: *** ***", "Run reindex.py", "gpupool job resubmit j"):
        assert words in said
    assert token not in said
    assert "correct horse" not in said and "battery" not in said

    user.gpupool("tick")
    host.stop()
    asking = {"gpupool.core.job_diagnosis_info": {"request_id": "j"}, "register": "why"}
    report, _ = user.play([asking, {"ansible.builtin.set_fact": {"report": "{{ why }}"}}], "--check", hosts="localhost")
    found = report["diagnosis"]
    assert (found["verdict"], found["logs_from"], found["error"]["line"]) == ("error", "backup", 8)
    assert (found["known"], report["changed"]) == ("match", False)
    shutil.rmtree(user.json("backup", "list")[0]["location"])
    bare = diagnose(user.context(), "j")
    assert (bare.verdict, bare.logs_from) == ("failed", None)
    assert "the logs were not read" in bare.warnings[0]


def test_a_quiet_job_has_stalled_unless_it_works_or_writes_files(user, host):
    context = user.context()
    programs = {"idle": "import time; time.sleep(600)", "spinning": "while True: pass"}
    for name, program in programs.items():
        user.gpupool("job", "submit", "one", "--request-id", name, "--", "python", "-c", program)
    user.gpupool("job", "submit", "one", "--request-id", "held", "--hold", "--", "true")
    assert "held" in diagnose(context, "held").finding
    assert diagnose(context, "idle", "1h").verdict == "running"
    eventually(lambda: diagnose(context, "spinning", "1s").verdict == "busy")
    user.gpupool("job", "cancel", "spinning")
    stalled = eventually(lambda: (found := diagnose(context, "idle", "1s")).verdict == "stalled" and found)
    assert stalled.activity.cpu_percent < 10

    checkpoint = Path(context.state().first(Run, id="idle").workspace, "output/idle.pt")
    checkpoint.touch()
    os.utime(checkpoint, (time.time() + 200,) * 2)
    writing = diagnose(context, "idle", "1s")
    assert (writing.verdict, writing.activity.last_written) == ("running", "output/idle.pt")
    host.stop()
    assert user.json("job", "diagnose", "idle")["verdict"] == "unknown"
