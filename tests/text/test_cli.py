"""Every text option and argument of every command, with the answer as a terminal gets it."""

import re
import sys

import typer

from gpupool.cli.main import _dispatch
from gpupool.cli.tree import app_for

from .samples import STEERING
from .sweep import Call, Outcome, sweep

ONE = {"servers": ["one"]}
TRUE = {"words": ["one", "--", "true"]}
GIVEN = {
    "access grant": ONE | {"key": "{key}", "until": "1h"},
    "alert add": {"when": ["gpu_temperature"], "above": "90", "notify_env": ["HOOK"]},
    "apply": {"file": "pool.yml"},
    "audit export": {"file": "new.csv"},
    "backup create": {"run": "done"},
    "backup reindex": {"sources": ["thing"]},
    "backup restore": {"to": "restored"},
    "backup skip": {"run": "done"},
    "backup target add": {"name": "other", "folder": "other"},
    "backup target add.rclone": {"folder": None},
    "backup target add.mount": {"folder": None},
    "dataset add": {"name": "other", "path": "shared/datasets/thing"},
    "disk mount": {"path": "scratch"},
    "disk unmount": {"path": "scratch"},
    "export": {"file": "new.yml"},
    "extend": {"reference": "{claim}"},
    "fetch": {"source": "{web}/file", "dataset": "other"},
    "job cancel": {"job_ids": ["waiting"]},
    "job hold": {"job_id": "waiting"},
    "job move": {"job_id": "waiting", "queue": "thing"},
    "job priority": {"job_id": "waiting", "priority": "1"},
    "job release": {"job_id": "waiting"},
    "job submit": TRUE,
    "job submit.wrap": {"words": ["one"]},
    "limit remove": ONE | {"user": "bob"},
    "limit set": ONE | {"user": "bob", "ram": "1GB"},
    "lockdown": ONE | {"reason": "some words", "force": True},
    "memory merge": {"source": "{memory}"},
    "memory restore": {"file": "memory.json.gz", "force": True},
    "memory snapshot": {"file": "new.json.gz"},
    "mirror add": {"name": "other", "url": "{web}", "kind": "download", "origin": "{web}/far"},
    "path add": {"local": "src", "remote": "{home}/shared"},
    "path remove": {"local": "mounted"},
    "pitfall add": {"description": "some words"},
    "pitfall edit": {"workaround": "other words"},
    "pitfall export": {"file": "new.yml"},
    "pitfall import": {"file": "pitfalls.yml"},
    "plan": {"task": "thing", "gpus": "1"},
    "power cap": ONE | {"watts": "200"},
    "power fan": ONE | {"speed": "90"},
    "power reboot": ONE | {"force": True},
    "power shutdown": ONE | {"force": True},
    "proxy add": {"url": "{web}"},
    "proxy import": {"file": "proxies.txt"},
    "quota set": {"max_gpus": "3"},
    "ray attach": {"address": "{web}"},
    "ray up": {"claims": ["{claim}"]},
    "release": {"reference": "{claim}"},
    "search": {"words": ["thing"]},
    "server add": {"ssh": "{ssh}", "lease_dir": "{leases}"},
    "server remove": {"keep": True, "force": True},
    "status": {"cached": True},
    "timer install": {"server": "one", "program": "{program}", "memory_there": "{memory}", "force": True},
    "timer remove": {"server": "one"},
    "timer status": {"server": "one"},
    "top": {"once": True},
    "unlock": ONE,
    "web": {"detach": True, "port": "0"},
}
LEFT_OUT = {
    "run": "a call takes seconds, so test_run.py fills its fields all at once",
    **dict.fromkeys(("awx export", "semaphore export"), "a call takes a second; see test_consoles.py"),
    "watch": "it does not end, and its one text is a duration",
    "demo": "it takes many seconds, and its one text is a folder to make",
    "ssh": "it hands the process over to ssh; tests/access has its words",
}
# They are the same code in every command, so one command stands for all.
COMMON, STANDS_FOR_ALL = ("agent", "memory"), "note set"


def leaves(command, *words):
    if not hasattr(command, "commands"):
        return {" ".join(words): command}
    return {
        path: leaf for name, child in command.commands.items() for path, leaf in leaves(child, *words, name).items()
    }


COMMANDS = leaves(typer.main.get_command(app_for(None)))


def text_fields(name):
    annotations = {each.name: str(each.type_descriptor.annotation) for each in COMMANDS[name].params}
    return {
        field: list if annotation.startswith("list") else str
        for field, annotation in annotations.items()
        if re.search(r"\b(str|Path)\b", annotation) and (field not in COMMON or name == STANDS_FOR_ALL)
    }


def call_of(name):
    return Call(name, text_fields(name), [each.name for each in COMMANDS[name].params if each.required], GIVEN)


def typed(name, arguments):
    options, positions = [], []
    for each in COMMANDS[name].params:
        value = arguments.get(each.name, [])
        for item in value if isinstance(value, list) else [value]:
            if each.param_type_name == "argument":
                positions.append(item)
            elif item is not False:
                options.append(each.opts[0] if item is True else f"{each.opts[0]}={item}")
    return [*name.split(), *options, *positions]


def type_in(name, arguments, capfd, monkeypatch):
    """The exit code and the output. In this process, since there are a thousand commands to try."""
    words = typed(name, arguments)
    monkeypatch.setattr(sys, "argv", ["gpupool", *words])
    try:
        code = _dispatch(words[: words.index("--")] if "--" in words else words)
    except SystemExit as stop:
        code = stop.code
    return code, "".join(capfd.readouterr())


def test_each_option_refuses_a_text_or_leaves_it_text_and_none_steers_the_terminal(world, capfd, monkeypatch):
    """What would change something is a dry run; test_api.py has the same core do it."""

    def perform(call, arguments):
        code, shown = type_in(call.name, {"memory": world.memory, "dry_run": True} | arguments, capfd, monkeypatch)
        assert not STEERING.search(shown), shown
        assert "<i>%n" not in shown, "Rich took [bold] for markup"
        return Outcome(bool(code), shown)

    assert set(LEFT_OUT) <= set(COMMANDS)
    sweep(
        world, [call_of(name) for name in COMMANDS if text_fields(name) and name not in LEFT_OUT], perform, ["controls"]
    )
