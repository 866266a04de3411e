"""A set-up that is already in place, checked again: by gpupool's modules, by builtin ones, and by those on Mitogen."""

import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from tests.environments.wheels import build_wheel, offline_variables, unpack
from tests.lab import Lab, scratch_folder
from tests.user import User

from .rows import Contender, Row

HOSTS = 16
MOST_ROUNDS = 3
PACKAGES = [f"package-{number}" for number in range(20)]

DATASET = "{{ data_root }}/corpus"
FOLDERS = ["src", "output", "logs", "datasets", "models"]


def pool_tasks(requirements):
    return [
        {"gpupool.core.claim": {"task": "train", "gpus": 1}, "register": "held"},
        {"gpupool.core.dataset": {"name": "corpus", "path": "~/corpus"}},
        {"gpupool.core.workspace": {"claim": "{{ held.id }}", "datasets": ["corpus"]}},
        {"gpupool.core.python_env": {"claim": "{{ held.id }}", "packages": requirements}},
    ]


def builtin_tasks(requirements):
    workspace = "{{ data_root }}/train"
    return [
        {"ansible.builtin.command": "nvidia-smi", "changed_when": False},
        {"ansible.builtin.copy": {"content": "train", "dest": "{{ data_root }}/gpu0.lock"}},
        {"ansible.builtin.file": {"path": workspace + "/{{ item }}", "state": "directory"}, "loop": FOLDERS},
        {"ansible.builtin.file": {"path": f"{workspace}/datasets/corpus", "src": DATASET, "state": "link"}},
        {"ansible.builtin.pip": {"name": requirements}},
        {"ansible.builtin.stat": {"path": DATASET}, "register": "found", "failed_when": "not found.stat.exists"},
    ]


def python_with_packages(folder):
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    (site_packages,) = folder.glob("venv/lib/*/site-packages")
    for name in PACKAGES:
        unpack(build_wheel(folder / "wheels", name, "1.0"), site_packages)
    return folder / "venv/bin/python"


def static_inventory(user, hosts, python):
    options = [
        "-F", "/dev/null", "-oControlMaster=auto", "-oControlPersist=10m", f"-oControlPath={user.home}/%p",
        "-oStrictHostKeyChecking=accept-new", f"-oUserKnownHostsFile={user.home}/known_hosts", "-oLogLevel=ERROR",
    ]  # fmt: skip
    shared = {
        "ansible_host": "127.0.0.1",
        "ansible_user": hosts[0].user,
        "ansible_ssh_private_key_file": str(hosts[0].key),
        "ansible_ssh_args": shlex.join(options),
        "ansible_pipelining": True,
        "ansible_python_interpreter": str(python),
    }
    own = {host.name: {"ansible_port": host.port, "data_root": str(host.home)} for host in hosts}
    path = user.home / "static.json"
    path.write_text(json.dumps({"all": {"vars": shared, "hosts": own}}))
    # Opens the connections and learns the host keys, which Mitogen would not accept.
    user.execute("ansible", "all", "-i", path, "-m", "raw", "-a", "true")
    return path


def play(user, name, tasks, inventory, hosts, settings=None):
    playbook = user.home / f"{name}.yml"
    playbook.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))

    def check(ended):
        converged = re.findall(rf"(\S+) +: ok={len(tasks)} +changed=0 +unreachable=0 +failed=0", ended.stdout)
        assert sorted(converged) == sorted(host.name for host in hosts), ended.stdout

    command = ["ansible-playbook", "-i", inventory, "--forks", len(hosts), playbook]
    return Contender(lambda: user.execute(*command, env=settings), check)


def contenders(lab, user, host_count):
    python = python_with_packages(lab.folder)
    offline = offline_variables(lab.folder / "wheels")
    hosts = [lab.host(f"lab{number}", python=python, env=offline) for number in range(1, host_count + 1)]
    for host in hosts:
        (host.home / "corpus").mkdir()
        (host.home / "corpus" / "part-0.txt").write_text("text\n")
    with ThreadPoolExecutor(2) as workers:
        list(workers.map(lambda host: user.enrol(host, "--python", python), hosts))
    requirements = [f"{name}>=1.0" for name in PACKAGES]
    static = static_inventory(user, hosts, python)
    mitogen = {
        "ANSIBLE_STRATEGY_PLUGINS": str(Path(find_spec("ansible_mitogen").origin).parent / "plugins" / "strategy"),
        "ANSIBLE_STRATEGY": "mitogen_linear",
    }
    return [
        play(user, "pool", pool_tasks(requirements), user.inventory(probe=False), hosts),
        play(user, "builtin", builtin_tasks(requirements), static, hosts),
        play(user, "mitogen", builtin_tasks(requirements), static, hosts, mitogen),
    ]


def rows(rounds):
    rounds = min(rounds, MOST_ROUNDS)
    with scratch_folder() as folder, Lab(folder) as lab:
        user = User(folder / "user")
        user.env.pop("PYTHONDONTWRITEBYTECODE", None)
        plays = contenders(lab, user, HOSTS)
        # These converge the hosts; the slower builtin play finds what Mitogen has made.
        pool, _, with_mitogen = plays
        pool.run()
        with_mitogen.run()
        timed = [[each.seconds() for each in plays] for _ in range(rounds)]
    ours, builtin, mitogen = map(list, zip(*timed, strict=True))
    work = f"Converged set-up, {HOSTS} hosts ({rounds} rounds)"
    return [
        Row(work, ours, "Builtin modules", builtin, 1 / 3),
        Row(work, ours, "Builtin modules with Mitogen", mitogen, None),
    ]
