"""Every example runs for real, on sshd hosts. GPUs, PyTorch, cron, sensors and the power switch are stand-ins."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.alerts.conftest import Webhook
from tests.backups.work import Drive
from tests.environments.indexes import tinyproxy
from tests.environments.wheels import build_torch, build_wheel, offline_variables
from tests.fetch.web import Web
from tests.lab import needs_root
from tests.lab.sshd import generate_key
from tests.limits.hosts import stand_in_cards
from tests.lockdown.machine import WRITE_CONSENT
from tests.power.machines import firmware, machine, orders, program, with_power_limits, write_files
from tests.timers.test_schedule import CRONTAB, NO_SYSTEMD, PROGRAM

from . import scenes
from .running import run_examples

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def pool(lab, user):
    """lab1 is rented for a month, and lab2 stays. They see only the lab's own packages and model hub."""
    build_wheel(lab.folder / "wheels", "scikit-learn", "1.5")
    build_torch(lab.folder / "wheels", "2.3.1", "12.1")
    hub = Web()
    hub.publish_on_hugging_face(MODEL, {"config.json": b"{}", "model.safetensors": b"weights", "model.onnx": b"other"})
    user.env |= {"HF_ENDPOINT": hub.url, "HF_TOKEN": "hf_example"}
    variables = offline_variables(lab.folder / "wheels") | {"HF_ENDPOINT": hub.url}
    lab1, lab2 = (lab.host(name, gpus=8, env=variables) for name in ("lab1", "lab2"))
    user.enrol(lab1, "--expires", "30d")
    user.enrol(lab2)
    for name in ("imagenet", "mnist"):
        write_files(lab1.home / "data" / name, labels=name)
    yield lab1, lab2
    hub.close()


def test_knowledge(lab, user):
    lab1 = lab.host("lab1")
    user.enrol(lab1)
    user.json("dataset", "add", "lab1", "imagenet", write_files(lab1.home / "imagenet", labels="cat"))
    shutil.copytree(user.home / "bert", lab1.home / "bert")
    for folder in (".ssh", "wiki", "backups"):
        (user.home / folder).mkdir(exist_ok=True)
    shutil.copy(lab.key, user.home / ".ssh/id_ed25519")
    places = {"ssh://team@lab1/~/gpupool": lab1.url(lab1.home / "gpupool")}

    output = run_examples(user, scenes.KNOWLEDGE, places)
    plays = {play.partition("]")[0]: play for play in output.split("PLAY [")}
    assert all("num_workers=0" in plays[name] for name in ("module/search_info", "filter/search", "callback/pitfalls"))
    assert "imagenet" in plays["lookup/search"]
    assert "NCCL hangs" in (user.home / "wiki/pitfalls.md").read_text()


def test_settings(lab, user, pool):
    for host in pool:
        program(host, "crontab", CRONTAB)
        program(host, "systemctl", NO_SYSTEMD)
        (host.bin / "gpupool").symlink_to(PROGRAM)
    generate_key(user.home / "guest")
    (user.home / "mnt/lab").mkdir(parents=True)
    with Webhook() as chat, tinyproxy(lab.folder) as proxy:
        address = proxy.rpartition("@")[2]
        clash = {"proxies": [{"name": "home", "type": "http", "server": "127.0.0.1", "port": address.split(":")[1]}]}
        write_files(user.home / ".config/clash", **{"config.yaml": json.dumps(clash)})
        write_files(user.home / ".config", **{"pager.url": chat.url})
        write_files(user.home / "group_vars", all=json.dumps({"vault_chat_url": chat.url}))
        user.env["OFFICE_PROXY_PASSWORD"] = "proxy-secret"
        run_examples(user, scenes.SETTINGS, {"proxy.example.org:3128": address, "port: 8642": "port: 0"})
        chat.shutdown()
    assert [(host.home / "crontab").read_text().split()[0] for host in pool] == ["*/5", "*/10"]


def test_work(lab, user, pool):
    lab1, lab2 = pool
    drive = Drive(lab.folder / "drive")
    drive.set_up_for(user.home, lab1.home)
    try:
        run_examples(user, scenes.WORK, {"gdrive:": "my-drive:", "/var/lib/prometheus/node-exporter": lab1.home})
    finally:
        drive.stop()
    assert list(lab2.home.glob("projects/*/output/model.pt"))
    assert "gpupool_" in (lab1.home / "gpupool.prom").read_text()


def test_roles(user, pool):
    run_examples(user, scenes.ROLES, {})
    assert list(pool[1].home.glob("restored/**/model.pt"))
    assert "<svg" in (user.home / "gpu-hours.html").read_text()


def test_benchmarks(lab, user):
    site = lab.folder / "site"
    lab1 = lab.host("lab1", gpus=1, env={"PYTHONPATH": site})
    write_files(site, **{"cards.json": json.dumps({lab1.gpus.uuids[0]: [260, 1750]})})
    shutil.copy(Path(__file__).parents[1] / "benchmark/stand_in_torch.py", site / "torch.py")
    user.enrol(lab1)
    run_examples(user, scenes.BENCHMARKS, {})


@needs_root
@pytest.mark.skipif(not os.path.exists("/dev/fuse"), reason="sshfs needs /dev/fuse")
def test_disks(lab, user):
    lab1, lab2 = lab.host("lab1", own_mounts=True), lab.host("lab2")
    for host in (lab1, lab2):
        user.enrol(host)
    run_examples(user, scenes.DISKS, {"500GB": "5MB", "2TB": "20MB"})
    lab1.run("echo kept >scratch/file")
    assert (lab2.home / "lent/lab1/scratch/file").read_text() == "kept\n"


@needs_root
def test_administration(lab, user):
    lab1 = lab.host("lab1", own_system=True, accounts={"guest": None})
    stand_in_cards(lab1)
    lab1.run(WRITE_CONSENT)
    user.enrol(lab1)
    user.env["RENTAL_PASSWORD"] = "correct horse"
    rental = lab.host("rental", own_system=True, accounts={"renter": user.env["RENTAL_PASSWORD"]})
    run_examples(user, scenes.ADMINISTRATION, {"ssh -p 2222 root@203.0.113.7": rental.connect_string_for("renter")})
    assert "ssh-" in (rental.home_of("renter") / ".ssh/authorized_keys").read_text()


@needs_root
def test_power(lab, user):
    lab1 = machine(lab, user, "lab1")
    with_power_limits(lab1)
    write_files(lab1.folder / "class/hwmon/hwmon2", name="nct6798", pwm1=90, pwm1_enable=5)
    with firmware(lab1):
        run_examples(user, scenes.POWER, {})
    assert len(orders(lab1)) == 3 and not lab1.is_running()
