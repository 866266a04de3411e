"""Real Ray on two lab hosts. One cluster serves the whole module, since forming one takes a while."""

import http.client
import json
import signal
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from tests.environments.wheels import build_wheel, offline_variables
from tests.lab import Lab, scratch_folder
from tests.lab.processes import end, is_alive, send
from tests.user import User, eventually, snapshot

from .plays import play_the_job_modules
from .ray_lab import RAY_ENVIRONMENT, SMALL, claimed_hosts

PLAYBOOK = Path(__file__).parents[2] / "playbooks" / "ray.yml"
UP = ("ray", "up", "tune", "head", "worker")

ON_BOTH_HOSTS = """
import json, os, sys, ray, helper
ray.init()
task = ray.remote(num_cpus=0, num_gpus=1)(helper.describe)
seen = ray.get([task.options(resources={f"server:{name}": 0.01}).remote() for name in ("head", "worker")])
print(json.dumps({"tasks": seen, "arguments": sys.argv[1:], "secret": len(os.environ["SECRET"])}))
sys.exit(helper.EXIT_CODE)
"""
HELPER = """
import os
EXIT_CODE = {code}
def describe():
    host = os.path.basename(os.environ["SSH_LAB_HOST"])
    return [host, os.environ["CUDA_VISIBLE_DEVICES"], EXIT_CODE, os.environ.get("SECRET")]
"""
LEAVES_PROCESSES = """
import os, subprocess, time, ray
def pids():
    return [os.getpid(), int(subprocess.check_output("setsid sleep 900 >/dev/null & echo $!", shell=True))]
ray.init()
remote = ray.get(ray.remote(resources={"server:worker": 0.01})(pids).remote())
print("pids", *pids(), *remote)
time.sleep(900)
"""


def play(user, *flags, **variables):
    sizes = {f"ray_{name}": value for name, value in SMALL.items()}
    chosen = json.dumps({"ray_name": "tune", **sizes, **variables})
    return user.execute("ansible-playbook", "-i", user.inventory(probe=False), PLAYBOOK, "-e", chosen, *flags).stdout


def processes_under(temp):
    """Those of the Rays whose temporary folders start with this, and their descendants."""
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.NoSuchProcess):
            if str(temp) in " ".join(process.cmdline()):
                found |= {process, *process.children(recursive=True)}
    return found


def processes_named(text):
    return {each for each in psutil.process_iter(["cmdline"]) if text in " ".join(each.info["cmdline"] or [])}


def get(dashboard, path, token=None):
    connection = http.client.HTTPConnection(urlsplit(dashboard).netloc, timeout=120)
    connection.request("GET", path, headers={"Authorization": f"Bearer {token}"} if token else {})
    response = connection.getresponse()
    return response.status, response.read().decode()


def command_lines():
    return str([each.info["cmdline"] for each in psutil.process_iter(["cmdline"])])


def source(user, name, **files):
    folder = user.home / name
    folder.mkdir(exist_ok=True)
    for stem, text in files.items():
        (folder / f"{stem}.py").write_text(text)
    return folder


def running_and_waiting(user, cluster_name):
    """Two jobs that want the head's one GPU."""
    submit = ("job", "submit", cluster_name, "--gpus", "1", "--", "sleep", "900")
    running = user.json(*submit)["id"]
    eventually(lambda: user.json("job", "show", running)["state"] == "running", 300, pause=1)
    return running, user.json(*submit)["id"]


def stdout_of(user, job_id):
    return user.gpupool("job", "logs", job_id, "--stream", "stdout").stdout


@pytest.fixture(scope="module")
def pool():
    with scratch_folder() as folder, Lab(folder) as lab:
        user = User(lab.folder / "users" / "ada")
        claims = claimed_hosts(lab, user)
        checked = play(user, "--check", "--diff")
        after_check = user.json("ray", "list"), processes_under(lab.folder / "ray-")
        formed = play(user, "--diff", "-vvv")
        yield SimpleNamespace(
            lab=lab, user=user, claims=claims, checked=checked, after_check=after_check, formed=formed
        )
        user.json("ray", "down", "tune", "--force")


@pytest.fixture
def cluster(pool):
    """As the role formed it, or formed again after a test that took it down."""
    return pool.user.json(*UP, "--cpus", SMALL["cpus"], "--object-store", SMALL["object_store"])["cluster"]


def test_the_role_forms_a_private_cluster_on_the_claimed_gpus(pool, cluster):
    user, claims = pool.user, pool.claims
    assert "changed=1" in pool.checked
    assert claims["worker"]["gpus"][0] in pool.checked
    assert pool.after_check == ([], set())
    assert "changed=1" in pool.formed
    # On the worker alone, which must not matter: the claims are named, and the whole cluster is the same.
    tasks = [
        {"import_role": {"name": "gpupool.core.ray"}, "vars": {"ray_name": "tune", "ray_claims": list(claims)}},
        {"gpupool.core.ray_cluster_info": {"name": "tune"}, "register": "found"},
        {"set_fact": {"report": "{{ [ray_result.changed, found.clusters[0]] }}"}},
    ]
    (changed, shown), _ = user.play(tasks, hosts="worker")
    assert not changed
    assert "changed=0" in play(user)

    assert (shown["state"], shown["gpus"], shown["jobs"]) == ("up", 2, [])
    assert [(node["server"], node["is_head"], node["gpu_uuids"]) for node in shown["nodes"]] == [
        (name, name == "head", claim["gpus"]) for name, claim in claims.items()
    ]
    assert "still running" in user.refusal(3, "release", claims["worker"]["id"])

    token_files = [Path(node["folder"], "token") for node in cluster["nodes"]]
    (token,) = {file.read_text() for file in token_files}
    assert {file.stat().st_mode & 0o777 for file in token_files} == {0o600}
    assert [get(cluster["dashboard"], "/api/jobs/", sent)[0] for sent in (None, "wrong", token)] == [401, 403, 200]
    logs = [snapshot(Path(node["folder"], "logs")) for node in cluster["nodes"]]
    assert token not in str([pool.formed, snapshot(user.memory), logs, command_lines()])
    port = urlsplit(cluster["dashboard"]).port
    listening = [each.laddr for each in psutil.net_connections() if each.status == psutil.CONN_LISTEN]
    assert [each.ip for each in listening if each.port == port] == ["127.0.0.1"]


def test_what_does_not_fit_is_refused(pool, cluster):
    user = pool.user
    assert "already serves" in user.refusal(3, "ray", "up", "second", "worker")
    assert "take it down first" in user.refusal(3, "ray", "up", "tune", "worker", "head")
    assert "a server's name" in user.refusal(2, "ray", "up", "head", "head")
    assert "a Ray cluster's name" in user.refusal(2, "server", "add", "tune", "--local")
    assert "did you mean 'tune'" in user.refusal(2, "ray", "show", "tunes")
    assert "belongs to ada" in user.refusal(3, "ray", "down", "tune", "--agent", "bob")
    assert "claims of ada" in user.refusal(3, "job", "submit", "tune", "--agent", "bob", "--", "true")
    assert "cannot reserve 2" in user.refusal(2, "job", "submit", "tune", "--gpus", "2", "--", "true")
    assert "share" in user.refusal(2, "job", "submit", "tune", "--share", "1GB", "--", "true")
    assert "cannot choose" in user.refusal(2, "job", "submit", "tune", "--gpu-model", "h100", "--", "true")
    assert "hunter2" not in user.refusal(2, "ray", "attach", "old", "head", "--address", "http://a:hunter2@127.0.0.1:1")
    assert "--token-file" in user.refusal(2, "ray", "attach", "old", "head", "--address", cluster["dashboard"])


def test_a_ray_that_would_ignore_the_token_is_never_started(lab, user):
    build_wheel(lab.folder / "wheels", "ray", "2.51.1", extras=["default"])
    user.enrol(lab.host("old", env=offline_variables(lab.folder / "wheels") | {"RAY_TMPDIR": lab.folder}))
    user.json("claim", "old", "--task", "ray")
    assert "2.52" in user.refusal(1, "ray", "up", "open", "old")
    prefix = user.json("env", "ensure", "old", "--environment", "mine", "--package", "ray")["prefix"]
    assert "no token authentication" in user.refusal(2, "ray", "up", "open", "old", "--environment", prefix)
    assert user.json("ray", "list") == []


def test_a_job_runs_tasks_on_both_hosts_and_a_resubmit_runs_the_changed_source(pool, cluster):
    user, secret = pool.user, {"SECRET": "s3cret-of-ada"}
    src = source(user, "both", main=ON_BOTH_HOSTS, helper=HELPER.format(code=7))
    words = ["a b", "$HOME", "'\""]
    submit = ("job", "submit", "tune", "--request-id", "both", "--src", src, "--env", "SECRET")
    first, again = (user.json(*submit, "--", "python", "main.py", *words, env=secret) for _ in range(2))
    assert first["engine_id"] == again["engine_id"]
    failed = user.json("job", "wait", "both", code=7)
    assert (failed["state"], failed["exit_code"]) == ("failed", 7)

    source(user, "both", helper=HELPER.format(code=0))
    user.json("job", "resubmit", "both", "--request-id", "fixed", env=secret)
    assert user.json("job", "wait", "fixed")["state"] == "succeeded"
    for job_id, code in (("both", 7), ("fixed", 0)):
        tasks = [[name, claim["gpus"][0], code, None] for name, claim in pool.claims.items()]
        assert json.loads(stdout_of(user, job_id)) == {"tasks": tasks, "arguments": words, "secret": 13}
    listed = get(cluster["dashboard"], "/api/jobs/", Path(cluster["token_file"]).read_text())[1]
    assert [job["metadata"]["gpupool_job"] for job in json.loads(listed)].count("both") == 1
    assert secret["SECRET"] not in str([listed, snapshot(user.memory), snapshot(failed["workspace"])])


def test_the_job_modules_work(pool, cluster):
    play_the_job_modules(pool.user, "tune", "worker", pool.claims["head"]["gpus"])


def test_a_job_waits_for_its_gpu_and_cancel_leaves_nothing(pool, cluster):
    user = pool.user
    submit = ("job", "submit", "tune", "--gpus", "1", "--request-id")
    holder = user.json(
        *submit, "holder", "--src", source(user, "holder", main=LEAVES_PROCESSES), "--", "python", "main.py"
    )
    pids = eventually(lambda: stdout_of(user, "holder").partition("pids")[2].split(), 300, pause=1)
    processes = [psutil.Process(int(pid)) for pid in pids]
    assert processes[1].environ()["CUDA_VISIBLE_DEVICES"] == pool.claims["head"]["gpus"][0]
    for job_id in ("dropped", "next"):
        user.json(*submit, job_id, "--", "touch", user.home / job_id)
    waiting = user.json("job", "show", "dropped")
    assert waiting["state"] == "pending"
    assert "1 GPU" in waiting["reason"]

    assert user.json("job", "cancel", "dropped")["state"] == "cancelled"
    refusal = user.refusal(3, "ray", "down", "tune")
    assert [job_id in refusal for job_id in ("holder", "next", "dropped")] == [True, True, False]
    assert user.json("job", "cancel", "holder")["state"] == "cancelled"
    assert not [each for each in (*processes[:2], processes[3]) if is_alive(each)]
    eventually(lambda: not is_alive(processes[2]))
    token = Path(cluster["token_file"]).read_text()

    def in_ray(job):
        return json.loads(get(cluster["dashboard"], f"/api/jobs/{job['engine_id']}", token)[1])["status"]

    eventually(lambda: in_ray(holder) == "STOPPED")
    assert user.json("job", "wait", "next")["state"] == "succeeded"
    eventually(lambda: in_ray(waiting) not in ("PENDING", "RUNNING"))
    assert [(user.home / job_id).exists() for job_id in ("dropped", "next")] == [False, True]


def test_a_node_that_cannot_start_is_undone_and_the_rest_stays(pool, cluster):
    user, lab = pool.user, pool.lab
    # Its sockets' paths come out too long.
    temp = lab.folder / ("t" * 80)
    temp.mkdir()
    user.enrol(lab.host("third", python=RAY_ENVIRONMENT / "bin/python", env={"RAY_TMPDIR": temp}))
    claim = user.json("claim", "third", "--task", "ray")
    assert "not an IPv4 address of this server" in user.refusal(2, *UP, "third", "--node-address", "third=127.0.0.1")
    refusal = user.refusal(1, *UP, "third")
    assert "AF_UNIX path length" in refusal
    assert "taken down again" in refusal
    shown = user.json("ray", "show", "tune")
    assert (shown["state"], [node["server"] for node in shown["nodes"]]) == ("up", ["head", "worker"])
    assert user.json("release", claim["id"])["changed"]


def test_a_repeat_restarts_only_the_node_that_died(pool, cluster):
    user = pool.user
    name = f"--node-name={pool.claims['worker']['id']}"
    (starter,) = [
        each for each in psutil.process_iter(["cmdline"]) if {"--block", name} <= set(each.info["cmdline"] or [])
    ]
    (raylet,) = [each for each in starter.children() if each.name() == "raylet"]
    raylet.terminate()
    eventually(lambda: user.json("ray", "show", "tune")["state"] == "degraded", 300, pause=1)
    again = user.json(*UP)
    assert again["started"] == ["worker"]
    assert again["cluster"]["nodes"][0] == cluster["nodes"][0]
    assert not is_alive(starter)
    assert user.json("ray", "show", "tune")["gpus"] == 2


def test_down_stops_only_what_up_started(pool, cluster):
    user, lab = pool.user, pool.lab
    head, temp = lab.hosts["head"], lab.folder / "own"
    head.run(
        f"export RAY_AUTH_MODE=token PATH={RAY_ENVIRONMENT}/bin:$PATH; ray get-auth-token --generate >/dev/null && "
        f"ray start --head --disable-usage-stats --num-cpus 1 --num-gpus 1 --object-store-memory 100000000 "
        f"--temp-dir {temp} >/dev/null 2>&1",
        timeout=600,
    )
    attach = ("ray", "attach", "old", "head", "--environment", RAY_ENVIRONMENT)
    assert user.json(*attach)["changed"]
    assert "changed=0" in play(user, "--limit", "head", ray_name="old", ray_state="attached")
    assert "head has 1" in user.refusal(2, "job", "submit", "old", "--gpus", "2", "--", "true")
    # With two Rays on the machine, each job has to find its own.
    where = ("--", "python", "-c", "import ray; print(ray.init().address_info['session_dir'])")
    assert user.gpupool("job", "submit", "tune", "--follow", *where).stdout.startswith(f"{lab.folder}/ray-")

    jobs = running_and_waiting(user, "tune")
    ours = processes_under(lab.folder / "ray-")
    assert "changed=1" in play(user, "--check", ray_state="absent", ray_force=True)
    assert user.json("ray", "show", "tune")["state"] == "up"
    (dashboard,) = ours & processes_named("dashboard/dashboard.py")
    dashboard.terminate()
    eventually(lambda: user.json("ray", "show", "tune")["state"] == "down", pause=1)
    assert jobs[0] in user.refusal(3, "ray", "down", "tune")
    assert jobs[0] in user.refusal(3, *UP)
    assert user.json("ray", "down", "tune", "--force")["changed"]
    assert ours
    assert not [each for each in ours if is_alive(each)]
    assert not Path(cluster["token_file"]).exists()
    assert list(lab.folder.glob("ray-*/session_latest/logs/raylet.out"))
    assert [user.json("job", "show", job_id)["state"] for job_id in jobs] == ["cancelled", "cancelled"]
    held = {claim["id"] for name in pool.claims for claim in user.server(name)["claims"]}
    assert held >= {claim["id"] for claim in pool.claims.values()}

    assert user.gpupool("job", "submit", "old", "--follow", *where).stdout.startswith(str(temp))
    jobs = running_and_waiting(user, "old")
    assert [user.json("ray", "down", "old")["changed"] for _ in range(2)] == [True, False]
    assert user.json("ray", "list") == []
    assert get("http://127.0.0.1:8265", "/api/jobs/", (head.home / ".ray/auth_token").read_text().strip())[0] == 200

    # As when its machine goes away. They are paused first, so that none can report the end of another.
    doomed = processes_under(temp)
    send(doomed, signal.SIGSTOP)
    end(doomed)
    assert [user.json("job", "show", job_id)["state"] for job_id in jobs] == ["lost", "lost"]
