"""Every text option of every module, in one real play in check mode. The text is `!unsafe`, as the manual asks."""

import json
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import yaml

from ansible_collections.gpupool.core.plugins import action

from .reasons import CANNOT_SUCCEED
from .samples import SYNTAX
from .sweep import Call, Outcome, fault_of

ROLES = Path(__file__).parents[2] / "collection" / "roles"
ONE = {"server": "one"}
GIVEN = {
    "access": ONE | {"key": "{key}", "expires": "1h"},
    "alert": {"conditions": ["gpu_temperature"], "above": 90, "url_variables": ["HOOK"]},
    "audit": ONE,
    "audit_export": {"path": "new.csv"},
    "backup": {"run": "done"},
    "backup_target": {"name": "other", "folder": "other"},
    "benchmark": ONE,
    "claim": ONE | {"task": "some words"},
    "dashboard": {"port": 0},
    "dataset": ONE | {"name": "other", "path": "shared/datasets/thing"},
    "disk": ONE | {"path": "scratch"},
    "fan_policy": ONE | {"speed": 90},
    "fetch": ONE | {"name": "other", "source": "{web}/file"},
    "job": {"state": "submitted", "request_id": "new", "command": ["true"], "hold": True},
    "job.wrap": {"command": None},
    "limit": ONE | {"user": "bob", "ram": "1GB"},
    "lockdown": ONE | {"reason": "some words", "force": True},
    "memory": {"path": "new.json.gz"},
    "mirror": {"name": "other", "url": "{web}", "kind": "download", "origin": "{web}/far"},
    "note": ONE | {"text": "some words"},
    "pitfall": dict.fromkeys(("title", "description", "workaround"), "some words"),
    "pitfall_export": {"dest": "new.yml"},
    "pitfall_import": {"src": "files/pitfalls.yml"},
    "plan": {"tasks": [{"name": "thing"}]},
    "power": ONE | {"state": "rebooted", "force": True},
    "power_cap": ONE | {"watts": 200},
    "power_info": ONE,
    "protection": ONE,
    "proxy": {"name": "thing", "url": "{web}"},
    "python_env": ONE,
    "quota": {"max_gpus": 3},
    "ray_cluster": {"claims": ["{claim}"]},
    "run": {"name": "thing", "command": ["true"]},
    "search_info": {"query": "thing"},
    "server": {"name": "one", "ssh": "{ssh}", "lease_dir": "{leases}"},
    "shared_path": ONE | {"local": "files/src", "remote": "{home}/shared"},
    "timer": ONE | {"program": "{program}", "memory_there": "{memory}", "force": True},
    "timer_info": ONE,
    "workspace": ONE | {"name": "thing"},
}
SHAPES = {"str": str, "raw": str, "path": str, "list": list, "dict": dict}


def calls():
    for module in pkgutil.iter_modules(action.__path__):
        spec = import_module(f"{action.__name__}.{module.name}").ActionModule.argument_spec
        fields = {
            name: SHAPES[option["type"]]
            for name, option in spec.items()
            if option["type"] in SHAPES and "choices" not in option
        }
        if fields:
            yield Call(module.name, fields, [name for name, option in spec.items() if option.get("required")], GIVEN)


def test_each_option_refuses_a_text_or_leaves_it_text(world):
    tasks, cases = [], list(calls())
    for call in cases:
        items = [call.good(world), *(call.with_text(world, field, SYNTAX) for field in call.fields)]
        tasks.append(
            {
                f"gpupool.core.{call.name}": {
                    name: f"{{{{ item.{name} | default(omit) }}}}" for item in items for name in item
                },
                "loop": json.loads(json.dumps(items).replace(json.dumps(SYNTAX), '"{{ text }}"')),
                "register": f"of_{call.name}",
                "ignore_errors": True,
            }
        )
    # What was returned goes through Jinja once more, as in the user's next task.
    tasks.append(
        {"ansible.builtin.set_fact": {"report": {each.name: f"{{{{ of_{each.name}.results }}}}" for each in cases}}}
    )
    (variables := world.user.home / "text.yml").write_text(f"text: !unsafe {json.dumps(SYNTAX)}")
    report, shown = world.user.play(tasks, "--check", "--diff", "-e", f"@{variables}", hosts="localhost")

    faults = []
    for call in cases:
        good, *results = report[call.name]
        if good.get("failed") and call.name not in CANNOT_SUCCEED:
            faults.append(f"{call.name} fails with no odd text: {good['msg']}")
        for field, result in zip(call.fields, results, strict=True):
            assert result.pop("item")[field] in (SYNTAX, [SYNTAX], {"WORD": SYNTAX})
            if result.get("failed") and "error_kind" not in result and f"'{field}'" not in result["msg"]:
                faults.append(f"{call.name}.{field}: a crash, and no refusal: {result['msg']}")
            if fault := fault_of(field, Outcome(bool(result.get("failed")), json.dumps(result))):
                faults.append(f"{call.name}.{field}: {fault}")
    assert not faults, "\n".join(faults)
    assert fault_of(None, Outcome(False, shown), paths=world.paths()) is None


def test_roles_hand_text_to_the_modules_and_to_nothing_that_would_run_it():
    """So the sweep of the modules covers every variable of every role."""
    used = set()
    for path in ROLES.glob("*/tasks/*.yml"):
        used |= set(re.findall(r'"ansible\.(?:builtin|legacy)\.(\w+)":', json.dumps(yaml.safe_load(path.read_text()))))
        assert not re.search(r"""(lookup|query|q)\(['"](ansible\.builtin\.)?(pipe|lines|vars)\b""", path.read_text()), (
            path
        )
    assert used <= {"assert", "copy", "debug", "fail", "import_role", "import_tasks", "include_tasks", "set_fact"}
