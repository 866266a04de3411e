"""`ansible-inventory --list` through the plugin, beside a YAML file of the same hosts, variables and groups."""

import json

import yaml

from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Server
from tests.lab import Lab, scratch_folder
from tests.user import User

from .rows import Contender, Row, in_turns

SERVERS = 1000
MOST_ROUNDS = 3


def add_copies(context, count):
    """Of the one real server and of what was seen on it, under other names and ports. None is ever contacted."""
    real = context.state().all(Server)[0]
    seen, login = context.memory.read_cache(f"seen-{real.id}.json"), real.logins[0]

    def enter(transaction):
        for number in range(1, count):
            route = login.route.model_copy(update={"port": 20_000 + number})
            fields = {"id": f"srv-{number:010}", "name": f"node{number:04}", "tags": [f"rack{number % 20}"]}
            server = real.model_copy(update=fields | {"logins": [login.model_copy(update={"route": route})]})
            transaction.save(server, "server.add")
            context.memory.write_cache(f"seen-{server.id}.json", seen)

    context.change(enter)


def untagged(value):
    return value.get("__ansible_unsafe", value)


def content_of(ended):
    """Each host's variables, and each group's hosts."""
    listed = json.loads(ended.stdout, object_hook=untagged)
    groups = {name: set(group["hosts"]) for name, group in listed.items() if group.get("hosts")}
    return listed["_meta"]["hostvars"], groups


def write_static(path, variables, groups):
    children = {name: {"hosts": dict.fromkeys(sorted(hosts))} for name, hosts in groups.items()}
    path.write_text(yaml.dump({"all": {"hosts": variables, "children": children}}, Dumper=yaml.CSafeDumper))


def rows(rounds, servers=SERVERS):
    rounds = min(rounds, MOST_ROUNDS)
    with scratch_folder() as folder:
        user = User(folder / "ada")
        with Lab(folder / "lab") as lab:
            user.enrol(lab.host("node0000", gpus=2))
            user.gpupool("status")
        add_copies(user.context(), servers)
        source, static = user.inventory(probe=False), folder / "static.yml"

        def listing(path):
            return lambda: user.execute("ansible-inventory", "-i", path, "--list")

        expected = variables, groups = content_of(listing(source)())
        assert len(groups["online"]) == servers == sum(len(each["gpupool_gpus"]) == 2 for each in variables.values())
        write_static(static, variables, groups)

        def check(ended):
            assert content_of(ended) == expected

        ours, theirs = in_turns([Contender(listing(path), check) for path in (source, static)], rounds)
    work = f"`ansible-inventory --list`, {servers:,} servers ({rounds} rounds)"
    return [Row(work, ours, "The same as static YAML", theirs, 1.5)]
