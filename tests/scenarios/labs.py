"""What each scenario starts from. A function returns what its playbooks find in the variable `lab`."""

import hashlib
import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.claims.holding import release as release_claim
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ensure_server
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.spec import ServerSpec
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.tick import tick as run_tick
from gpupool import Pool
from tests.alerts.conftest import Webhook, enrolled, heat
from tests.backups.work import settle, workspace_on
from tests.benchmark.hosts import SOUND, host_with_cards, site_with_torch
from tests.environments.wheels import build_wheel
from tests.fetch.web import Web
from tests.lab.sshd import generate_key
from tests.power.machines import write_files
from tests.proxies.conftest import Network
from tests.proxies.network import DIRECT
from tests.timers.test_schedule import CRONTAB, NO_SYSTEMD, PROGRAM, provide
from tests.timers.test_tick import make_overdue, start_work
from tests.user import eventually

_WEIGHTS = b"weights\n" * 1000


def _hosts(lab, user, *names):
    return [enrolled(lab, user, name) for name in names]


def access(lab, user):
    host = enrolled(lab, user, "one")
    generate_key(guest := lab.folder / "guest")
    return {"guest_key": f"{guest}.pub", "guest_ssh": [guest if w == str(host.key) else w for w in host.ssh_command()]}


def alert(lab, user):
    heat(enrolled(lab, user, "hot"), 91)
    hook = Webhook()
    hook.received = _Journal(lab.folder / "received.jsonl")
    return {"webhook": hook.url, "received": hook.received.path}


class _Journal:
    """In place of a list, for a playbook to read."""

    def __init__(self, path):
        self.path = path

    def append(self, entry):
        with self.path.open("a") as file:
            print(json.dumps(entry), file=file)


def backup(lab, user):
    _hosts(lab, user, "one", "vault")
    return {"workspace": workspace_on(user, megabytes=1, odd=False)}


def benchmark(lab, user):
    host_with_cards(lab, user, site_with_torch(lab))
    return {"tflops": SOUND[0]}


def cancel(lab, user):
    pid = enrolled(lab, user, "one").home / "pid"
    submitted = user.json("job", "submit", "one", "--", "sh", "-c", f"echo $$ | tee {pid}; exec sleep 3600")
    return {"job": submitted["id"], "pid": int(eventually(lambda: pid.exists() and pid.read_text()))}


def dashboard(lab, user):
    _hosts(lab, user, "one")


def dataset(lab, user):
    return {"corpus": write_files(enrolled(lab, user, "one").home / "corpus", train="1234", test="56")}


def experiment(lab, user):
    _hosts(lab, user, "lab1", "lab2", "lab3")


def extend(lab, user):
    _hosts(lab, user, "one")
    return {"claim": start_work(user.context(), "one", "train").id}


def fetch(lab, user):
    return _download(lab, user, Web({"/weights.bin": _WEIGHTS}))


def mirror(lab, user):
    """Only the mirror has the file."""
    return _download(lab, user, Web()) | {"mirror": Web({"/weights.bin": _WEIGHTS}).url}


def _download(lab, user, origin):
    user.enrol(lab.host("one", env={"GPUPOOL_PROXY_FILES": ""}))
    return {"origin": origin.url, "sha256": hashlib.sha256(_WEIGHTS).hexdigest()}


def job(lab, user):
    """A project whose one requirement is a wheel beside it."""
    _hosts(lab, user, "lab1", "lab2")
    project = shutil.copytree(Path(__file__).parents[2] / "molecule/job/files/project", lab.folder / "project")
    build_wheel(project / "wheels", "greeter", "1.2")
    return {"project": project}


def pitfall(lab, user):
    _hosts(lab, user, "one")


def plan(lab, user):
    _hosts(lab, user, "busy", "free")[0].gpus.occupy(0, 30_000)


def protection(lab, user):
    enrolled(lab, user, "rented", expires="6h")
    enrolled(lab, user, "vault")


def proxy(lab, user):
    """A host behind a firewall that lets only the proxy through."""
    network = Network(lab.folder, user)
    network.enrol(lab.host("walled")).refused.add(DIRECT)
    return {"proxy": network.proxy("socks5").url}


def release(lab, user):
    _hosts(lab, user, "one")
    for task in ("finished", "going on"):
        Pool(user.memory, user.agent).claim("one", task=task)


def report(lab, user):
    """One of two GPUs was claimed and busy for half an hour, three days ago by a simulated clock."""
    now = datetime.now(UTC).replace(hour=12) - timedelta(days=3)
    context = user.context(clock=lambda: now)
    host = lab.host("one")
    spec = ServerSpec(name="one", ssh=host.connect_string, lease_dir=str(host.lease_dir), hourly_price=4)
    ensure_server(context, spec)
    held = start_work(context, "one", "train")
    host.gpus.occupy(index := host.gpus.uuids.index(held.gpus[0]), 30_000)
    for pause in (0, 15, 15):
        now += timedelta(minutes=pause)
        run_tick(context)
    host.gpus.vacate(index)
    release_claim(context, held.id)


def status(lab, user):
    busy, down = _hosts(lab, user, "busy", "down")
    busy.gpus.occupy(0, 30_000)
    down.stop()


def submit(lab, user):
    _hosts(lab, user, "lab1", "lab2")


def tick(lab, user):
    """A claim whose time is up, and whose output has not been saved."""
    _hosts(lab, user, "one")
    held = start_work(user.context(), "one", "overdue")
    settle(write_files(Path(held.workspace, "output"), result="42"))
    make_overdue(user.context(), held)


def timer(lab, user):
    """The machine's own crontab and systemctl are not on the host's PATH. The stand-in writes to its home."""
    host = lab.host("one", hide=["crontab", "systemctl"])
    provide(host.bin, crontab=CRONTAB, systemctl=NO_SYSTEMD)
    write_files(host.home, crontab="0 3 * * * date")
    user.enrol(host)
    return {"program": PROGRAM}
