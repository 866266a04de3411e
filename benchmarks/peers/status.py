"""Live status of sshd hosts with simulated GPUs, beside mnvitop, bare parallel ssh and `ansible -m shell`."""

import json
import os
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor

from ansible_collections.gpupool.core.plugins.module_utils.probe_nvidia import QUERIES
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.ssh_files import runtime_folder
from gpupool import Pool
from tests.lab import Lab, scratch_folder
from tests.user import User

from ..memory import connection_masters, peak_memory
from .rows import Contender, Row, in_turns

HOSTS = 32
GROWTH = 4
GPUS = 8
MOST_MEGABYTES = 150

QUERY = " && ".join(
    [*(shlex.join(["nvidia-smi", *QUERIES[name]]) for name in ("gpus", "apps")), "cat /proc/meminfo", "df -Pk ."]
)


def rows(rounds):
    with scratch_folder() as folder, Lab(folder) as lab:
        many = [lab.host(f"lab{number}", GPUS) for number in range(1, GROWTH * HOSTS + 1)]
        hosts = many[:HOSTS]
        user, user_of_many = enrolled(folder / "few", hosts), enrolled(folder / "many", many)
        contenders = [kind(user, hosts) for kind in (gpupool, mnvitop, bare_ssh, ansible_shell)]
        ours, monitor, bare, shell, grown = in_turns([*contenders, gpupool(user_of_many, many)], rounds)
    work = f"Live status, {HOSTS} hosts"
    linear = [GROWTH * seconds for seconds in ours]
    return [
        Row(work, ours, "`mnvitop --once`", monitor, 1),
        Row(work, ours, "Bare parallel ssh", bare, 1.5),
        Row(work, ours, "`ansible -m shell`", shell, 0.25),
        Row(f"Live status, {len(many)} hosts", grown, f"{GROWTH} times gpupool on {HOSTS}", linear, 1.1),
    ]


def enrolled(home, hosts):
    user = User(home)
    # An installed gpupool has its bytecode, as its peers have.
    user.env.pop("PYTHONDONTWRITEBYTECODE", None)
    (user.home / ".ssh").mkdir(mode=0o700)  # Where mnvitop keeps its sockets.

    def enrol(host):
        Pool(user.memory, agent=user.agent).add_server(host.name, host.connect_string, lease_dir=str(host.lease_dir))

    with ThreadPoolExecutor(os.cpu_count()) as workers:
        list(workers.map(enrol, hosts))
    return user


def gpupool(user, hosts):
    def check(output):
        servers = json.loads(output)["servers"]
        assert all(server["online"] and not server["error"] for server in servers)
        assert all(server["ram_total_mib"] and server["disk_free_gib"] for server in servers)
        found = {server["name"]: [gpu["uuid"] for gpu in server["gpus"]] for server in servers}
        assert found == {host.name: host.gpus.uuids for host in hosts}

    return at_once(user, [["gpupool", "status", "--json"]], check)


def mnvitop(user, hosts):
    """With `--json`, as gpupool is, which spares it the drawing of its table."""
    config = user.home / "hosts.toml"
    config.write_text(
        "".join(
            f'[[hosts]]\nname = "{host.name}"\nssh = "{host.user}@127.0.0.1"\n'
            f"ssh_args = {json.dumps([*plain_ssh(user), *login(host)])}\n"
            for host in hosts
        )
    )

    def check(output):
        seen = json.loads(output)["hosts"]
        assert all(each["mem_total"] and not each["error"] for each in seen)
        found = {each["host"]: [gpu["uuid"] for gpu in each["gpus"]] for each in seen}
        assert found == {host.name: host.gpus.uuids for host in hosts}

    return at_once(user, [["mnvitop", "--once", "--json", "--config", config]], check)


def bare_ssh(user, hosts):
    commands = [["ssh", *shared_ssh(user), *login(host), f"{host.user}@127.0.0.1", QUERY] for host in hosts]
    return at_once(user, commands, lambda output: check_raw(output, hosts))


def ansible_shell(user, hosts):
    shared = {
        "ansible_host": "127.0.0.1",
        "ansible_user": hosts[0].user,
        "ansible_ssh_private_key_file": str(hosts[0].key),
        "ansible_ssh_args": shlex.join(shared_ssh(user)),
        "ansible_pipelining": True,
        # Spares Ansible the round trip that discovers it.
        "ansible_python_interpreter": "/usr/bin/python3",
    }
    inventory = user.home / "static.json"
    ports = {host.name: {"ansible_port": host.port} for host in hosts}
    inventory.write_text(json.dumps({"all": {"vars": shared, "hosts": ports}}))
    command = ["ansible", "all", "-i", inventory, "--forks", len(hosts), "-m", "shell", "-a", QUERY]
    return at_once(user, [command], lambda output: check_raw(output, hosts))


def check_raw(output, hosts):
    assert all(uuid in output for host in hosts for uuid in host.gpus.uuids)
    assert output.count("MemTotal") == output.count("Mounted on") == len(hosts)


def plain_ssh(user):
    return ["-F", "/dev/null", "-oStrictHostKeyChecking=accept-new", f"-oUserKnownHostsFile={user.home}/known_hosts"]


def shared_ssh(user):
    sharing = ["-oControlMaster=auto", "-oControlPersist=10m", f"-oControlPath={user.home}/%p"]
    return [*plain_ssh(user), *sharing, "-oLogLevel=ERROR"]


def login(host):
    return ["-i", str(host.key), "-p", str(host.port)]


def at_once(user, commands, check):
    """Timed from the start of the first process to the end of the last."""

    def run():
        with tempfile.TemporaryFile("a+") as output, tempfile.TemporaryFile("a+") as errors:
            processes = [user.start(*command, stdout=output, stderr=errors) for command in commands]
            codes = [process.wait() for process in processes]
            output.seek(0)
            errors.seek(0)
            assert not any(codes), f"{commands[0][0]} failed:\n{errors.read()}{output.read()}"
            return output.read()

    return Contender(run, check)


def weigh(runs=5):
    """Apart from the timing, since sampling takes CPU time from what is measured."""
    with scratch_folder() as folder, Lab(folder) as lab:
        hosts = [lab.host(f"lab{number}", GPUS) for number in range(1, HOSTS + 1)]
        user = enrolled(folder / "user", hosts)
        gpupool(user, hosts).seconds()
        masters = connection_masters(runtime_folder(), {host.port for host in hosts})
        assert len(masters) == HOSTS
        command = "gpupool", "status", "--json"
        peaks = [peak_memory(user.start(*command, stdout=subprocess.DEVNULL), masters) for _ in range(runs)]
    own, tree = (max(column) / 1e6 for column in zip(*peaks, strict=True))
    missed = max(own, tree) >= MOST_MEGABYTES
    print(
        f"Peak memory of the status of {HOSTS} hosts: {own:.0f} MB RSS; {tree:.0f} MB PSS with all its ssh processes. "
        f"Under {MOST_MEGABYTES} MB: {'MISSED' if missed else 'met'}"
    )
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(weigh())
