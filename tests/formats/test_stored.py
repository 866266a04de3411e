"""Every later version must open these memories, snapshots and backups whole. Never rewrite one; add a folder."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import manifests, memory_folder, memory_snapshot
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.reservations import Reservation
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim
from ansible_collections.gpupool.core.plugins.plugin_utils.paths.records import SharedPath
from tests.user import User

from .answers import answer, files_in

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(path.parent.name for path in HERE.glob("*/expected.json")))
def stored(request, tmp_path):
    return shutil.copytree(HERE / request.param, tmp_path / "stored", symlinks=True)


@pytest.fixture
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


@pytest.fixture
def user(stored, tmp_path):
    return User(tmp_path / "home", memory=stored / "memory")


def without_additions(now, then):
    """A later version may add fields."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_additions(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [without_additions(*pair) for pair in zip(now, then, strict=True)]
    return now


def assert_answers(user, answers):
    assert without_additions({question: answer(user, question) for question in answers}, answers) == answers


def test_the_formats_that_are_written_now_have_a_folder():
    newest = max(memory_folder.FORMAT, memory_snapshot.FORMAT, manifests.FORMAT)
    assert (HERE / str(newest) / "expected.json").exists()


def test_a_memory_gives_the_answers_that_it_gave(user, expected):
    assert_answers(user, expected["answers"])
    found = user.json("search", "DataLoader worker (pid 7) is killed by signal: Bus error")
    assert (found["verdict"], found["hits"][0]["workaround"]) == ("match", "Use num_workers=0.")


def test_what_commands_list_only_on_one_machine_or_for_a_time_is_there(user):
    state = user.context().state()
    assert [(each.task, each.starts_at) for each in state.all(Reservation)] == [
        ("final", datetime(2035, 1, 31, 18, tzinfo=UTC))
    ]
    assert [(each.server, each.controller) for each in state.all(SharedPath)] == [("lab1", "root@engines")]
    assert [(each.task, each.state, len(each.gpus)) for each in state.all(Claim)] == [("fine-tune", "active", 1)]


def test_a_memory_takes_a_write_and_keeps_the_rest(user, expected):
    user.gpupool("note", "set", "box", "port", "Changes on restart")
    user.gpupool("queue", "set", "night")
    assert [note["topic"] for note in answer(user, "note list") if note["server"] == "box"] == ["port"]
    verified = answer(user, "audit verify")
    assert verified["ok"] and verified["lines"] == expected["answers"]["audit verify"]["lines"] + 2
    assert_answers(user, {each: expected["answers"][each] for each in ("server list", "pitfall list", "job list")})


def test_a_snapshot_restores(stored, expected, tmp_path):
    user = User(tmp_path / "home")
    user.gpupool("memory", "restore", stored / "snapshot.json.gz")
    assert_answers(user, {each: expected["answers"][each] for each in ("server list", "backup list", "job list")})


def test_backups_restore_without_their_memory(stored, expected, tmp_path):
    user = User(tmp_path / "home")
    user.gpupool("backup", "reindex", stored / "backups")
    assert {backup["id"] for backup in user.json("backup", "list")} == set(expected["restored"])
    for backup, files in expected["restored"].items():
        user.gpupool("backup", "restore", backup, "--to", tmp_path / backup)
        assert files_in(tmp_path / backup) == files
