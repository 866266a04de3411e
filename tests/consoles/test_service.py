"""The rules for a service, and a survey's answers, without Ansible."""

import getpass
import pwd
import shlex

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput
from ansible_collections.gpupool.core.plugins.plugin_utils.ansible_face.host_variables import connection_variables
from ansible_collections.gpupool.core.plugins.plugin_utils.backups.destinations import backups_folder
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.ssh_files import first_use_config
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Login, Route, Server
from ansible_collections.gpupool.core.plugins.plugin_utils.surveys import question, source_in_project
from tests.user import User


@pytest.fixture
def memory(tmp_path):
    context = Context(tmp_path / "memory", "ada")
    logins = [
        Login(agent=agent, controller=f"{agent}@laptop", route=Route(host="gpu.invalid", user=agent))
        for agent in ("ada@lab", "grace")
    ]
    server = Server(id="srv-1", name="one", created_at=context.now(), logins=logins)
    context.change(lambda transaction: transaction.save(server, "server.add"))
    return context.memory.location


@pytest.fixture
def serve(monkeypatch, tmp_path):
    def enter(**settings):
        for name in ("MEMORY", "AGENT", "BACKUPS"):
            monkeypatch.delenv(f"GPUPOOL_{name}", raising=False)
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
        for name, value in ({"service": "awx"} | settings).items():
            monkeypatch.setenv(f"GPUPOOL_{name.upper()}", str(value))

    return enter


@pytest.mark.parametrize(
    ("location", "reason"),
    [
        ("", "no memory is set"),
        ("  ", "no memory is set"),
        ("~/memory", "full path"),
        ("memory", "full path"),
        ("{tmp}/absent", "never starts one"),
        ("{tmp}", "never starts one"),  # As a mount point with nothing mounted.
    ],
)
def test_a_service_takes_only_a_named_memory_that_exists(serve, tmp_path, location, reason):
    Context(tmp_path / "data/gpupool/memory", "ada").change(
        lambda transaction: transaction.save(Server(id="s", name="decoy", created_at=0), "server.add")
    )
    serve(memory=location.format(tmp=tmp_path))
    with pytest.raises(BadInput, match=reason):
        Context()
    assert not (tmp_path / "absent").exists()


def test_a_service_uses_its_own_login_whoever_launches(memory, serve):
    laptop = Context(memory, "grace")
    serve(memory=memory, login="ada@lab")
    launched, scheduled = Context(agent="grace"), Context()
    server = launched.server("one")
    assert launched.login(server).route.user == "ada@lab"
    assert (scheduled.agent, scheduled.controller) == ("awx", launched.controller)
    assert laptop.login(server).route.user == "grace"
    assert laptop.acting_as("grace", launched.controller).login(server).route.user == "ada@lab"
    serve(memory=memory, login="nobody")
    with pytest.raises(BadInput, match="--agent nobody"):
        Context(agent="grace").login(server)


def test_a_service_logs_in_as_the_enrolled_account_and_not_as_its_own(memory, serve):
    server = Context(memory, "ada").server("one")
    login = Login(agent="ada", controller="ada@laptop", route=Route(host="gpu.invalid"), account="ada")
    assert "ansible_user" not in connection_variables(server, login)
    serve(memory=memory, login="ada")
    assert connection_variables(server, login)["ansible_user"] == "ada"


def test_backups_stay_on_the_volume(serve, tmp_path):
    volume = tmp_path / "volume"
    serve(volume=volume)
    with pytest.raises(BadInput, match="mounted"):
        backups_folder(None)
    volume.mkdir()
    assert backups_folder(None) == volume / "backups"
    for elsewhere in (tmp_path, volume / "..", "~/backups"):
        with pytest.raises(BadInput, match="may discard"):
            backups_folder(elsewhere)


def test_a_job_whose_source_would_be_lost_does_not_wait(user, host):
    service = User(user.home.with_name("job"), memory=user.memory)
    service.env |= {"GPUPOOL_SERVICE": "awx", "GPUPOOL_LOGIN": "ada"}
    (service.home / "src").mkdir()
    user.json("claim", "one", "--whole", "--task", "in the way")
    (service.home / "wanted.txt").write_text("")
    for needs in (("--src", "src"), ("--requirements", "wanted.txt")):
        assert "GPUPOOL_VOLUME" in service.gpupool("job", "submit", "one", *needs, "--", "true", code=1).stderr
    assert user.json("job", "list") == []


def test_a_uid_without_a_name(memory, monkeypatch, tmp_path):
    def unknown(*_):
        raise KeyError("getpwuid(): uid not found")

    monkeypatch.setattr(getpass, "getuser", unknown)
    monkeypatch.setattr(pwd, "getpwuid", unknown)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Context(memory).controller.partition("@")[0].isdigit()
    assert f"{tmp_path}/.ssh/config" in first_use_config(tmp_path / "pins").read_text()


@pytest.mark.parametrize(
    ("option", "answer", "value"),
    [
        ("gpus", "0", 0),
        ("gpus", None, None),
        ("whole", "false", False),
        ("whole", "Yes", True),
        ("follow", "", True),
        ("min_cores", "1.5", 1.5),
        ("name", "007", "007"),
        ("command", "[ -f x ]", "[ -f x ]"),
        ("datasets", "a, b\nc,", ["a", "b", "c"]),
        ("packages", f"numpy>=1,<2, {shlex.quote('torch >= 2')}", ["numpy>=1,<2", "torch >= 2"]),
    ],
)
def test_answers_get_their_options_types(option, answer, value):
    read = question("experiment", f"experiment_{option}").read(answer)
    assert (read, type(read)) == (value, type(value))


@pytest.mark.parametrize(
    ("option", "answer", "reason"),
    [
        ("gpus", "two", "experiment_gpus must be a whole number, not 'two'"),
        ("whole", "maybe", "one of false, true"),
        ("installer", "npm", "one of auto, pip, uv"),
        ("min_cores", "nan", "a number"),
        ("packages", "'open", "quotes"),
        ("packages", "numpy ' -r/elsewhere'", "no options or variables"),
        ("packages", "https://example.org/${TOKEN}/a.whl", "no options or variables"),
        ("name", "", "needs an answer"),
        ("name", "x" * 100_001, "the limit is"),
        ("gpsu", "1", "experiment_gpus"),
    ],
    ids=lambda text: text[:12],
)
def test_bad_answers_name_their_question(option, answer, reason):
    with pytest.raises(BadInput, match=reason):
        question("experiment", f"experiment_{option}", required=True).read(answer)


def test_a_source_is_an_address_a_name_or_inside_the_project(tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    (project / "link").symlink_to(tmp_path)
    for kept in ("hf://org/model", "imagenet"):
        assert source_in_project("source", kept, project) == kept
    assert source_in_project("source", "data/a.csv", project) == str(project / "data/a.csv")
    for outside in ("link", "..", str(tmp_path), f"file://{tmp_path}"):
        with pytest.raises(BadInput, match="inside the project"):
            source_in_project("source", outside, project)
