"""Runs examples, as ansible-doc prints them, in one playbook."""

import json
import re
from pathlib import Path

import yaml

from .documents import PREFIX, documents
from .returns import faults

_NOT_LOOPBACK = re.compile(r"(?:\b(?:https?|ssh|socks5)://|\bssh .*@)(?!(?:\S+@)?127\.0\.0\.1\b)\S+")


def run_examples(user, names, places, hosts="lab1"):
    """Tasks run on `hosts`, and the inventory is the inventory plugin's own example. Returns Ansible's output.

    `places` maps the addresses and sizes in the examples to the lab's.
    """
    plays = [play for name in names for play in _plays(name, _in_the_lab(documents()[name].examples, places), hosts)]
    (user.home / "examples.yml").write_text(json.dumps(plays))
    (user.home / "pool.gpupool.yml").write_text(_in_the_lab(documents()["inventory/pool"].examples, places))
    results = user.home / "results.jsonl"
    settings = {
        "ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).with_name("callbacks")),
        "ANSIBLE_CALLBACKS_ENABLED": "gpupool.core.pitfalls",
        "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
        "EXAMPLE_RESULTS": str(results),
    }
    output = user.execute("ansible-playbook", "-i", "pool.gpupool.yml", "examples.yml", env=settings).stdout
    ran = [json.loads(line) for line in results.read_text().splitlines()]

    for play in plays:
        tasks = {each["task"] for each in ran if each["play"] == play["name"]}
        assert tasks, f"nothing ran in {play['name']}"
        assert set(_task_names(play.get("tasks", []))) <= tasks, f"a task was skipped in {play['name']}"
    found = {
        f"{each['action']}: {fault}"
        for each in ran
        if each["action"].startswith(PREFIX)
        for returned in each["returned"]
        for fault in faults(documents()[f"module/{each['action'].removeprefix(PREFIX)}"].returns, returned)
    }
    assert not found, "\n".join(sorted(found))
    return output


def _in_the_lab(text, places):
    for documented, real in places.items():
        text = text.replace(documented, str(real))
    assert not _NOT_LOOPBACK.findall(text), "give this address a place in the lab"
    return text


def _plays(name, text, hosts):
    if name.startswith("role/"):
        return [play | {"name": f"{name}: {play['name']}"} for play in yaml.safe_load(text)]
    return [{"name": name, "hosts": hosts, "gather_facts": False, "tasks": yaml.safe_load(text)}]


def _task_names(tasks):
    for task in tasks:
        yield from _task_names(task["block"] + task.get("rescue", [])) if "block" in task else [task["name"]]
