"""Submit, follow, fail, diagnose, fix and resubmit: the same commands on each engine."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from .ray_lab import formed_cluster
from .slurm_lab import slurm_login

SECRET = "hunter2-5c4b3a"
WORDS = ["two words", "", "$HOME", "it's", "--json", "{{ 7*7 }}"]
TRAIN = """
import json, os, sys
import settings
print(json.dumps(sys.argv[1:]))
print("UserWarning: the error bars are approximate", file=sys.stderr)
assert len(os.environ["TOKEN"]) == 14
if settings.WORKERS:
    raise RuntimeError("DataLoader worker (pid 4242) is killed by signal: Bus error. Out of shared memory.")
with open(os.path.join(os.environ["GPUPOOL_OUTPUT"], "model"), "w") as model:
    model.write("trained")
"""


@contextmanager
def plain_host(lab, user):
    user.enrol(lab.host("plain"))
    yield "plain"


@pytest.mark.parametrize(("engine", "start"), [("plain", plain_host), ("ray", formed_cluster), ("slurm", slurm_login)])
def test_the_loop(lab, user, engine, start):
    source = user.home / "project"
    source.mkdir()
    (source / "train.py").write_text(TRAIN)
    (source / "settings.py").write_text("WORKERS = 8\n")
    user.json(
        *("pitfall", "add", "--title", "Workers die in containers", "--workaround", "Set WORKERS = 0."),
        *("--description", "RuntimeError: DataLoader worker (pid 7) is killed by signal: Bus error"),
    )
    secret = {"TOKEN": SECRET}
    with start(lab, user) as target:
        submit = ("job", "submit", target, "--src", source, "--env", "TOKEN", "--request-id", "first")
        job = user.json(*submit, "--", "python", "train.py", *WORDS, env=secret)
        assert job["engine"] == engine

        log = user.gpupool("job", "logs", "--follow", "first")
        assert json.loads(log.stdout) == WORDS
        assert "Bus error" in log.stderr
        assert user.json("job", "wait", "first", code=1)["state"] == "failed"
        assert user.json(*submit, "--", "python", "train.py", *WORDS, env=secret)["changed"] is False

        diagnosis = user.json("job", "diagnose", "first")
        assert diagnosis["error"]["text"].startswith("RuntimeError: DataLoader worker")
        assert diagnosis["hits"][0]["workaround"] == "Set WORKERS = 0."

        (source / "settings.py").write_text("WORKERS = 0\n")
        again = user.json("job", "resubmit", "first", env=secret)
        done = user.json("job", "wait", again["id"])
        assert (done["state"], done["engine"], done["workspace"]) == ("succeeded", engine, job["workspace"])
        assert (Path(done["backup"]["location"]) / "output" / "model").read_text() == "trained"
        assert [each["state"] for each in user.json("job", "list")] == ["failed", "succeeded"]
        stored = (path for path in lab.folder.rglob("*") if path.is_file() and not path.is_symlink())
        assert [path for path in stored if SECRET.encode() in path.read_bytes()] == []
