"""Runs, jobs, fetches, backups and mounts: work that returns an id."""

import os
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.lab.lab import needs_root
from tests.mcp_server.agent import session
from tests.user import eventually, snapshot


def open_files(process):
    with suppress(psutil.Error):
        return [each.path for each in process.open_files()]
    return []


def test_a_run_and_a_queued_job_outlive_the_server(lab, user):
    host = lab.host("one", gpus=1)
    gate = host.home / "go"
    with session(user) as agent:
        agent.enrol(host)
        command = f"until [ -e {gate} ]; do sleep 0.1; done; echo '{{{{ 7*7 }}}}' > $GPUPOOL_OUTPUT/result"
        run = agent.call("start_run", name="slow", command=command, wait_seconds=0)
        assert run["state"] == "running"
        eventually(lambda: agent.call("list_jobs", states=["running"])["jobs"], pause=0.5)
        queued = agent.finish("submit_job", agent="ada", command=["sleep", "600"], request_id="next")
        assert queued["state"] == "pending"
    gate.touch()
    with session(user) as agent:
        assert run["operation_id"] in [each["id"] for each in agent.call("list_operations")["operations"]]
        result = agent.result_of(run["operation_id"])
        assert (result["id"], result["exit_code"]) == (run["job_id"], 0)
        assert Path(result["backup_location"], "output", "result").read_text() == "{{ 7*7 }}\n"
        agent.job_that_is("running", "next")
        agent.refusal("held", "cancel_job", job_id="next", agent="bob")
        assert agent.call("cancel_job", job_id="next")["state"] == "cancelled"


def test_a_fetch_is_planned_carried_out_and_found_lost(agent, lab, user, web):
    host = lab.host("one", gpus=0)
    agent.enrol(host)
    web.files["/sets/digits.csv"] = b"1,2\n" * 1000
    asked = {"target_server_id": "one", "resource_url": f"{web.url}/sets/digits.csv?token=sesame123456"}
    before = snapshot(user.memory) | snapshot(host.home)
    plan = agent.call("plan_network_relay", **asked)["result"]
    assert snapshot(user.memory) | snapshot(host.home) == before
    done = agent.finish("plan_network_relay", **asked, apply=True)
    assert (done["name"], done["path"], done["origin"]) == ("digits.csv", plan["path"], plan["origin"])
    assert agent.call("list_datasets")["datasets"][0]["path"] == done["path"]
    assert agent.call("remove_dataset", server_id="one", name="digits.csv")["changed"] and Path(done["path"]).exists()

    missing = {"target_server_id": "one", "resource_url": f"{web.url}/none?token=sesame123456"}
    failing = agent.call("plan_network_relay", **missing, apply=True, wait_seconds=0)["operation_id"]
    eventually(lambda: agent.call("list_operations")["operations"][0]["state"] == "failed")
    assert "404" in agent.refusal("bad_input", "get_operation", operation_id=failing)
    assert "sesame" not in "".join(agent.heard) + str(snapshot(user.home / ".local"))

    web.state = "stalled"
    stuck = agent.call("plan_network_relay", **missing, apply=True, wait_seconds=0)["operation_id"]
    (log,) = user.home.rglob(f"{stuck}.log")
    for process in psutil.process_iter(["cmdline"]):
        is_worker = "gpupool.mcp.worker" in (process.info["cmdline"] or ())
        if is_worker and str(log) in open_files(process):
            process.kill()
    assert "call plan_network_relay again" in agent.refusal(
        "failed", "get_operation", operation_id=stuck, wait_seconds=50
    )


def test_a_data_folder_goes_whole_to_the_drive_and_the_last_hour_evacuates(agent, lab, user):
    host = lab.host("one", gpus=0)
    agent.enrol(host)
    (host.home / "data").mkdir()
    (host.home / "data" / "big.bin").write_bytes(os.urandom(2 << 20))
    asked = {
        "server_id": "one", "session_name": "cleaning", "summary": "Removed duplicates", "has_google_drive": True,
        "remote_data_dir": "~/data", "data_purpose": "pretraining", "data_usage_status": "finished",
    }  # fmt: skip
    assert "no drive" in agent.call("plan_server_backup", **asked)["result"]["warnings"][0]
    assert "nothing is saved" in agent.call("plan_server_backup", server_id="one")["result"]["warnings"][0]
    assert "/nowhere" in agent.refusal("failed", "plan_server_backup", server_id="one", remote_data_dir="/nowhere")
    drive = lab.folder / "drive"
    (user.home / ".config" / "rclone").mkdir(parents=True)
    (user.home / ".config" / "rclone" / "rclone.conf").write_text("[gdrive]\ntype = local\n")
    user.gpupool("backup", "target", "add", "drive", "--rclone", f"gdrive:{drive}")
    (saved,) = agent.finish("plan_server_backup", **asked, apply=True)["backups"]
    assert (saved["summary"], saved["purpose"]) == ("cleaning: Removed duplicates", "pretraining; usage: finished")
    (host.home / "other" / "data").mkdir(parents=True)
    (host.home / "other" / "data" / "big.bin").write_text("a folder of the same name")
    agent.finish("plan_server_backup", **asked | {"remote_data_dir": "other/data"}, apply=True)
    copy = Path(saved["location"].removeprefix("gdrive:"), "big.bin")
    assert copy.is_relative_to(drive) and copy.read_bytes() == (host.home / "data" / "big.bin").read_bytes()

    agent.call("register_dataset", server_id="one", name="clean", path="data")
    agent.call("update_server", server_id="one", expires="30m")
    whole = agent.finish("plan_server_backup", server_id="one", apply=True)
    assert (whole["scope"], whole["backups"][0]["size_bytes"]) == ("evacuation", 2 << 20)


@needs_root
@pytest.mark.skipif(not os.path.exists("/dev/fuse"), reason="needs /dev/fuse")
def test_a_disk_is_shared_only_when_applied(agent, lab):
    needy = lab.host("needy", gpus=0, own_mounts=True)
    for host in (needy, lab.host("roomy", gpus=0)):
        agent.enrol(host)
    assert "no peer" in agent.refusal("held", "plan_disk_share", needy_server_id="needy", need_gb=1e8)
    asked = {"needy_server_id": "needy", "need_gb": 0.001, "mode": "SSHFS"}
    plan = agent.call("plan_disk_share", **asked)["result"]
    assert plan["peer"] == "roomy" and not Path(plan["folder"]).exists()
    assert agent.finish("plan_disk_share", **asked, apply=True)["folder"] == plan["folder"]
    needy.run(f"echo lent > {plan['path']}/file")
    assert agent.call("unmount_disk", server_id="needy", path=plan["path"])["changed"]
    assert Path(plan["folder"], "file").read_text() == "lent\n"


def test_long_work_uses_the_ssh_memory_and_the_name_that_the_server_was_given(lab, user):
    host = lab.host("one", gpus=0)
    (host.home / "data").mkdir()
    (host.home / "data" / "rows").write_text("1,2\n")
    bob = user.colleague("bob", host)
    launch = {"command": "gpupool", "args": ["mcp", "--memory", bob.memory, "--agent", "bot"]}
    with session(bob, {"GPUPOOL_MEMORY": str(bob.home / "elsewhere")}, launch) as agent:
        agent.enrol(host)
        agent.finish("plan_server_backup", server_id="one", remote_data_dir="data", apply=True)
    assert [each["agent"] for each in user.json("backup", "list")] == ["bot"]
