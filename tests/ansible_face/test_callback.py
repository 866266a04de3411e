import json
import re
import shlex
import socket

import pytest
import yaml

from tests.user import User

ERROR = "RuntimeError: DataLoader worker (pid 4711) is killed by signal: Bus error."
WORKAROUND = "Pass --shm-size={{ 7*7 }}g; touch ran"
ENABLED = {"ANSIBLE_CALLBACKS_ENABLED": "gpupool.core.pitfalls"}
TOKEN = "hf_" + "aB3" * 12

JSON_CALLBACK = """
import json
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_TYPE = "stdout"

    def v2_playbook_on_stats(self, stats):
        self._display.display(json.dumps(stats.failures))
"""
SECRETIVE_MODULE = """#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"password": {"no_log": True}, "say": {}})
module.fail_json(msg=module.params["say"])
"""


def record(user, *flags, workaround=WORKAROUND):
    words = ["--title", "Shared memory is too small", "--description", ERROR, "--workaround", workaround]
    return user.json("pitfall", "add", *words, *flags)["key"]


def failing(text, **keywords):
    return {"command": {"argv": ["sh", "-c", 'printf "%s\\n" "$0" >&2; exit 1', text]}, **keywords}


def rescued(task):
    return {"block": [task], "rescue": [{"meta": "noop"}]}


def play(user, *tasks, hosts="localhost", inventory=None, code=2, env=None, **keywords):
    plays = [{"hosts": hosts, "gather_facts": False, "tasks": list(tasks), **keywords}]
    (user.home / "play.yml").write_text(yaml.safe_dump(plays))
    source = ["-i", inventory] if inventory else []
    return user.execute("ansible-playbook", *source, "play.yml", code=code, env=ENABLED | (env or {}))


def advice(output):
    return re.findall(r"^gpupool: .*(?:\n  .*)*", output, re.MULTILINE)


def warnings(done):
    return re.findall(r"^\[WARNING\]: .*(?:gpupool|[Cc]allback).*", done.stderr, re.MULTILINE)


def command_in(text):
    return text.splitlines()[-1].strip()


@pytest.fixture
def ada(tmp_path):
    user = User(tmp_path / "ada")
    user.key = record(user)
    return user


def test_a_match_is_shown_once_for_thirty_hosts_and_never_run(ada):
    hosts = "".join(f"node{number}," for number in range(30))
    known = {"fail": {"msg": ERROR.replace("4711", "{{ groups.all.index(inventory_hostname) }}")}}
    unknown = {"fail": {"msg": "zebra {{ inventory_hostname }} ate the quota"}, "name": "On {{ inventory_hostname }}"}
    found, new = advice(play(ada, rescued(known), unknown, hosts="all", inventory=hosts, connection="local").stdout)
    for part in ("known pitfall: Shared memory", "Matched line: RuntimeError", WORKAROUND, "Scope: the whole pool"):
        assert part in found
    assert "not verified" not in found and "pitfall add" in new
    assert not (ada.home / "ran").exists()
    votes = re.findall(r"gpupool pitfall \w+ .*", found)
    assert votes == [f"gpupool pitfall {vote} {ada.key}" for vote in ("worked", "failed")]
    for vote in votes:
        ada.execute("sh", "-c", vote)


def test_an_included_task_is_explained_once_across_batches(ada):
    (ada.home / "included.yml").write_text(yaml.safe_dump([rescued({"fail": {"msg": ERROR}})]))
    settings = {"hosts": "all", "inventory": "a,b,c,", "connection": "local", "serial": 1, "code": 0}
    assert len(advice(play(ada, {"include_tasks": "included.yml"}, **settings).stdout)) == 1


def test_the_printed_command_records_the_error_in_the_plays_memory(ada):
    line = f"""-E ZebraError: can't "graze" $(touch ran) `touch ran` at https://bo:hunter22@example.org/ with {TOKEN}"""
    log = f"starting\n\x1b[31m{line}\x1b[0m\ntorch.ChildFailedError: train.py FAILED\n=====\n"
    team = ada.teammate("the team", own_memory=True)
    record(team)
    settings = {"vars": {"gpupool_memory": "{{ folder }}", "folder": str(team.memory)}}
    (said,) = advice(play(ada, failing(log), **settings).stdout)
    assert not re.search(f"{TOKEN}|hunter22|\x1b", said)
    ada.execute("sh", "-c", command_in(said).replace("WHAT FIXED IT", "Feed it"))
    (added,) = (each for each in team.json("pitfall", "list") if each["workaround"] == "Feed it")
    assert added["description"] == line.replace(TOKEN, "***").replace("hunter22", "***")
    assert not (ada.home / "ran").exists()
    (said,) = advice(play(ada, failing(log), **settings).stdout)
    assert "Workaround: Feed it" in said and not re.search(f"{TOKEN}|hunter22|\x1b", said)


def test_loop_items_are_judged_one_by_one(ada):
    items = ["private zebra", "ignored yak", ERROR, "public gnu", "public gnu"]
    task = failing("{{ item }}", loop=items, no_log="{{ 'private' in item }}", ignore_errors="{{ 'ignored' in item }}")
    # Rescued, since releases of Ansible differ on whether one ignored item lets the play go on.
    found, new = advice(play(ada, {"block": [task], "rescue": [{"meta": "noop"}]}, code=0).stdout)
    assert WORKAROUND in found and "--title 'public gnu'" in new


def test_a_long_loop_does_not_flood(ada):
    task = {"fail": {"msg": "no {{ item }} here"}, "loop": ["zebra", "yak", "gnu", "elk", "emu", "owl"]}
    assert len(advice(play(ada, task).stdout)) == 3


def test_an_ignored_failure_is_mentioned_only_if_it_is_known(ada):
    tasks = [failing("zebra"), failing(ERROR), failing("{{ item }}", loop=["yak", ERROR])]
    said = advice(play(ada, *tasks, ignore_errors=True, code=0).stdout)
    assert [WORKAROUND in each for each in said] == [True, True]


def test_private_and_overruled_failures_do_not_even_open_the_memory(ada):
    (ada.home / "library").mkdir()
    (ada.home / "library/secretive.py").write_text(SECRETIVE_MODULE)
    hidden = [
        failing(ERROR, no_log=True),
        failing(ERROR, no_log="{{ 1 == 1 }}"),
        failing(ERROR, no_log="{{ undefined_here }}"),
        failing("{{ item }}", loop=[ERROR], no_log=True),
        {"block": [failing(ERROR)], "no_log": True},
        {"secretive": {"password": "hunter22", "say": f"{ERROR} hunter22"}},
    ]
    quiet = [
        failing(ERROR, failed_when=False),
        failing("{{ item }}", loop=[ERROR], failed_when=False),
    ]
    # A search of this memory would warn that it is missing.
    env = {"GPUPOOL_MEMORY": str(ada.home / "absent")}
    for done in (
        play(ada, *map(rescued, hidden), *quiet, code=0, env=env),
        play(ada, failing(ERROR), no_log=True, env=env),
        play(ada, failing(ERROR), env=env | {"ANSIBLE_NO_LOG": "true"}),
    ):
        assert not advice(done.stdout + done.stderr) and not warnings(done)


def test_an_unreachable_host_is_looked_up(ada):
    words = ["--title", "Port changed", "--workaround", "Look the port up", "--description"]
    ada.json(
        "pitfall", "add", *words, "Failed to connect to the host via ssh: ssh: connect to host: Connection refused"
    )
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        variables = {"ansible_host": "127.0.0.1", "ansible_port": closed.getsockname()[1]}
        tasks = [{"ping": {}}]
        (said,) = advice(play(ada, *tasks, hosts="all", inventory="gone,", vars=variables, code=4).stdout)
    assert "Look the port up" in said


@pytest.mark.parametrize("fault", ["missing", "damaged", "unreachable"])
def test_a_bad_memory_gives_one_warning_and_the_play_goes_on(ada, fault):
    for path in ada.memory.glob("*.json"):
        path.write_text("{ half")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        location = {
            "missing": str(ada.home / "absent"),
            "damaged": str(ada.memory),
            "unreachable": f"ssh://ada@127.0.0.1:{closed.getsockname()[1]}/memory",
        }[fault]
        tasks = [rescued(failing(ERROR)), rescued(failing("zebra")), {"debug": {"msg": "went on"}}]
        done = play(ada, *tasks, code=0, env={"GPUPOOL_MEMORY": location})
    assert len(warnings(done)) == 1 and "went on" in done.stdout
    assert not (ada.home / "absent").exists()


def test_a_remote_memory_answers_from_its_copy_when_its_host_is_down(lab, user):
    record(user)
    keeper = lab.host("keeper", gpus=0)
    colleague = user.colleague("bo", keeper)
    tasks = [rescued(failing(ERROR)), failing("zebra")]
    done = play(colleague, *tasks)
    assert WORKAROUND in advice(done.stdout)[0] and not warnings(done)
    keeper.stop()
    done = play(colleague, *tasks)
    (warning,) = warnings(done)
    assert WORKAROUND in advice(done.stdout)[0] and "local copy" in warning


def test_ad_hoc_commands(ada):
    command = ["ansible", "localhost", "-m", "fail", "-a", json.dumps({"msg": ERROR})]
    env = ENABLED | {"ANSIBLE_LOAD_CALLBACK_PLUGINS": "true"}
    assert WORKAROUND in ada.execute(*command, code=2, env=env).stdout


def test_machine_readable_stdout_stays_valid(ada):
    (ada.home / "callback_plugins").mkdir()
    (ada.home / "callback_plugins/as_json.py").write_text(JSON_CALLBACK)
    done = play(ada, failing(ERROR), env={"ANSIBLE_STDOUT_CALLBACK": "as_json"})
    assert json.loads(done.stdout) == {"localhost": 1}
    assert WORKAROUND in done.stderr


def test_a_play_that_succeeds_does_not_import_the_memory(ada):
    done = play(ada, {"debug": {}}, code=0, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "plugin_utils.names" in done.stderr and "pydantic" not in done.stderr


def test_a_pool_host_gets_its_own_workaround_and_is_named_in_the_command(lab, user, host):
    user.enrol(lab.host("two"))
    for name in ("one", "two"):
        record(user, "--server", name, workaround=f"The fix for {name}")
    tasks = [rescued(failing(ERROR)), rescued(failing("zebra")), failing("yak", delegate_to="localhost")]
    found, new, delegated = advice(play(user, *tasks, hosts="two", inventory=user.inventory(probe=False)).stdout)
    assert "The fix for two" in found and "Scope: server two" in found
    assert shlex.split(command_in(new))[-2:] == ["--seen-on", "two"]
    assert "--seen-on" not in delegated
    user.execute("sh", "-c", command_in(new))


def test_a_runs_own_suggestions_are_not_repeated(user, host):
    record(user)
    job = ["sh", "-c", 'echo "$0" >&2; exit 3']
    done = user.gpupool("run", "--name", "n", "--json", "--", *job, ERROR, code=3, env=ENABLED)
    assert json.loads(done.stdout)["suggestions"][0]["workaround"] == WORKAROUND
    assert done.stderr.partition("failed with exit code")[2].count(WORKAROUND) == 1 and not advice(done.stderr)

    def experiment(error):
        variables = json.dumps({"experiment_name": "n", "experiment_command": [*job, error]})
        playbook = ["ansible-playbook", "-i", user.inventory(), "gpupool.core.experiment", "-e", variables]
        return user.execute(*playbook, code=2, env=ENABLED).stdout

    output = experiment(ERROR)
    assert WORKAROUND in output and not advice(output)
    (said,) = advice(experiment("ZebraError: no grass"))
    assert "--title 'ZebraError: no grass'" in said
