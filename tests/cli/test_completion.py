"""Real shells on a terminal, with Tab as it is typed. The GPUs are simulated."""

import json
import re
import shutil

import pexpect
import pytest

from gpupool import Pool
from tests.cli.test_help import ROOT, walk
from tests.user import snapshot

ODD_TASK = 'it\'s \\$(touch ran) `touch ran` [/b] "*": 实验\nagain'
SHELLS = {
    "bash": ("bash --norc", 'eval "$(gpupool completion bash)"'),
    "zsh": ("zsh -f", 'autoload compinit; compinit -u -D; eval "$(gpupool completion zsh)"'),
    "fish": ("fish --no-config", "gpupool completion fish | source"),
}


def offered(user, *words, **variables):
    """What bash's script is told, which is all that the command may print."""
    request = {"COMP_WORDS": "\n".join(["gpupool", *words]), "COMP_CWORD": str(len(words))}
    done = user.gpupool(env={"_GPUPOOL_COMPLETE": "complete_bash"} | request | variables)
    assert done.stderr == ""
    return done.stdout.split()


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_a_line(user, host, name):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    claim = Pool(user.memory, user.agent).claim(task=ODD_TASK)
    program, set_up = SHELLS[name]
    shell = pexpect.spawn(program, env=user.env | {"TERM": "dumb"}, cwd=user.home, encoding="utf-8", timeout=120)

    def enter(line):
        shell.sendline(f"{line}; echo done | tr a-z A-Z")
        shell.expect("DONE")

    enter(set_up)
    enter("gpupool stat\t--cach\t--js\to\t> status.json")
    enter("gpupool rele\t\t--js\t> released.json")
    shell.close()
    assert [server["name"] for server in json.loads((user.home / "status.json").read_text())["servers"]] == ["one"]
    assert json.loads((user.home / "released.json").read_text())["id"] == claim.id
    assert not (user.home / "ran").exists()


def test_fish_is_offered_the_commands_and_no_part_of_a_description(user):
    request = {"_TYPER_COMPLETE_FISH_ACTION": "get-args", "_TYPER_COMPLETE_ARGS": "gpupool "}
    lines = user.gpupool(env={"_GPUPOOL_COMPLETE": "complete_fish"} | request).stdout.splitlines()
    assert [line.partition("\t")[0] for line in lines] == list(ROOT.commands)


def test_names_come_from_the_memory_with_its_hosts_down(user, host):
    (host.home / "squad").mkdir()
    (host.home / "squad" / "train.json").write_text("[]")
    pool = Pool(user.memory, user.agent)
    user.gpupool("dataset", "add", "one", "squad", host.home / "squad")
    user.gpupool("job", "submit", "--request-id", "ended", "--follow", "--", "true")
    user.gpupool("job", "submit", "--request-id", "held", "--hold", "--", "true")
    mine, theirs = pool.claim(task="sweep"), Pool(user.memory, "ben").claim(task="theirs")
    host.freeze()
    before = snapshot(user.memory)

    assert offered(user, "job", "logs", "") == ["held", "ended"]
    assert offered(user, "run", "--dataset", "") == ["squad"]
    assert offered(user, "run", "--server", "=", "o") == ["one"]
    assert offered(user, "release", "") == [mine.id, "sweep"]
    assert offered(user, "release", "--agent", "ben", "") == [theirs.id, "theirs"]
    assert offered(user, "job", "submit", "--installer", "") == ["auto", "pip", "uv"]
    assert offered(user, "job", "submit", "--src", "") == []  # The shell then offers files.
    assert snapshot(user.memory) == before


def test_a_memory_behind_ssh_is_read_from_its_copy_alone(user, host):
    ben = user.colleague("ben", host)
    assert offered(ben, "status", "") == []
    ben.gpupool("server", "list")
    host.freeze()
    assert offered(ben, "status", "") == ["one"]
    url = re.split(r"([:@])", ben.memory)
    assert offered(ben, "status", "--memory", *url, "", GPUPOOL_MEMORY="") == ["one"]


def test_a_missing_or_damaged_memory_offers_nothing(user):
    assert offered(user, "claim", "") == [] and not user.memory.exists()
    assert offered(user, "claim", "", GPUPOOL_MEMORY="ssh://") == []
    user.memory.mkdir()
    for content in ("{", "[]", '{"servers": {"1": {"name": 7}}}'):
        (user.memory / "state.json").write_text(content)
        assert offered(user, "claim", "") == []


def test_every_parameter_that_takes_a_server_or_a_job_completes_it():
    for context in walk():
        for parameter in context.command.params:
            if parameter.name in ("server", "servers", "job_id", "datasets"):
                assert parameter._custom_shell_complete, f"{context.command_path}: {parameter.name}"
