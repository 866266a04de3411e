"""What the server offers, and how it starts."""

import json
import sys

import yaml

from tests.mcp_server.agent import session

KNOWN = {
    "get_servers": "gpu_model min_gpu_memory_gb include_offline",
    "claim_server": "server_id agent task duration_minutes",
    "release_server": "server_id agent task_done",
    "query_troubleshooting": "query",
    "record_pitfall": "server_id title description workaround severity",
    "register_dataset": "server_id name path size_gb",
    "plan_server_backup": "server_id session_name summary has_google_drive remote_data_dir data_purpose "
    "data_usage_status",
    "query_backup_index": "query",
    "plan_disk_share": "needy_server_id need_gb mode",
    "plan_network_relay": "target_server_id resource_url",
}
ALSO_KNOWN = """upsert_server update_server remove_server verify_server_connectivity refresh_load remove_pitfall
remove_dataset plan_task_allocation list_proxies add_proxy remove_proxy import_proxy_subscription"""


def test_tools_are_typed_and_hinted_and_bad_calls_name_their_fault(agent):
    tools = agent.tools()
    assert len({*KNOWN, *ALSO_KNOWN.split()} & tools.keys()) == 22
    for name, arguments in KNOWN.items():
        schema = tools[name].input_schema
        assert set(schema.get("required", ())) <= set(arguments.split()) <= schema["properties"].keys()
    for name, tool in tools.items():
        hints = tool.annotations
        assert tool.output_schema["properties"] and tool.input_schema["additionalProperties"] is False
        assert hints.read_only_hint == name.startswith(("get_", "list_", "query_", "verify_", "refresh_", "diagnose_"))
        assert not (hints.read_only_hint and hints.destructive_hint)
        assert hints.destructive_hint or not name.startswith(("remove_", "cancel_"))
        if name.startswith("plan_"):
            assert tool.input_schema["properties"]["apply"]["default"] is False
        offered = " ".join([name, *tool.input_schema["properties"]])
        assert not [word for word in ("power", "shut", "reboot", "lock", "force", "repin") if word in offered]

    assert "did you mean 'gpu_model'" in agent.refusal("bad_input", "get_servers", gpu_modell="a100")
    assert "task: Field required" in agent.refusal("bad_input", "claim_server", server_id="one")
    assert "gpus" in agent.refusal("bad_input", "claim_server", server_id="one", task="t", gpus=0)
    assert "no server named 'one'" in agent.refusal("bad_input", "claim_server", server_id="one", task="t", gpus=None)
    assert "tasks.0.gpu" in agent.refusal("bad_input", "plan_task_allocation", tasks=[{"gpu": 1}])
    assert "no tool 'lockdown'" in agent.refusal("bad_input", "lockdown")
    assert "no operation" in agent.refusal("bad_input", "get_operation", operation_id="../state")
    assert agent.call("get_servers")["servers"] == []


def test_the_printed_config_starts_it_for_an_older_client_with_the_skill_as_instructions(user):
    launch = json.loads(user.gpupool("mcp", "--config").stdout)["mcpServers"]["gpupool"]
    _, front, body = user.gpupool("mcp", "--skill").stdout.split("---\n", 2)
    assert yaml.safe_load(front).keys() == {"name", "description"}
    assert len(body) < 2048  # One page, and clients cut long instructions off.
    with session(user, {"GPUPOOL_MEMORY": str(user.home / "elsewhere")}, launch, mode="legacy") as agent:
        assert agent.client.instructions == body.strip()
        mentioned = {word for word in body.split("`")[1::2] if word.split("_")[0] in ("get", "plan", "query", "record")}
        assert mentioned - {"plan_"} <= agent.tools().keys()
        agent.call("record_pitfall", title="Slow disk", description="Reads crawl", workaround="Use /scratch")
    assert [each["title"] for each in user.json("pitfall", "list")] == ["Slow disk"]


def test_without_the_extra_it_says_how_to_install_it(user):
    hidden = "import sys; sys.modules['mcp'] = None; from gpupool.cli.main import main; sys.exit(main())"
    done = user.execute(sys.executable, "-c", hidden, "mcp", code=1)
    assert done.stdout == "" and "pip install '.[mcp]'" in done.stderr
