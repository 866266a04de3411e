"""Real work with real secrets, where it succeeds and where it fails. Each test ends with every place that has one."""

import base64
import fnmatch
import hashlib
import json
from urllib.parse import urlsplit

import pytest

from gpupool import Pool, PoolError
from tests.alerts.conftest import Webhook
from tests.backups.work import Drive
from tests.environments.wheels import build_wheel
from tests.lab import needs_root
from tests.mcp_server.agent import session
from tests.text.world import as_user
from tests.user import eventually
from tests.web.test_server import get

DATA = "users/ada/.local/share/gpupool"


def basic(secret):
    return "Basic " + base64.b64encode(f"me:{secret}".encode()).decode()


def login_at(url, secret):
    return url.replace("//", f"//me:{secret}@")


def only_in(hunt, **allowed):
    """Each plant is in the places that match its pattern, which are private, and the other plants are nowhere."""
    found = hunt.found()
    strays = {
        name: stray
        for name, places in found.items()
        if (
            stray := [
                each for each in places if each.endswith("(open)") or not fnmatch.fnmatch(each, allowed.get(name, ""))
            ]
        )
    }
    assert not strays, json.dumps(strays, indent=1)
    assert found.keys() == allowed.keys()


@pytest.fixture
def attempt(user, hunt):
    """Calls the Python API, where a secret in an argument is on no command line. Returns the result or the error."""

    def call(method, *arguments, **settings):
        with as_user(user):
            try:
                result = getattr(Pool(on_progress=lambda *step: hunt.heard(step)), method)(*arguments, **settings)
            except PoolError as error:
                result = error
        hunt.heard(repr(result))
        return result

    return call


@pytest.fixture
def index(web, tmp_path):
    """A package index that asks for a login, once the test sets `token`."""
    wheel = build_wheel(tmp_path, "inhouse", "1.0")
    web.files[f"/{wheel.name}"] = wheel.read_bytes()
    web.wheel = f"{web.url}/{wheel.name}"
    return web


def read_everything(attempt):
    for method in (
        "status",
        "servers",
        "audit",
        "proxies",
        "alerts",
        "targets",
        "backups",
        "datasets",
        "mirrors",
        "tick",
    ):
        assert not isinstance(attempt(method), PoolError), method
    attempt("jobs")
    attempt("export", "pool.yml")
    attempt("snapshot_memory", "memory.json.gz")


@needs_root
def test_a_run_through_a_password_login_with_variables_and_a_private_package(lab, user, hunt, attempt, index):
    password, token, typed, login = map(hunt.plant, ("password", "forwarded", "typed", "index"))
    host = lab.host("one", accounts={"renter": password}, keys_allowed=False, env={"PIP_NO_INDEX": "1"})
    index.token = basic(login)
    user.env |= {"PW": password, "WRONG": hunt.plant("wrong"), "SETTING": token}
    add = ["server", "add", "one", "--ssh", host.connect_string_for("renter"), "--lease-dir", host.lease_dir]
    assert "not accepted" in hunt.gpupool(*add, "--password-env", "WRONG", code=4)
    hunt.gpupool(*add, "--password-env", "PW")
    host.drop_connections()

    # The job fails, after it has shown that it has both values.
    job = ["sh", "-c", 'printf %s "$SETTING$TYPED" | sha256sum; sleep 0.3; exit 3']
    wanted = {
        "env": ["SETTING"],
        "variables": {"TYPED": typed},
        "packages": [f"inhouse @ {login_at(index.wheel, login)}"],
    }
    result = attempt("run", job, name="n", **wanted)
    assert (result.exit_code, result.installed) == (3, ["inhouse==1.0"])
    assert hashlib.sha256(f"{token}{typed}".encode()).hexdigest() in repr(attempt("logs", result.id))
    attempt("diagnose", result.id)
    read_everything(attempt)
    assert hunt.saw("ansible-playbook") and hunt.saw("experiment_name", "variables.json") and hunt.saw("install")
    only_in(hunt)


def test_a_job_that_waits_and_one_whose_set_up_fails(lab, user, hunt, attempt, index):
    host = lab.host("one", env={"PIP_NO_INDEX": "1"})
    hunt.plant("key", host.key.read_text().splitlines()[4])
    attempt("add_server", "one", host.connect_string, lease_dir=str(host.lease_dir))
    user.env |= {"SETTING": hunt.plant("forwarded"), "LOGIN": hunt.plant("expanded")}
    index.token = basic("another")
    job = attempt("submit", ["true"], env=["SETTING"], variables={"TYPED": hunt.plant("typed")}, hold=True)
    attempt("amend", job, hold=False)
    attempt("tick")
    assert attempt("wait", job).state == "succeeded"
    attempt("submit", ["true"], variables={"TYPED": hunt.plant("waiting")}, hold=True)
    for secret in (hunt.plant("index"), "${LOGIN}"):
        outcome = attempt("submit", ["true"], packages=[f"inhouse @ {login_at(index.wheel, secret)}"], installer="pip")
        assert isinstance(outcome, PoolError) or outcome.state == "failed"
    read_everything(attempt)
    only_in(hunt, key="client_key", waiting=f"{DATA}/spool/*/variables.json")


def test_downloads_proxies_alerts_and_tokens(lab, user, hunt, attempt, web):
    host = lab.host("one", gpus=0)
    attempt("add_server", "one", host.connect_string, lease_dir=str(host.lease_dir))
    hub, login, signature = map(hunt.plant, ("hub", "login", "signature"))
    user.env |= {"HF_ENDPOINT": web.url, "HF_TOKEN": hub, "GPUPOOL_FETCH_SPLIT": "1MB"}
    web.publish_on_hugging_face("org/model", {"weights": bytes(3 << 20)})
    web.files["/file"] = bytes(3 << 20)
    sources = {
        "hub": ("hf://org/model", f"Bearer {hub}"),
        "login": (login_at(f"{web.url}/file", login), basic(login)),
        "signed": (f"{web.url}/file?X-Amz-Signature={signature}", None),
    }
    for name, (source, accepted) in sources.items():
        web.token = "another"
        assert "401" in str(attempt("fetch", "one", source, dataset=name))
        web.token = accepted
        assert attempt("fetch", "one", source, dataset=name).changed
    for mistaken in (login_at(web.url, login), f"{web.url}/?token={signature}"):
        assert isinstance(attempt("add_mirror", "near", mistaken, kind="pypi"), PoolError)
        assert isinstance(attempt("add_dataset", "one", "hub", source=mistaken), PoolError)

    (host.home / "ray-token").touch(0o600)
    (host.home / "ray-token").write_text(ray := hunt.plant("ray"))
    assert "404" in str(attempt("attach_cluster", "lab", "one", address=web.url, token_file="~/ray-token"))
    assert web.saw(ray)
    assert isinstance(attempt("attach_cluster", "lab", "one", address=web.url, token_file=ray), PoolError)

    with Webhook() as hook:
        url = f"json://me:{hunt.plant('hook login')}@127.0.0.1:{hook.server_port}/{hunt.plant('hook path')}"
        attempt("add_alert", "down", when="host_down", notify=url)
        for hook.status in (200, 500):
            attempt("test_alert", "down")
        assert hook.tries == 2
        hook.shutdown()

    assert attempt("add_proxy", "p", web.url.replace("//", "//me@"), password=hunt.plant("proxy")).changed
    (user.home / "list.txt").write_text(login_at(web.url.replace("http", "socks5"), hunt.plant("listed")) + "#q")
    assert attempt("import_proxies", "list.txt").added == ["q"]
    (user.home / "list.txt").unlink()
    attempt("check_proxies", "one")
    read_everything(attempt)
    only_in(
        hunt,
        ray="hosts/one/home/ray-token",
        **dict.fromkeys(("hook login", "hook path", "proxy", "listed"), f"{DATA}/*"),
    )


def test_a_drive_is_lent_to_a_host(lab, user, hunt, attempt):
    host = lab.host("one", gpus=0)
    attempt("add_server", "one", host.connect_string, lease_dir=str(host.lease_dir), expires="6h")
    (output := host.home / "projects/w_20300101_000000/output").mkdir(parents=True)
    (output / "result").write_text("1")
    drive = Drive(lab.folder / "drive")
    try:
        drive.set_up_for(user.home)
        (user.home / ".config/rclone/rclone.conf").chmod(0o600)
        hunt.plant("obscured", drive.obscured)
        attempt("add_target", "cloud", rclone="my-drive:saved", lend_config=True)
        (saved,) = attempt("backup_server", "one", to="cloud").backups
        assert attempt("verify_backup", saved).intact
        assert attempt("protect", "one", to=["cloud"]).changed
        read_everything(attempt)
    finally:
        drive.stop()
    assert hunt.saw("--use-json-log")
    only_in(hunt, obscured="users/ada/.config/rclone/rclone.conf")


def test_ansible_at_its_most_talkative(lab, user, hunt, attempt, index):
    host = lab.host("one", env={"PIP_NO_INDEX": "1"})
    names = ("password", "proxy", "proxy_url", "hook", "forwarded", "typed", "download", "index", "misplaced")
    user.env |= {name.upper(): hunt.plant(name) for name in names}
    attempt("add_server", "one", host.connect_string, lease_dir=str(host.lease_dir))
    index.token = basic(user.env["DOWNLOAD"])

    def value(name):
        return f"{{{{ lookup('env', '{name.upper()}') }}}}"

    job = {"command": ["true"], "env": ["FORWARDED"], "variables": {"TYPED": value("typed")}}
    good = [
        ("server", {"name": "one", "ssh": host.connect_string, "password": value("password")}),
        ("fetch", {"name": "a", "source": login_at(index.wheel, value("download"))}),
        ("job", {"state": "submitted", "request_id": "j", **job}),
        ("proxy", {"name": "p", "url": index.url.replace("//", "//me@"), "password": value("proxy")}),
        (
            "alert",
            {
                "name": "a",
                "conditions": ["host_down"],
                "urls": [f"json://127.0.0.1:{index.server_port}/{value('hook')}"],
            },
        ),
    ]
    bad = [
        ("fetch", {"name": "b", "source": login_at(f"{index.url}/other", value("index"))}),
        ("python_env", {"packages": [f"inhouse @ {login_at(index.wheel, value('index'))}"], "installer": "pip"}),
        ("proxy", {"name": "q", "url": login_at(index.url, value("proxy_url")), "state": "wrong"}),
        ("server", {"name": "one", "password": value("password"), "misspelt": 1}),
        ("job", {"state": "submitted", **job, "variables": value("misplaced")}),
        ("job", {"state": "submitted", **job, "variables": [f"TYPED={value('misplaced')}"]}),
        ("job", {"state": "submitted", **job, "env": [f"TYPED={value('misplaced')}"]}),
        (
            "server",
            {
                "name": "one",
                "password_env": value("misplaced"),
                "ssh": host.connect_string_for(f"me:{value('misplaced')}"),
            },
        ),
    ]
    tasks = [{f"gpupool.core.{name}": arguments} for name, arguments in good]
    tasks += [{f"gpupool.core.{name}": arguments, "ignore_errors": True} for name, arguments in bad]
    _, said = user.play(tasks, "-vvvv", "--diff", env={"ANSIBLE_CALLBACKS_ENABLED": "gpupool.core.pitfalls"})
    assert f"ignored={len(bad)} " in hunt.heard(said)
    hunt.execute("ansible-inventory", "-i", user.inventory(probe=False), "--list", "-vvv")
    read_everything(attempt)
    only_in(hunt, proxy=f"{DATA}/*", hook=f"{DATA}/*")


def test_an_agent_and_the_dashboard(lab, user, hunt, attempt, web):
    host = lab.host("one")
    user.env["SETTING"] = hunt.plant("forwarded")
    web.files["/file"], web.token = b"1", basic(login := hunt.plant("login"))
    with session(user) as agent:
        agent.enrol(host, password=hunt.plant("password"))
        fetch = {"target_server_id": "one", "apply": True}
        agent.finish("plan_network_relay", resource_url=login_at(f"{web.url}/file", login), name="a", **fetch)
        wrong = login_at(f"{web.url}/other", hunt.plant("wrong"))
        assert "401" in agent.refusal("bad_input", "plan_network_relay", resource_url=wrong, name="b", **fetch)
        job = agent.finish("submit_job", agent="ada", command=["sh", "-c", 'test -n "$SETTING"'], env=["SETTING"])
        agent.job_that_is("succeeded", job["id"])
        agent.call("list_operations")
        hunt.heard(agent.heard)

    (user.home / "token").touch(0o600)
    (user.home / "token").write_text(token := hunt.plant("dashboard"))
    with as_user(user):
        port = urlsplit(hunt.heard(Pool().start_dashboard(port=0, token_file="token")).url).port
    try:
        eventually(
            lambda: json.loads(hunt.heard(get(port, "/api/pool", Authorization=f"Bearer {token}").text))["board"]
        )
        assert hunt.heard(get(port, f"/nothing?token={token}x").text)
    finally:
        attempt("stop_dashboard")
    assert hunt.saw("gpupool.mcp.worker")
    only_in(hunt, dashboard="users/ada/token")
