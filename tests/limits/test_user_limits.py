import json
import shlex

import pytest

import gpupool
from tests.lab import needs_root
from tests.lab.accounts import uid_of
from tests.limits.hosts import MIB, OPENS, leave_running, limit_actions, own_host, rows, stand_in_cards, takes

pytestmark = needs_root

WITH_PAM = """
sed -i '1i UsePAM yes' {config}
grep -q permit /etc/pam.d/sshd || printf '%s required pam_permit.so\\n' auth account session >/etc/pam.d/sshd
"""
TRACES = "cat /etc/pam.d/* | cksum; find /etc /sys/fs/cgroup -name '*gpupool*'"


def survives(host, account, mib):
    return host.run(shlex.join(takes(mib)), account=account, check=False).returncode == 0


def test_each_user_is_held_from_login_and_across_a_reboot_until_it_is_removed(lab, user):
    host, pool = own_host(lab, user, boot=WITH_PAM)
    before = host.run(TRACES).stdout
    words = ("limit", "set", "box", "--each-user", "--ram", "100MiB", "--cores", "1.5")
    assert user.json(*words, "--dry-run")["changed"]
    assert (host.run(TRACES).stdout, pool.limits().limits) == (before, [])

    assert user.json(*words)["changed"]
    assert not pool.set_limit("box", each_user=True, ram="100MiB").changed
    pool.set_limit("box", user="eve", ram="400MiB")
    assert [survives(host, account, 200) for account in ("bob", "eve", "root")] == [False, True, True]
    cgroup = f"/sys/fs/cgroup/cpu/gpupool-users/user-{uid_of('eve')}"
    assert host.run(f"cat {cgroup}/cpu.cfs_quota_us").stdout.strip() == "150000"
    assert host.run(f"echo -1 >{cgroup}/cpu.cfs_quota_us", account="eve", check=False).returncode

    host.stop()
    host.start()
    assert not survives(host, "bob", 200)
    pid = leave_running(host, "bob", 30)
    ram = rows(pool.limits(), user="bob")["ram_mib"]
    assert (ram.scope, ram.by, ram.why, ram.over) == ("each_user", "cgroup v1", "", False)
    assert 30 <= ram.used < 100

    pool.remove_limit("box", user="eve")
    assert not survives(host, "eve", 200)
    pool.remove_limit("box", each_user=True)
    assert not pool.remove_limit("box", each_user=True).changed
    assert host.run(TRACES).stdout == before
    assert survives(host, "bob", 200)
    host.run(f"kill -0 {pid}")
    assert limit_actions(user) == ["limit.set", "limit.set", "limit.remove", "limit.remove"]


def test_without_pam_a_login_joins_at_the_next_tick_and_a_confined_process_stays_put(lab, user):
    host, pool = own_host(lab, user)
    pool.set_limit("box", user="bob", ram="200MiB")
    leave_running(host, "bob")
    ram = rows(pool.limits())["ram_mib"]
    assert not ram.enforced
    assert "outside its cgroup; new logins join at the next tick" in ram.why
    user.gpupool("tick", "--dry-run")
    assert not rows(pool.limits())["ram_mib"].enforced
    assert not user.json("tick")["changed"]
    assert rows(pool.limits())["ram_mib"].enforced

    pid = leave_running(host, "bob")
    host.run(f"cd /sys/fs/cgroup/memory; mkdir batch; echo {pid} >batch/cgroup.procs")
    user.gpupool("tick")
    assert host.run("cat /sys/fs/cgroup/memory/batch/cgroup.procs").stdout.strip() == pid
    assert not rows(pool.limits())["ram_mib"].enforced

    host.stop()
    silent = pool.limits()
    assert silent.warnings
    assert [(each.mode, each.used) for each in silent.limits] == [("advisory", None)]

    host.start()
    leave_running(host, "bob")
    assert not rows(pool.limits())["ram_mib"].enforced
    user.gpupool("tick")
    assert rows(pool.limits())["ram_mib"].enforced


def test_going_below_what_a_user_holds_takes_consent(lab, user):
    host, pool = own_host(lab, user, boot=WITH_PAM)
    pool.set_limit("box", user="bob", ram="500MiB")
    leave_running(host, "bob", 150)
    words = ("limit", "set", "box", "--user", "bob", "--ram", "100MiB")
    assert "cut bob on box from the 15" in user.refusal(2, *words)
    claim = pool.claim("box", task="training")
    assert claim.id in user.refusal(3, *words, "--yes")
    assert rows(pool.limits())["ram_mib"].limit == 500

    (ram,) = user.json(*words, "--yes", "--force")["limits"]
    kernel = host.run(f"cat /sys/fs/cgroup/memory/gpupool-users/user-{uid_of('bob')}/memory.limit_in_bytes").stdout
    assert (int(kernel), ram["enforced"], ram["over"]) == (500 * MIB, False, True)
    assert "below what the user holds" in ram["why"]


def test_a_stand_in_card_is_really_denied(lab, user):
    host, pool = own_host(lab, user, boot=WITH_PAM)
    stand_in_cards(host)
    leave_running(host, "bob")
    found = rows(pool.set_limit("box", user="bob", only_gpus=[0], gpus=1))
    assert (found["cards"].limit, found["cards"].by) == (host.gpus.uuids[:1], "cgroup v1")
    assert found["cards"].summary().startswith("box: bob: only GPU 0, enforced by cgroup v1")
    assert found["gpus"].mode == "advisory"
    assert [host.run(OPENS, account=each).stdout.split() for each in ("bob", "eve")] == [["1"], ["0", "1"]]

    host.run(f"echo 'c 1:5 rwm' >/sys/fs/cgroup/devices/gpupool-users/user-{uid_of('bob')}/devices.allow")
    assert "does not deny" in rows(pool.limits())["cards"].why
    pool.set_limit("box", user="bob", gpus=0)
    assert host.run(OPENS, account="bob").stdout == ""
    pool.set_limit("box", user="bob", gpus="none")
    assert host.run(OPENS, account="bob").stdout.split() == ["0", "1"]
    assert pool.limits().limits == []


def test_without_root_a_user_is_only_watched_until_root_enforces_it(lab, user):
    host, pool = own_host(lab, user, login="bob", boot=WITH_PAM)
    pid = leave_running(host, "eve", 100)
    result = pool.set_limit("box", user="eve", ram="64MiB")
    assert "needs root" in rows(result)["ram_mib"].why
    assert result.warnings == ["box: RAM is only watched by tick, and not enforced"]
    for _ in range(2):
        assert any("eve is over the RAM limit" in each for each in user.json("tick")["warnings"])
    host.run(f"kill {pid}")
    user.gpupool("tick")
    assert limit_actions(user) == ["limit.set", "limit.exceeded", "limit.respected"]

    host.run("echo 'bob ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/bob")
    assert rows(pool.set_limit("box", user="bob", ram="1GiB", cores=1))["ram_mib"].enforced
    host.run("rm /etc/sudoers.d/bob")
    job = pool.wait(pool.submit(takes(300), max_ram="100MiB", max_cores=2), backup=False)
    assert (job.cause, job.limits[0].enforced) == ("out_of_memory", True)
    assert job.limits[1].why == "a lower limit of 1 core applies"
    with pytest.raises(gpupool.PoolError, match="needs root"):
        pool.remove_limit("box", user="bob")


def test_what_is_refused_and_what_a_container_allows(lab, user):
    host, pool = own_host(lab, user, boot="for each in /sys/fs/cgroup/*; do mount -o remount,bind,ro $each; done")
    refusals = {
        "never limited": {"user": "root", "ram": "1GB"},
        "no account named": {"user": "nobody-here", "ram": "1GB"},
        "no name of a Unix account": {"user": "a b", "ram": "1GB"},
        "say whom": {"ram": "1GB"},
        "at least one": {"each_user": True},
        "from 64MiB": {"each_user": True, "ram": 0},
        "not a size": {"each_user": True, "ram": "lots"},
        "number of cores": {"each_job": True, "cores": "nan"},
        "whole number": {"each_job": True, "gpus": -1},
        "is for users": {"each_job": True, "only_gpus": [0]},
        "has no GPU '7'": {"user": "bob", "only_gpus": ["0,7"]},
    }
    for cause, arguments in refusals.items():
        with pytest.raises(gpupool.BadInput, match=cause):
            pool.set_limit("box", **arguments)
    for whom in ("each_user", "each_job"):
        (ram,) = pool.set_limit("box", ram="1GB", **{whom: True}).limits
        assert ram.mode == "advisory"
        assert "read-only" in ram.why
    assert host.run("find /etc -name '*gpupool*'").stdout == ""

    newer = '{"format": 2}'
    host.run(f"mkdir /etc/gpupool-limits; echo '{newer}' >/etc/gpupool-limits/limits.json")
    with pytest.raises(gpupool.PoolError, match="newer gpupool"):
        pool.remove_limit("box", each_user=True)
    assert host.run("cat /etc/gpupool-limits/limits.json").stdout.strip() == newer


def test_the_playbook_honours_check_mode_and_converges(lab, user):
    host, _ = own_host(lab, user)

    def play(*flags):
        wanted = [{"user": "bob", "ram": "1GiB", "cores": 2, "only_gpus": [0]}, {"each_job": True, "gpus": 0}]
        variables = json.dumps({"limits_hosts": "box", "limits_wanted": wanted})
        inventory = user.inventory(probe=False)
        return user.execute("ansible-playbook", "-i", inventory, "gpupool.core.limits", "-e", variables, *flags).stdout

    assert "+box: bob: 1.0 GiB, 2 cores" in play("--check", "--diff")
    assert host.run("find /etc -name '*gpupool*'").stdout == ""
    assert "changed=1" in play()
    assert "changed=0" in play()
    tasks = [{"gpupool.core.limit_info": {}, "register": "found"}, {"set_fact": {"report": "{{ found.limits }}"}}]
    found = user.play(tasks, hosts="localhost")[0]
    assert [each["resource"] for each in found] == ["ram_mib", "cores", "cards", "gpus"]


def test_a_hook_whose_python_is_gone_keeps_nobody_out_and_is_not_relied_on(lab, user):
    host, pool = own_host(lab, user, boot=WITH_PAM)
    # With no session line of its own a service takes those of `other`, and a failing hook would be its only one.
    host.run("echo 'auth required pam_permit.so' >/etc/pam.d/cron")
    before = host.run(TRACES).stdout
    pool.set_limit("box", user="bob", ram="1GiB")
    leave_running(host, "bob")
    host.run(r"sed -i '/gpupool/s|quiet [^ ]*|quiet /gone/python3|' /etc/pam.d/sshd")
    assert host.run("echo in", account="bob").stdout == "in\n"
    assert "new logins join only at the next tick" in rows(pool.limits())["ram_mib"].why
    assert "gpupool" not in host.run("cat /etc/pam.d/cron").stdout

    host.run("rm /etc/gpupool-limits/limits.json")  # The first step of a removal, which is then cut off.
    pool.remove_limit("box", user="bob")
    assert host.run(TRACES).stdout == before


def test_an_admin_cannot_starve_the_login_that_would_undo_it(lab, user):
    host, pool = own_host(lab, user, login="bob")
    host.run("echo 'bob ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/bob")
    for wish in ({"each_user": True, "cores": 0.01}, {"user": "bob", "ram": "64MiB"}):
        with pytest.raises(gpupool.BadInput, match="bob, the login that would have to undo it"):
            pool.set_limit("box", **wish, yes=True, force=True)
    assert host.run("find /etc -name '*gpupool*'").stdout == ""
