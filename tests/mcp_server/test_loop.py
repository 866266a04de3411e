"""Read, claim, set up, back up, release; on real sshd hosts with simulated GPUs."""

import subprocess
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.store import AUDIT_LOG
from tests.environments.wheels import build_wheel, offline_variables
from tests.mcp_server.agent import session
from tests.user import snapshot

TRAIN = """
import os, tinyfit
print("epoch 1", os.environ["CUDA_VISIBLE_DEVICES"], os.environ["HF_TOKEN"])
open(os.environ["GPUPOOL_OUTPUT"] + "/model.txt", "w").write(tinyfit.__version__)
"""
TOKEN = "an-opaque-forwarded-value"


def test_the_whole_loop(lab, user):
    build_wheel(lab.folder / "wheels", "tinyfit", "1.0")
    host = lab.host("one", env=offline_variables(lab.folder / "wheels"))
    (host.home / "digits").mkdir()
    (host.home / "digits" / "train.csv").write_text("1,2\n")
    (user.home / "project").mkdir()
    (user.home / "project" / "train.py").write_text(TRAIN)
    with session(user, {"HF_TOKEN": TOKEN}) as agent:
        server_id = agent.enrol(host, expires="600")["id"]
        added = agent.call("register_dataset", server_id="one", name="digits", path="~/digits", size_gb=5)
        assert "4 bytes, not 5 GB" in added["warnings"][0]
        agent.call("set_note", server_id="one", topic="disk", text="/scratch is fast")
        known = {"title": "Workers die", "description": "DataLoader worker is killed by signal: Bus error"}
        agent.call("record_pitfall", server_id="one", **known, workaround="Use num_workers=0", severity="High")

        claim = agent.call("claim_server", server_id=server_id, agent="bot", task="fit digits", duration_minutes=60)
        assert claim["whole"] and len(claim["gpus"]) == 2
        (seen,) = agent.call("get_servers")["servers"]
        assert (seen["current_agent"], seen["current_task"], seen["free_gpus"]) == ("bot", "fit digits", 0)
        assert 0 < seen["task_remaining_minutes"] <= 60 < seen["server_remaining_minutes"] <= 600
        assert (seen["datasets"][0]["name"], seen["notes"][0]["text"]) == ("digits", "/scratch is fast")
        assert seen["pitfalls"][0]["severity"] == "critical"
        longer = agent.call("extend_claim", claim_id=claim["id"], agent="bot", duration_minutes=120)
        assert longer["task_remaining_minutes"] > 60

        assert agent.finish("ensure_environment", server_id="one", packages=["tinyfit"])["installed"] == [
            "tinyfit==1.0"
        ]
        work = {"src": "project", "env": ["HF_TOKEN"], "datasets": ["digits"]}
        job = agent.finish("submit_job", server_id="one", agent="bot", command="python train.py", **work)
        assert job["claim_id"] == claim["id"]
        agent.job_that_is("succeeded", job["id"])
        logs = agent.call("get_job_logs", job_id=job["id"])
        assert logs["stdout"] == f"epoch 1 {','.join(claim['gpus'])} ***\n"
        assert agent.call("get_job_logs", job_id=job["id"], cursor=logs["cursor"])["stdout"] == ""

        about = {"session_name": "fit digits", "summary": "A first model", "data_purpose": "baseline"}
        before = snapshot(user.memory)
        plan = agent.call("plan_server_backup", server_id="one", **about)
        assert (plan["state"], plan["result"]["backups"][0]["workspace"]) == ("planned", job["workspace"])
        assert snapshot(user.memory) == before and agent.call("query_backup_index")["total"] == 0
        (saved,) = agent.finish("plan_server_backup", server_id="one", **about, apply=True)["backups"]
        assert saved["files"] == plan["result"]["backups"][0]["files"]

        released = agent.call("release_server", server_id="one", agent="bot", task_done=True)
        assert released["changed"] and "warnings" not in released
        assert not agent.call("release_server", server_id="one", agent="bot", task_done=False)["changed"]
        assert user.context().memory.archived(Claim, claim["id"])[-1].task_done is True

        assert "keep or purge" in agent.refusal("bad_input", "remove_server", server_id=server_id)
        assert agent.call("remove_server", server_id=server_id, backups="keep")["kept_backups"] == [saved["id"]]
        assert [each["id"] for each in agent.call("query_backup_index", query="BASELINE model")["backups"]] == [
            saved["id"]
        ]
        assert agent.call("query_backup_index", query="llama weights")["backups"] == []
        restored = agent.finish("restore_backup", backup_id=saved["id"], to="back")
        assert Path(restored["to"], "output", "model.txt").read_text() == "1.0"
        assert TOKEN not in "".join(agent.heard)


def test_an_agent_releases_only_its_own_claim(agent, lab, user):
    agent.enrol(lab.host("one", gpus=3))
    agent.enrol(lab.host("two", gpus=1))
    first, second = (agent.call("claim_server", server_id="one", agent="ann", task=task, gpus=1) for task in "ab")
    theirs = agent.call("claim_server", server_id="one", agent="bob", task="c", gpus=1)
    assert "ann" in agent.refusal("held", "claim_server", server_id="one", agent="cy", task="all")
    assert "cy has no claim" in agent.refusal("held", "release_server", server_id="one", agent="cy")
    agent.refusal("held", "release_server", server_id="one", agent="ann", claim_id=theirs["id"])
    assert "claim_id" in agent.refusal("bad_input", "release_server", server_id="one", agent="ann")
    assert "not on two" in agent.refusal(
        "bad_input", "release_server", server_id="two", agent="ann", claim_id=first["id"]
    )
    assert "ann holds" in agent.refusal("held", "remove_server", server_id="one")

    agent.call("release_server", server_id="one", agent="ann", claim_id=first["id"], task_done=False)
    (server,) = agent.call("get_servers", server_id="one")["servers"]
    assert {each["id"] for each in server["claims"]} == {second["id"], theirs["id"]}
    (line,) = user.context().memory.log(AUDIT_LOG, "task_done")
    assert line["agent"] == "ann" and "'task_done': False" in str(line)

    tasks = [{"name": "sweep", "count": 2, "duration_minutes": 30}]
    assert agent.call("plan_task_allocation", tasks=tasks)["fits"]
    assert "nothing was claimed" in agent.refusal("held", "plan_task_allocation", tasks=[{"count": 3}], apply=True)
    assert sum(each["free_gpus"] for each in agent.call("refresh_load")["servers"]) == 2
    placed = agent.call("plan_task_allocation", tasks=tasks, agent="cy", apply=True)["tasks"]
    assert {each["server"] for each in placed} == {"one", "two"}
    assert [each["free_gpus"] for each in agent.call("get_servers")["servers"]] == [0, 0]


def test_search_record_and_vote(agent, lab):
    agent.enrol(lab.host("one"))
    error = "RuntimeError: DataLoader worker (pid 41) is killed by signal: Bus error"
    assert agent.call("query_troubleshooting", query=error)["verdict"] == "none"
    fix = "Use num_workers=0. My token was hf_" + "a1" * 17
    key = agent.call("record_pitfall", title="Workers die", description=error, workaround=fix)["key"]
    assert "severity" in agent.refusal(
        "bad_input", "record_pitfall", title="t", description="d", workaround="w", severity="?"
    )
    assert agent.call("query_troubleshooting", query=error)["hits"][0]["key"] == key
    assert agent.call("get_servers")["shared_pitfalls"][0]["key"] == key

    job = agent.finish("submit_job", agent="bot", command=f"echo '{error}' >&2; exit 3")
    assert agent.job_that_is("failed", job["id"])["exit_code"] == 3
    assert agent.call("diagnose_job", job_id=job["id"])["hits"][0]["key"] == key
    assert agent.call("vote_pitfall", key=key, worked=True)["worked"] == 1
    assert agent.call("list_pitfalls")["pitfalls"][0]["description"] == error
    assert agent.call("remove_pitfall", pitfall_id=key)["changed"]
    assert not agent.call("remove_pitfall", key=key)["changed"]
    assert "a1a1" not in "".join(agent.heard)


def test_ssh_and_jump_commands_work_as_they_are_and_a_silent_server_blocks_nothing(agent, lab, user):
    one, two = lab.host("one"), lab.host("two", gpus=["NVIDIA GeForce RTX 4090"])
    key = user.home / "my 'key' $HOME"
    key.write_bytes(lab.key.read_bytes())
    key.chmod(0o600)
    one.key = two.key = key
    for host in (one, two):
        agent.enrol(host)
    server = agent.call("get_servers")["servers"][0]

    def home_by(command):
        line = command.replace("ssh ", "ssh -o ControlPath=none ", 1) + " 'echo $HOME'"
        return subprocess.run(line, shell=True, env=user.env, input="", capture_output=True, text=True).stdout.strip()

    assert home_by(server["ssh_command"]) == home_by(server["jump_command"]) == str(one.home)
    assert [each["name"] for each in agent.call("get_servers", gpu_model="4090")["servers"]] == ["two"]
    assert agent.call("get_servers", min_gpu_memory_gb=5000)["total"] == 0
    assert key.read_text().splitlines()[1] not in "".join(agent.heard)

    two.freeze()
    waiting = agent.begin("verify_server_connectivity", server_id="two")
    assert agent.call("list_proxies")["total"] == 0 and not waiting.done()
    two.thaw()
    waiting.result()

    two.stop()
    assert home_by(server["jump_command"]) == ""
    assert not agent.call("verify_server_connectivity", server_id="two")["online"]
    assert agent.call("get_servers")["offline"] == ["two"]
    assert [each["online"] for each in agent.call("get_servers", include_offline=True)["servers"]] == [True, False]
    two.start(port=0)
    assert agent.call("update_server", server_id="two", ssh=two.connect_string, expires=90)["changed"]
    assert agent.call("verify_server_connectivity", server_id="two")["online"]


def test_the_expiry_that_shuts_a_server_down_is_not_an_agents_to_move(agent, host, user):
    def opt_in(transaction):
        server = (
            user.context().server("one").model_copy(update={"profile": "rented", "shutdown_after_evacuation": True})
        )
        transaction.save(server, "server.change")

    user.context().change(opt_in)
    assert "shut down" in agent.refusal("bad_input", "update_server", server_id="one", expires="1m")
    assert user.context().server("one").expires_at is None
