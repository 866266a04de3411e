"""Each guide's shell blocks, typed as they are written, after a real `pip install` from a copy of the checkout.

Hosts, accounts, logins and packages are real. Simulated are the GPUs, `crontab`, NFS (one folder, mounted on two hosts)
and the second factor (a password that sshd wants as well as the key).
"""

import json
import shlex
import shutil
from pathlib import Path

from tests.guides.reader import Guide
from tests.install.test_acceptance import accuracy_of
from tests.lab import needs_root
from tests.lab.host import LabHost
from tests.mcp_server.agent import session

pytestmark = needs_root


class TwoFactorHost(LabHost):
    def _settings(self):
        return [*super()._settings(), "AuthenticationMethods publickey,password"]

    def _create_home(self, account):
        super()._create_home(account)
        (self.home_of(account) / ".ssh").mkdir(exist_ok=True)
        shutil.copy(f"{self.key}.pub", self.home_of(account) / ".ssh" / "authorized_keys")


def assert_has_the_model(reader):
    assert accuracy_of(reader.clone / "results" / "output") > 0.93


def test_a_rented_box(lab, reader_of):
    box = lab.host("box", 1, own_system=True)
    guide = Guide("rented.md", {"-p 2222 root@203.0.113.7": f"-p {box.port} root@127.0.0.1"})
    me = reader_of(guide)

    assert "simulated" in me.follow(guide, "Enrol the box")
    assert "accuracy on 450" in me.follow(guide, "Train")
    assert box.run("python3 -c 'import sklearn'").returncode == 0
    assert "accuracy on 450" in me.follow(guide, "Leave a job running")
    me.let_the_timer_fire()
    assert len(me.json("backup list")) == 2

    box.stop()
    box.start(port=0)
    guide.addresses["-p 31022 root@203.0.113.7"] = f"-p {box.port} root@127.0.0.1"
    me.follow(guide, "After a restart", "Hand it back")
    box.destroy()
    assert "model.json" in me.follow(guide, "Use the results")
    assert_has_the_model(me)
    assert "evacuation" in {backup["scope"] for backup in me.json("backup list")}
    assert not guide.left


def test_a_university_server(lab, reader_of):
    gateway = lab.hosts["gateway"] = TwoFactorHost(
        lab.folder, "gateway", lab.key, 0, own_system=True, accounts={"me": "314159"}
    )
    gateway.start()
    lab1, lab2 = (lab.host(name, own_system=True, accounts={"me": None}) for name in ("lab1", "lab2"))
    lab2.run(f"mount --bind {lab1.home_of('me')} {lab2.home_of('me')}")
    lab1.gpus.occupy(0, 30720)
    hosts = (gateway, lab1, lab2)
    guide = Guide("university.md", {f"{host.name}.example.edu": f"127.0.0.1\n    Port {host.port}" for host in hosts})
    me = reader_of(guide)
    me.answers["password: "] = "314159"

    assert "UNCLAIMED" in me.follow(guide, "Log in once", "Enrol the servers")
    me.follow(guide, "Train")
    assert [server["online"] for server in me.json("status")["servers"]] == [False, False]
    shown = me.follow(guide, "Come back for the result")
    assert "accuracy on 450" in shown and "wiped on Sundays" in shown
    assert_has_the_model(me)
    assert me.asked.count("password: ") == 2
    assert me.json("job show digits-1")["gpus"] == [lab1.gpus.uuids[1]]
    assert [(server["claims"], server["free_gpus"]) for server in me.json("status")["servers"]] == [([], 1), ([], 2)]
    assert "sklearn" in lab2.run("find .gpupool -name sklearn", account="me").stdout
    assert not list((lab1.system.folder / "usr").rglob("sklearn"))
    assert not guide.left


def test_a_team(lab, reader_of):
    hub = lab.host("hub", 0, own_system=True, accounts={"team": None})
    gpu1 = lab.host("gpu1", own_system=True, accounts={"ada": None, "ben": None})
    guide = Guide("team.md", {f"{host.name}.example.org": f"127.0.0.1:{host.port}" for host in (hub, gpu1)})
    ada, ben = (reader_of(guide, account) for account in ("ada", "ben"))

    ada.follow(guide, "Join")
    ben.follow(guide, "Join")
    assert ",".join(gpu1.gpus.uuids) in ada.follow(guide, "Agree on limits", "Hold some cards")
    assert "debugging" in ben.follow(guide, "Queue behind a teammate")
    assert ben.json("job show digits-1")["state"] == "pending"
    assert "quota" in ben.type("! gpupool claim --task endless")
    ada.follow(guide, "Give the cards back")
    ben.let_the_timer_fire()
    assert ben.json("job show digits-1")["state"] in ("running", "succeeded")
    assert "Use num_workers=0." in ben.follow(guide, "Collect the result")
    assert_has_the_model(ben)
    assert ada.json("job show digits-1")["workspace"].startswith(str(gpu1.home_of("ben")))
    assert {line["agent"] for line in ada.json("audit list --action claim")} == {"ada", "ben"}
    assert not guide.left


def test_an_agent(lab, user, reader_of):
    """The SDK's client stands in for the agent, and makes the calls that the guide names."""
    box = lab.host("box", own_system=True)
    guide = Guide("agent.md", {"-p 2222 root@203.0.113.7": f"-p {box.port} root@127.0.0.1"})
    me = reader_of(guide)
    me.follow(guide, *guide.left[:-1])
    (skill,) = (me.home / "project").rglob("SKILL.md")
    assert "claim_server" in skill.read_text()

    entry = json.loads((me.home / "project" / ".mcp.json").read_text())["mcpServers"]["gpupool"]
    ssh, *arguments = me.machine.ssh_command("me")
    launch = {"command": ssh, "args": [*arguments, "cd project && " + shlex.join([entry["command"], *entry["args"]])]}
    with session(user, launch=launch) as agent:
        assert [server["name"] for server in agent.call("get_servers")["servers"]] == ["box"]
        acting = {"server_id": "box", "agent": "bot"}
        agent.call("claim_server", **acting, task="look", gpus=1, duration_minutes=10)
        job = agent.finish("submit_job", **acting, command='nvidia-smi -L > "$GPUPOOL_OUTPUT/cards"')
        agent.job_that_is("succeeded", job["id"])
        agent.finish("plan_server_backup", **acting, apply=True)
        agent.call("release_server", **acting, task_done=True)

    shown = me.follow(guide, *guide.left)
    assert job["id"] in shown and "claim.release" in shown
    assert box.gpus.uuids[0] in Path(me.json("backup list")[-1]["location"], "output", "cards").read_text()
    assert me.json("status")["servers"][0]["claims"] == []
