"""Hosts with a system of their own, whose `shutdown` ends only themselves, and stand-ins for their sensors."""

import json
import os
import shlex
import threading
from contextlib import contextmanager
from pathlib import Path

from gpupool import Pool
from gpupool.demo.simulated_gpus import SimulatedCard

# It acts only where PID 1 is this host's own init.
_SHUTDOWN = """#!/bin/sh
grep -qF {init} /proc/1/cmdline || exit 99
[ ! -e {folder}/inhibited ] || {{ echo 'Operation inhibited by "backup"' >&2; exit 1; }}
echo "$*" >>{folder}/orders
[ ! -e {folder}/slow ] || exit 0
kill $(pgrep -P 1 -x sshd)
"""
_BOOT = """
for program in /usr/sbin/shutdown /usr/sbin/reboot /usr/sbin/poweroff /usr/bin/systemctl; do
    cp --remove-destination {folder}/bin/shutdown $program
done
[ -e {folder}/container ] || mkdir -p /run/systemd/system
mount --bind {folder}/class /sys/class
mount --bind {folder}/firmware /sys/firmware
"""
_NVIDIA_SMI = """#!/usr/bin/python3
import json, os, sys
words, state = sys.argv[1:], {state!r}
caps = json.load(open(state))
if "-pl" in words:
    if os.geteuid():
        sys.exit(4)
    if os.path.exists(state + ".locked"):
        print("Changing power management limit is not supported in current scope")
        sys.exit(0)
    caps[words[words.index("-i") + 1]] = float(words[words.index("-pl") + 1])
    json.dump(caps, open(state, "w"))
elif words and "power.default_limit" in words[0]:
    for index, (uuid, cap) in enumerate(caps.items()):
        card = {{
            "index": index, "uuid": uuid, "name": "NVIDIA GeForce RTX 3090", "power.draw": "27.23",
            "power.limit": "%.2f" % cap, "power.default_limit": "350.00", "power.min_limit": "100.00",
            "power.max_limit": "375.00", "fan.speed": 30 if index else "[N/A]", "persistence_mode": "Enabled",
        }}
        print(", ".join(str(card[field]) for field in words[0].partition("=")[2].split(",")))
else:
    os.execv({simulated!r}, [{simulated!r}, *words])
"""


def machine(lab, user, name, *flags, container=False, **options):
    host = lab.host(name, own_system=True, **options)
    host.stop()
    places = {"folder": shlex.quote(str(host.folder)), "init": shlex.quote(str(host.system.folder / "init"))}
    program(host, "shutdown", _SHUTDOWN.format(**places))
    for other in ("reboot", "systemctl"):
        (host.bin / other).symlink_to("shutdown")
    for folder in ("class/hwmon", "firmware/acpi"):
        (host.folder / folder).mkdir(parents=True)
    if container:
        (host.folder / "container").touch()
    host.system.boot_script.write_text(_BOOT.format(**places))
    host.start()
    assert host.run("readlink /proc/self/ns/pid").stdout.strip() != os.readlink("/proc/self/ns/pid")
    if user:
        user.enrol(host, *flags)
    return host


def pool_of(user):
    return Pool(user.memory, user.agent)


def program(host, name, text):
    (host.bin / name).write_text(text)
    (host.bin / name).chmod(0o755)


def orders(host):
    path = host.folder / "orders"
    return path.read_text().splitlines() if path.exists() else []


@contextmanager
def firmware(*hosts, before_boot=lambda host: None):
    """Starts a host again when it has ended for a reboot."""
    over = threading.Event()

    def watch():
        while not over.wait(0.1):
            for host in hosts:
                if not host.is_running() and orders(host)[-1:] == ["-r now"]:
                    host.stop()
                    before_boot(host)
                    host.start()

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def set_cards(host, count):
    host.gpus.cards = [SimulatedCard() for _ in range(count)]
    host.gpus.save()


def with_power_limits(host):
    """Wraps the simulated nvidia-smi. Returns the file of the cards' caps."""
    state = host.folder / "caps.json"
    state.write_text(json.dumps(dict.fromkeys(host.gpus.uuids, 350)))
    simulated = host.gpus.executable.rename(host.bin / "nvidia-smi.simulated")
    program(host, "nvidia-smi", _NVIDIA_SMI.format(state=str(state), simulated=str(simulated)))
    return state


def write_files(folder, **files):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, value in files.items():
        Path(folder, name).write_text(f"{value}\n")
    return Path(folder)


def workspace(host):
    return write_files(host.home / "projects/fit_20300101_000000/output", result="42")
