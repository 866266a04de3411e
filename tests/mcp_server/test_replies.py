"""Replies are small, say what they leave out, and hold no secret."""

import base64
import shlex

from gpupool.mcp.outcome import outcome_of
from gpupool.mcp.replies import LONGEST_REPLY
from tests.lab.lab import needs_root
from tests.mcp_server.agent import session
from tests.user import snapshot


def test_a_hundred_servers_come_in_small_pages(lab, user):
    """They are a hundred copies of the record and the last probe of one host with eight GPUs."""
    user.enrol(lab.host("gpu-00", gpus=8))
    context = user.context()
    first = context.server("gpu-00")

    user.gpupool("status")
    probe = context.memory.read_cache(f"seen-{first.id}.json")

    def add(transaction):
        for number in range(1, 100):
            context.memory.write_cache(f"seen-srv-{number}.json", probe)
            transaction.save(first.model_copy(update={"id": f"srv-{number}", "name": f"gpu-{number:02}"}), "server.add")

    context.change(add)
    with session(user) as agent:
        for number in range(8):
            texts = {"title": f"Trap {number}", "description": "It fails. " * 500, "workaround": "Do this. " * 500}
            agent.call("record_pitfall", server_id="gpu-00", **texts)
        page = agent.call("get_servers", cached=True)
        print(len(agent.heard[-1]), len(page["servers"]))
        shown = len(page["servers"])
        assert (page["total"], page["next_offset"], page["servers"][0]["more"]) == (100, shown, {"pitfalls": 3})
        assert page["further"][0].startswith(f"gpu-{shown:02}: 8 free of 8 x") and "shortened" not in page
        following = agent.call("get_servers", offset=shown, cached=True)
        print(len(agent.heard[-1]), len(following["servers"]))
        assert following["servers"][0]["name"] == f"gpu-{shown:02}"
        assert len(agent.call("get_servers", server_id="gpu-00")["servers"][0]["pitfalls"]) == 8
        assert max(map(len, agent.heard)) <= LONGEST_REPLY


def test_a_reply_that_is_too_long_says_what_was_cut(agent, host):
    batch = agent.call("plan_task_allocation", tasks=[{"name": "sweep", "count": 800}])
    assert f"tasks to the first {len(batch['tasks'])} of 800" in batch["shortened"]
    assert len(agent.heard[-1]) <= LONGEST_REPLY


def test_a_long_log_shows_its_end_and_can_be_read_whole(agent, host):
    script = "for n in range(1500): print('é步', n)\nimport sys; sys.stderr.write('x' * 3_000_000 + ' the end')"
    job = agent.finish("submit_job", agent="ada", command=["python3", "-X", "utf8", "-c", script])
    agent.job_that_is("succeeded", job["id"])
    end = agent.call("get_job_logs", job_id=job["id"], tail=100_000)
    assert end["stdout"].endswith("é步 1499\n") and end["stderr"].endswith("the end") and len(end["shortened"]) == 2
    text, cursor = "", "0,0"
    while (part := agent.call("get_job_logs", job_id=job["id"], cursor=cursor))["stdout"]:
        text, cursor = text + part["stdout"], part["cursor"]
    assert text == "".join(f"é步 {n}\n" for n in range(1500))
    assert max(map(len, agent.heard)) <= LONGEST_REPLY


def test_proxy_logins_and_subscription_tokens_are_never_shown(agent, user, web):
    listed = b"socks5://kim:sesame-one@127.0.0.1:1080#tokyo\ntrojan://sesame-two@127.0.0.1:443#osaka\n"
    web.files["/sub/sesame-three"] = base64.b64encode(listed)
    web.files["/page/sesame-three"] = b"<html>"
    imported = agent.call("import_proxy_subscription", url=f"{web.url}/sub/sesame-three")
    assert imported["added"] == ["tokyo"] and imported["skipped"][0].startswith("osaka")
    assert agent.call("import_proxy_subscription", content=listed.decode())["unchanged"] == ["tokyo"]
    assert "404" in agent.refusal("failed", "import_proxy_subscription", url=f"{web.url}/sesame-three")
    assert "the subscription is" in agent.refusal(
        "bad_input", "import_proxy_subscription", url=f"{web.url}/page/sesame-three"
    )
    agent.refusal("bad_input", "import_proxy_subscription", url=f"{web.url}/ sesame-three")
    agent.refusal("bad_input", "import_proxy_subscription", path=f"{web.url}/sesame-three")
    agent.refusal("bad_input", "add_proxy", name="office", url="http://kim:sesame-four@127.0.0.1:3128")
    agent.refusal("bad_input", "upsert_server", name="box", private_key="sesame-five")
    assert agent.call("add_proxy", name="office", url="http://kim@127.0.0.1:3128", password="sesame-four")["changed"]
    assert [each["login"] for each in agent.call("list_proxies")["proxies"]] == ["saved", "saved"]
    assert "127.0.0.1:3128" in agent.call("add_proxy", name="office", url="http://127.0.0.1:3129")["warnings"][-1]
    assert agent.call("remove_proxy", name="office")["changed"] and agent.call("list_proxies")["total"] == 1
    assert "sesame" not in "".join(agent.heard) + str(snapshot(user.memory))


def test_a_login_in_a_proxy_command_is_masked(agent, lab, user):
    host = lab.host("one", gpus=0)
    dial = user.home / "dial"
    dial.write_text(f"#!/bin/sh\nexec {shlex.join(host.ssh_command())} -W 127.0.0.1:{host.port}\n")
    dial.chmod(0o755)
    ssh = f"{host.connect_string} -o 'ProxyCommand={dial} --proxy-auth kim:sesame'"
    agent.call("upsert_server", name="one", ssh=ssh, lease_dir=str(host.lease_dir))
    assert "--proxy-auth kim:***" in agent.call("get_servers")["servers"][0]["jump_command"]
    assert "sesame" not in "".join(agent.heard)


@needs_root
def test_a_password_installs_a_key_and_is_not_kept(agent, lab, user):
    host = lab.host("rented", accounts={"renter": "sesame-six"})
    place = {"name": "rented", "ssh": host.connect_string_for("renter"), "lease_dir": str(host.lease_dir)}
    agent.refusal("unreachable", "upsert_server", **place, password="sesame-wrong")
    agent.call("upsert_server", **place, password="sesame-six")
    assert agent.call("get_servers")["servers"][0]["online"]
    assert "sesame" not in "".join(agent.heard) + str(snapshot(user.home))


def test_a_secret_that_begins_with_another_is_masked_whole(monkeypatch):
    monkeypatch.setenv("FIRST_TOKEN", "open-sesame")
    monkeypatch.setenv("SECOND_TOKEN", "open-sesame-and-more")
    assert outcome_of(lambda: {"stdout": "saw open-sesame-and-more here"}) == {"stdout": "saw *** here"}
