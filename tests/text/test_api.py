"""Every text argument of `Pool`, with every sample and for real. The other faces only translate to the same core."""

import inspect
import re

from pydantic_core import to_json

from gpupool import Pool, PoolError
from tests.api.surface import METHODS, parameters

from .samples import EVERY
from .sweep import Call, Outcome, sweep

GIVEN = {
    "add_alert": {"when": "gpu_temperature", "above": 90, "notify_env": "HOOK"},
    "add_dataset": {"name": "other", "path": "shared/datasets/thing"},
    "add_mirror": {"name": "other", "url": "{web}", "kind": "download", "origin": "{web}/far"},
    "add_path": {"local": "src", "remote": "{home}/shared"},
    "add_proxy": {"url": "{web}"},
    "add_proxy.password": {"url": "{proxy}"},
    "add_server": {"name": "one", "ssh": "{ssh}", "lease_dir": "{leases}"},
    "add_target": {"name": "other", "folder": "other"},
    "add_target.mount": {"folder": None},
    "add_target.rclone": {"folder": None},
    "amend": {"job": "waiting", "priority": 1},
    "apply": {"file": "pool.yml"},
    "attach_cluster": {"address": "{web}"},
    "edit_pitfall": {"workaround": "other words"},
    "export": {"file": "new.yml"},
    "export_audit": {"file": "new.csv"},
    "export_pitfalls": {"path": "new.yml"},
    "fetch": {"source": "{web}/file", "dataset": "other"},
    "fetch.include": {"source": "hf://org/model"},
    "find_disks": {"size": "1MB"},
    "form_cluster": {"claims": ["{claim}"]},
    "grant_access": {"servers": ["one"], "key": "{key}", "until": "1h"},
    "import_pitfalls": {"path": "pitfalls.yml"},
    "import_proxies": {"file": "proxies.txt"},
    "install_timer": {"server": "one", "program": "{program}", "memory_there": "{memory}", "force": True},
    "lockdown": {"servers": ["one"], "reason": "some words", "force": True},
    "merge_memory": {"source": "{memory}"},
    "mount_disk": {"path": "scratch"},
    "plan": {"tasks": [{"name": "thing"}]},
    "reboot": {"servers": ["one"], "force": True},
    "reindex_backups": {"sources": ["thing"]},
    "remove_limit": {"servers": ["one"], "user": "bob"},
    "remove_path": {"local": "mounted"},
    "remove_server": {"backups": "keep", "force": True},
    "remove_timer": {"server": "one"},
    "reset_fans": {"servers": ["one"]},
    "reset_power_cap": {"servers": ["one"]},
    "restore": {"to": "restored"},
    "restore_memory": {"file": "memory.json.gz", "force": True},
    "set_fans": {"servers": ["one"], "speed": 90},
    "set_limit": {"servers": ["one"], "user": "bob", "ram": "1GB"},
    "set_power_cap": {"servers": ["one"], "watts": 200},
    "set_quota": {"max_gpus": 3},
    "shutdown": {"servers": ["one"], "force": True},
    "snapshot_memory": {"file": "new.json.gz"},
    "start_dashboard": {"port": 0},
    "submit": {"command": ["true"], "server": "one", "hold": True},
    "submit.wrap": {"command": None},
    "timer": {"server": "one"},
    "unlock": {"servers": ["one"]},
    "unmount_disk": {"path": "scratch"},
}
# They are slow, and hand their texts to the same code as `backup` and `add_server`.
FEWER = {"backup_run", "backup_server", "evacuate", "set_server"}
# What they leave would outlast the reset.
DRY = {"start_dashboard", "lockdown"}
LEFT_OUT = {"run": "a call takes seconds, so test_run.py fills its fields all at once"}


def shape(parameter):
    annotation = re.sub(r"Literal\[.*?\]|Mapping\[str, object\]", "", str(parameter.annotation))
    if not re.search(r"\b(str|Path|Duration|Size|Expiry|When)\b", annotation):
        return None
    if parameter.kind is parameter.VAR_POSITIONAL or annotation.startswith("Sequence"):
        return list
    return dict if annotation.startswith("Mapping") else str


def text_fields(method):
    return {each.name: shape(each) for each in parameters(method) if shape(each)}


def calls():
    for name, method in METHODS.items():
        fields = text_fields(method)
        required = [
            each.name
            for each in parameters(method)
            if each.default is each.empty and each.kind is not each.VAR_POSITIONAL
        ]
        if fields and name not in LEFT_OUT:
            yield Call(name, fields, required, GIVEN)


def test_each_argument_refuses_a_text_or_keeps_it(world):
    def perform(call, arguments):
        method = getattr(Pool(world.memory, dry_run=call.name in DRY), call.name)
        bound = inspect.signature(method).bind_partial()
        bound.arguments = arguments
        try:
            result = method(*bound.args, **bound.kwargs)
            return Outcome(False, to_json(list(result) if inspect.isgenerator(result) else result).decode())
        except PoolError as error:
            return Outcome(True, str(error))

    assert set(LEFT_OUT) <= set(METHODS)
    sweep(world, calls(), perform, EVERY, FEWER)
