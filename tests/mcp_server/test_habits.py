"""An agent that knows only the tools' names and arguments, and sends what models send."""

from pathlib import Path


def test_blanks_change_nothing_and_replies_say_what_is_missing_or_replaced(agent, lab, user):
    assert f"{user.memory} has no server" in agent.call("get_servers")["warnings"][0]
    assert agent.refusal("held", "plan_task_allocation").endswith("add one with upsert_server")
    assert "no server 'x'" in agent.call("remove_server", server_id="x")["warnings"][0]
    assert "no proxy 'x'" in agent.call("remove_proxy", name="x")["warnings"][0]
    assert agent.refusal("bad_input", "upsert_server", name="x", host="h", port=22).count("it takes name, ssh") == 1
    no_password = agent.refusal("bad_input", "add_proxy", name="x", url="http://kim@127.0.0.1:3128")
    assert no_password.endswith("either `password` or `password_env`")
    one, two = lab.host("one", gpus=1), lab.host("two", gpus=1)
    server_id = agent.enrol(one, expires="600")["id"]
    agent.enrol(two)
    assert agent.call("update_server", server_id=server_id, expires="", provider="lab")["server_remaining_minutes"]
    assert agent.call("get_servers", gpu_model="", min_gpu_memory_gb="", include_offline="false")["total"] == 2

    assert agent.call("plan_task_allocation", tasks=[{"name": None, "gpus": "1", "duration_minutes": ""}])["fits"]

    asked = {"server_id": server_id, "agent": "ann", "task": "train"}
    claim = agent.call("claim_server", **asked, duration_minutes="30")
    (warning,) = agent.call("claim_server", **asked, duration_minutes="90")["warnings"]
    assert warning.endswith(f"extend_claim with the claim_id {claim['id']}")

    known = {"server_id": "", "title": "Slow disk", "description": "Reads crawl"}
    agent.call("record_pitfall", **known, workaround="Use /scratch")
    assert "Use /scratch" in agent.call("record_pitfall", **known, workaround="Wait")["warnings"][-1]
    for name in "ab":
        (one.home / name).write_text("1,2\n")
        added = agent.call("register_dataset", server_id=server_id, name="rows", path=name, size_gb="")
    assert added["size_gb"] == 4e-9 and str(one.home / "a") in added["warnings"][0]

    agent.call("update_server", server_id="two", enabled=False)
    one.stop()
    seen = agent.call("get_servers", gpu_model="a100")
    assert (seen["servers"], seen["offline"]) == ([], ["one", "two"])
    assert "ask the user" in agent.refusal("unreachable", "release_server", server_id=server_id, agent="ann")


def test_a_session_name_of_the_agents_own_finds_its_work_and_relabels_nobody_elses(agent, lab):
    host = lab.host("one", gpus=1)
    server_id = agent.enrol(host)["id"]
    earlier = host.home / "projects" / "bert_20240101_120000"
    for folder in (earlier / "output", host.home / "data"):
        folder.mkdir(parents=True)
        (folder / "file").write_text("kept")
    saving = {"server_id": server_id, "apply": True}
    (first,) = agent.finish("plan_server_backup", **saving, session_name="monday", summary="Tuned BERT")["backups"]
    assert (first["workspace"], first["summary"]) == (str(earlier), "monday: Tuned BERT")

    agent.call("claim_server", server_id=server_id, agent="bot", task="train")
    job = agent.finish("submit_job", agent="bot", command="echo 1 > $GPUPOOL_OUTPUT/model")
    agent.job_that_is("succeeded", job["id"])
    about = {"session_name": "tuesday", "summary": "Trained a ResNet"}
    plan = agent.call("plan_server_backup", server_id=server_id, **about, remote_data_dir="data")["result"]
    assert {each["workspace"] for each in plan["backups"]} == {job["workspace"], str(host.home / "data")}
    new, old = agent.finish("plan_server_backup", **saving, **about)["backups"]
    assert old == first and Path(new["location"], "output", "model").exists()
    assert agent.call("query_backup_index", query="resnet")["backups"] == [new]
    assert agent.call("query_backup_index", query=server_id)["total"] == 2
