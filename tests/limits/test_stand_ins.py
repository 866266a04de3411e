"""No systemd runs here, and cgroup v2 has no controllers. These check what is asked of them, and what is believed."""

import shutil

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import limit_cgroups
from tests.lab import needs_root
from tests.lab.accounts import uid_of
from tests.limits.hosts import MIB, leave_running, own_host, rows, stand_in_cards, takes

# Like the real one it makes a scope, moves itself in and becomes the command. It knows the options of systemd 252.
SYSTEMD_RUN = """#!/bin/sh
unit=trial.scope
while [ "$1" != -- ]; do
    case $1 in
        --unit=*) unit=${1#*=};;
        --property=MemoryMax=*) most=${1##*=};;
        --scope|--quiet|--collect|--property=*) ;;
        *) echo "unrecognized option $1" >&2; exit 1;;
    esac; shift
done; shift
cd /sys/fs/cgroup/memory && mkdir -p $unit && echo $most >$unit/memory.limit_in_bytes && echo $$ >$unit/cgroup.procs
cd "$OLDPWD" && exec "$@"
"""


@pytest.fixture
def under_systemd(lab, user):
    host, pool = own_host(lab, user)
    host.run("mkdir -p /run/systemd/system")
    for name, script in {"systemctl": '#!/bin/sh\necho "$*" >>/run/asked\n', "systemd-run": SYSTEMD_RUN}.items():
        (host.bin / name).write_text(script)
        (host.bin / name).chmod(0o755)
    return host, pool


@needs_root
@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_reads_the_drop_ins_as_meant_and_only_the_kernel_is_believed(under_systemd):
    host, pool = under_systemd
    stand_in_cards(host)
    pid = leave_running(host, "bob")
    assert not rows(pool.set_limit("box", each_user=True, ram="1GiB", cores=2.5), user="bob")["ram_mib"].enforced
    pool.set_limit("box", user="eve", ram="2GiB", only_gpus=[0])
    assert host.run("cat /run/asked").stdout == "daemon-reload\n" * 2

    def as_systemd_sees(uid):
        verify = f"systemd-analyze verify --man=no user-{uid}.slice 2>&1"
        assert "gpupool" not in host.run(verify).stdout
        return {
            line.partition(" (")[0].strip()
            for line in host.run(f"SYSTEMD_LOG_LEVEL=debug {verify}").stdout.splitlines()
        }

    assert {f"MemoryMax: {1024 * MIB}", "MemorySwapMax: 0", "CPUQuotaPerSecSec: 2.500000s"} <= as_systemd_sees(
        uid_of("bob")
    )
    eve = as_systemd_sees(uid_of("eve"))
    assert {f"MemoryMax: {2048 * MIB}", "DevicePolicy: closed", "DeviceAllow: /dev/nvidia1 rwm"} <= eve
    assert "DeviceAllow: /dev/nvidia0 rwm" not in eve
    for system_account in (0, 1):
        assert f"MemoryMax: {1024 * MIB}" not in as_systemd_sees(system_account)

    folder = f"/sys/fs/cgroup/memory/user.slice/user-{uid_of('bob')}.slice"
    host.run(f"mkdir -p {folder}; echo {pid} >{folder}/cgroup.procs")
    assert "no such limit" in rows(pool.limits(), user="bob")["ram_mib"].why
    host.run(f"echo 1G >{folder}/memory.limit_in_bytes")
    assert rows(pool.limits(), user="bob")["ram_mib"].by == "systemd"

    pool.remove_limit("box", each_user=True)
    pool.remove_limit("box", user="eve")
    assert host.run("find /etc -name '*gpupool*' -o -name 'user-*.slice.d'").stdout == ""


@needs_root
def test_a_job_in_a_scope_gets_only_what_the_kernel_shows(under_systemd):
    host, pool = under_systemd
    job = pool.submit(takes(1, "time.sleep(600)"), max_ram="100MiB", max_cores=1)
    assert [(each.by, each.why) for each in job.limits] == [("systemd", ""), (None, "systemd gave it no cpu cgroup")]
    pool.cancel(job)

    (host.bin / "systemd-run").write_text("#!/bin/sh\necho Failed to connect to bus >&2; exit 1\n")
    job = pool.wait(pool.submit(["true"], max_ram="100MiB"), backup=False)
    assert (job.state, job.limits[0].mode) == ("succeeded", "advisory")
    assert "Failed to connect to bus" in job.limits[0].why


def test_version_2_in_plain_files(tmp_path):
    inner = tmp_path / "user"
    inner.mkdir()
    files = {"cgroup.procs": "", "cgroup.controllers": "cpu memory pids", "cgroup.subtree_control": "cpu"}
    files |= {"user/memory.max": "max", "user/memory.swap.max": "max", "user/cpu.max": "max 100000"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "mountinfo").write_text(f"30 24 0:26 / {tmp_path} rw,nosuid - cgroup2 cgroup2 rw,nsdelegate\n")
    trees = limit_cgroups.trees(str(tmp_path / "mountinfo"))

    for resource, amount in {"ram": 100 * MIB, "cores": 0.29}.items():
        tree = trees[resource]
        assert limit_cgroups.read_back(tree, str(inner), amount, "v2")["by"] is None
        limit_cgroups.make(tree, str(inner))
        limit_cgroups.set_amount(tree, str(inner), amount)
        assert limit_cgroups.read_back(tree, str(inner), amount, "v2") == {"by": "v2", "why": ""}
        assert limit_cgroups.read_back(tree, str(inner), amount / 2, "v2")["by"] is None
        if resource == "ram":
            assert (tmp_path / "cgroup.subtree_control").read_text() == "+memory"
    written = [(inner / name).read_text() for name in ("memory.max", "memory.swap.max", "cpu.max")]
    assert written == [str(100 * MIB), "0", "29000 100000"]
