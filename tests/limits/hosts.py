"""Hosts with a system of their own. Their cgroups are the kernel's; their cards' device files are stand-ins."""

import shlex

import gpupool

MIB = 1 << 20


def takes(mib, then="pass"):
    return ["python3", "-c", f"import time; held = b'x' * ({mib} << 20); {then}"]


def own_host(lab, user, login=None, boot="", **options):
    host = lab.host("box", own_system=True, accounts=dict.fromkeys(("bob", "eve")), **options)
    if boot:
        host.system.boot_script.write_text(boot.format(config=host.folder / "sshd_config"))
        host.stop()
        host.start()
    ssh = host.connect_string_for(login or host.user)
    user.gpupool("server", "add", "box", "--ssh", ssh, "--lease-dir", host.lease_dir)
    return host, gpupool.Pool(user.memory, user.agent)


def stand_in_cards(host):
    """The first card is /dev/nvidia1, and the second /dev/nvidia0. Both can be read."""
    host.run("mknod -m 666 /dev/nvidia0 c 1 5; mknod -m 666 /dev/nvidia1 c 1 7")
    cards = "".join(
        f'<gpu id="{index}"><uuid>{uuid}</uuid><minor_number>{1 - index}</minor_number></gpu>'
        for index, uuid in enumerate(host.gpus.uuids)
    )
    program = host.bin / "nvidia-smi"
    simulated = program.rename(host.bin / "simulated-smi")
    program.write_text(f"#!/bin/sh\n[ \"$*\" != '-q -x' ] || exec echo '{cards}'\nexec {simulated} \"$@\"\n")
    program.chmod(0o755)


OPENS = "for n in 0 1; do head -c1 /dev/nvidia$n >/dev/null 2>&1 && echo $n; done; true"


def leave_running(host, account, mib=1):
    """Returns its PID once it holds the memory."""
    command = shlex.join(takes(mib, "import os; print(os.getpid(), flush=True); time.sleep(600)"))
    return host.run(f"({command} </dev/null 2>/dev/null &) | head -1", account=account).stdout.strip()


def rows(result, **equal):
    found = result.limits
    return {each.resource: each for each in found if all(getattr(each, key) == value for key, value in equal.items())}


def limit_actions(user):
    return [line["action"] for line in user.json("audit", "list") if line["action"].startswith("limit.")]
