"""The labs that need root, for namespaces in which nothing can touch this machine."""

from gpupool import Pool
from tests.audit.hosts import host_with_empty_logs, log_in
from tests.backups.work import settle
from tests.disks.pool import enrol
from tests.engines.conftest import in_own_namespaces
from tests.engines.ray_lab import RAY_PYTHON, SMALL, claimed_hosts
from tests.limits.hosts import own_host, takes
from tests.limits.test_user_limits import WITH_PAM
from tests.lockdown.machine import DEVICES, lent_machine
from tests.power.machines import machine, with_power_limits, workspace, write_files


def audit(lab, user):
    """alice has logged in since the first look."""
    host = host_with_empty_logs(lab, user)
    Pool(user.memory, user.agent).collect_audit()
    log_in(host)


def disk(lab, user):
    enrol(lab, user.context(), "near", own_mounts=True)
    enrol(lab, user.context(), "far")


def fan_policy(lab, user):
    chip = machine(lab, user, "one").folder / "class/hwmon/hwmon2"
    return {"chip": write_files(chip, name="nct6798", pwm1=90, pwm1_enable=5)}


def limits(lab, user):
    own_host(lab, user, boot=WITH_PAM)
    return {"takes_200_mib": takes(200)}


def lockdown(lab, user):
    lent_machine(lab, user)
    return {"devices": DEVICES}


def power(lab, user):
    settle(workspace(machine(lab, user, "box")))


def power_cap(lab, user):
    return {"caps": with_power_limits(machine(lab, user, "one"))}


def ray(lab, user):
    if not in_own_namespaces():
        raise RuntimeError("Ray listens on every address; run this scenario with scripts/run-molecule")
    return {"claims": claimed_hosts(lab, user), "python": RAY_PYTHON, **SMALL}
