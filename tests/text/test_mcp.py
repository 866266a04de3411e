"""Every text argument of every MCP tool. A long tool does here what its own process would do."""

import json

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from gpupool.mcp.calling import Settings, answer
from gpupool.mcp.outcome import is_error, outcome_of
from gpupool.mcp.tools import TOOLS

from .sweep import Call, Outcome, sweep

GIVEN = {
    "add_proxy": {"url": "{web}"},
    "add_proxy.password": {"url": "{proxy}"},
    "cancel_job": {"job_id": "waiting"},
    "claim_server": {"gpus": 1},
    "extend_claim": {"duration_minutes": 60},
    "get_operation": {"operation_id": "op-0123456789"},
    "import_proxy_subscription": {"path": "proxies.txt"},
    "import_proxy_subscription.url": {"path": None},
    "import_proxy_subscription.content": {"path": None},
    "plan_disk_share": {"needy_server_id": "one", "needed_gb": 1},
    "plan_network_relay": {"target_server_id": "one", "resource_url": "{web}/file", "name": "other"},
    "plan_task_allocation": {"tasks": [{"name": "thing"}]},
    "register_dataset": {"name": "other", "path": "shared/datasets/thing"},
    "restore_backup": {"to": "restored"},
    "submit_job": {"command": ["true"], "agent": "ada"},
    "unmount_disk": {"path": "scratch"},
    "vote_pitfall": {"worked": True},
    "upsert_server": {"name": "one", "ssh": "{ssh}", "lease_dir": "{leases}"},
}
LEFT_OUT = {"start_run": "a call takes seconds, and it is `run`, whose fields test_run.py fills"}
# Every tool takes `agent` by the same code.
STANDS_FOR_ALL = "set_note"


def shape(schema):
    if "anyOf" in schema:  # A command that is a string, and not a list, is a line of shell.
        return next((each for each in (list, str) if each in map(shape, schema["anyOf"])), None)
    if schema.get("type") == "array":
        return list if shape(schema["items"]) is str else None
    return str if schema.get("type") == "string" and "enum" not in schema else None


def calls():
    for name, tool in TOOLS.items():
        schema = tool.input_schema()
        fields = {field: shape(each) for field, each in schema["properties"].items() if shape(each)}
        if name != STANDS_FOR_ALL:
            del fields["agent"]
        if fields and name not in LEFT_OUT:
            yield Call(name, fields, schema.get("required", []), GIVEN)


def test_each_argument_refuses_a_text_or_keeps_it(world, caplog):
    def perform(call, arguments):
        tool = TOOLS[call.name]
        if tool.is_long:
            outcome = outcome_of(lambda: tool.call(Context(world.memory), tool.check(arguments)).document())
        else:
            outcome = answer(Settings(str(world.memory)), call.name, arguments)
        crashes = [each.exc_info for each in caplog.records if each.exc_info]
        caplog.clear()
        assert not crashes, outcome
        return Outcome(is_error(outcome), json.dumps(outcome))

    assert set(LEFT_OUT) <= set(TOOLS)
    sweep(world, calls(), perform, ["syntax"])
