"""Every host here has a system of its own, since a broken guard would lock down the machine that it runs on."""

import subprocess
from pathlib import Path

import pytest

import gpupool
from ansible_collections.gpupool.core.plugins.module_utils import lockdown_host
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.bundle import as_program
from tests.lab import needs_root

from .machine import CONSENT, DEVICES, FOLDER, WRITE_CONSENT, lent_machine, opened_by_bob, restart, system_of

pytestmark = needs_root

REASON = "unpaid; $(touch /etc/oops) `id` {{ 7*7 }} 100% 'é' \\n"


@pytest.fixture
def pool(user):
    return gpupool.Pool(user.memory, "ada")


def test_it_denies_the_devices_across_a_restart_and_unlock_leaves_no_trace(user, lent):
    before = system_of(lent)
    assert opened_by_bob(lent) == DEVICES
    assert "would lock down lent" in user.refusal(2, "lockdown", "lent")
    planned = user.json("lockdown", "lent", "--dry-run")["servers"][0]["changes"]
    assert system_of(lent) == before

    (locked,) = user.json("lockdown", "lent", "--yes", "--reason", REASON)["servers"]
    assert (locked["changes"], locked["closed_devices"]) == (planned, DEVICES)
    assert opened_by_bob(lent) == []
    lent.run(": </dev/dri/card0", account="bob")
    lent.run(": </dev/nvidia0")
    # This is what nvidia-modprobe, which is setuid root, does for anyone who uses the GPU.
    assert "Read-only" in lent.run("chmod 666 /dev/nvidia0", check=False).stderr
    assert not user.json("lockdown", "lent", "--yes")["changed"]

    login_shell = [*lent.ssh_command("bob"), "-tt", "exec sh -l"]  # The lab's own shell reads no profile.
    login = subprocess.run(login_shell, input="exit\n", capture_output=True, text=True).stdout
    assert all(part in login for part in ("Example Fund", REASON, "gpus@example.org", f"sh {FOLDER}/unlock"))
    quiet = lent.run("bash -lc 'echo only this'", account="bob")
    assert (quiet.stdout, quiet.stderr) == ("only this\n", "")

    restart(lent)
    assert opened_by_bob(lent) == []
    other = user.teammate("eve", own_memory=True)
    other.enrol(lent)
    assert other.json("lockdown", "--show")["servers"][0]["hold"]["reason"] == REASON
    assert other.json("unlock", "lent", "--dry-run")["changed"] and opened_by_bob(lent) == []
    assert other.json("unlock", "lent")["changed"]
    assert opened_by_bob(lent) == DEVICES
    assert system_of(lent) == before
    assert not other.json("unlock", "lent")["changed"]
    for who, action in ((user, "lockdown.lock"), (other, "lockdown.unlock")):
        assert [each["action"] for each in who.json("audit", "list") if "lockdown" in each["action"]] == [action]


def test_only_a_consent_that_root_alone_controls_counts(lab, user, pool, lent):
    spoilers = {
        f"rm {CONSENT}": "there is no",
        f"chown bob {CONSENT}": "does not belong to root",
        f"chmod g+w {CONSENT}": "can be written by others",
        "chmod 1777 /etc/gpupool": "can be written by others",
        "chown bob /etc/gpupool": "does not belong to root",
        f"mv {CONSENT} {CONSENT}2; ln -s {CONSENT}2 {CONSENT}": "is a link",
        f"ln {CONSENT} {CONSENT}2": "one name",
        f"rm {CONSENT}; mkfifo {CONSENT}": "not a regular file",
        f"echo 'owner: x' >{CONSENT}": "names no contact",
        f"echo 'until: March' >>{CONSENT}": "line 3",
        f"printf 'owner: \\033[2J\\ncontact: x' >{CONSENT}": "not plain text",
    }
    for spoil, said in spoilers.items():
        lent.run(f"rm -r /etc/gpupool; {WRITE_CONSENT}; {spoil}")
        with pytest.raises(gpupool.PoolError, match=f"has not consented.*{said}"):
            pool.lockdown("lent", yes=True, force=True)
    assert pool.lockdowns().servers[0].has_consented is False

    willing = lent_machine(lab, user, "willing")
    before = system_of(lent), system_of(willing)
    assert "lent: its operator has not" in user.refusal(1, "lockdown", "willing", "lent", "--yes", "--force")
    assert (system_of(lent), system_of(willing)) == before
    assert opened_by_bob(lent) == DEVICES


def test_it_overwrites_nothing_and_refuses_bad_input(pool, lent):
    for reason, said in (("a\x1b[2J", "control characters"), ("x" * 301, "the limit is 300")):
        with pytest.raises(gpupool.BadInput, match=said):
            pool.lockdown("lent", yes=True, reason=reason)
    with pytest.raises(gpupool.BadInput, match="name the servers"):
        pool.lockdown(yes=True)
    lent.run("echo theirs >/etc/profile.d/gpupool-lockdown.sh")
    before = system_of(lent)
    with pytest.raises(gpupool.PoolError, match="overwrites nothing"):
        pool.lockdown("lent", yes=True)
    assert system_of(lent) == before

    lent.run("rm /etc/profile.d/gpupool-lockdown.sh")
    pool.lockdown("lent", yes=True)
    lent.run(f"""sed -i 's/"format": 1/"format": 2/' {FOLDER}/journal.json {FOLDER}/hold.json""")
    before = system_of(lent)
    with pytest.raises(gpupool.PoolError, match="newer gpupool"):
        pool.unlock("lent")
    with pytest.raises(gpupool.Held, match="locked down"):
        pool.claim(task="any")
    assert system_of(lent) == before

    lent.run(f"rm {FOLDER}/journal.json")
    assert "journal.json is gone" in lent.run(f"sh {FOLDER}/apply", check=False).stderr
    with pytest.raises(gpupool.PoolError, match=r"journal\.json is gone"):
        pool.unlock("lent")


def test_the_operator_can_always_get_out(pool, lent):
    before = system_of(lent)
    pool.lockdown("lent", yes=True)
    assert "needs root" in lent.run(f"sh {FOLDER}/unlock", account="bob", check=False).stderr
    assert "is lifted" in lent.run(f"sh {FOLDER}/unlock").stdout
    assert system_of(lent) == before

    for way_out in (lambda: pool.unlock("lent"), lambda: restart(lent)):
        pool.lockdown("lent", yes=True)
        lent.run(f"rm {CONSENT}")
        assert any("withdrawn" in each for each in pool.lockdowns().warnings)
        way_out()
        assert opened_by_bob(lent) == DEVICES
        lent.run(WRITE_CONSENT)
        assert system_of(lent) == before


def test_it_can_be_lifted_when_its_python_is_gone_and_its_server_forgotten(user, pool, lent):
    before = system_of(lent)
    pool.set_limit("lent", user="bob", ram="1GiB")
    lent.run("cp /bin/sleep /run/cron; /run/cron 600 >/dev/null 2>&1 &")
    pool.lockdown("lent", yes=True)
    lent.run(f"ln -sfn /gone/python3 {FOLDER}/python")
    assert pool.lockdowns().servers[0].lasts_by is None

    limit, lockdown = user.json("server", "remove", "lent")["warnings"]
    assert limit.endswith("gpupool limit remove lent --user bob") and lockdown.endswith(f"sh {FOLDER}/unlock")
    assert lent.run(f"sh {FOLDER}/unlock", account="bob", check=False).stderr.startswith("rm: ")
    said = lent.run(f"sh {FOLDER}/unlock", check=False).stderr
    assert lent.run(f"find /etc {FOLDER} -name 'gpupool-lockdown*' ! -type d -o -name hold.json").stdout == ""
    lent.run(said.rpartition(": ")[2])
    assert opened_by_bob(lent) == DEVICES

    user.enrol(lent)
    assert pool.remove_limit("lent", user="bob").changed
    differences, devices = system_of(lent)
    rewritten = {path: content for path, (_, content) in differences.items() if path.startswith("/etc/pam.d/")}
    assert all(content == Path(path).read_bytes() for path, content in rewritten.items())
    assert ({path: each for path, each in differences.items() if path not in rewritten}, devices) == before


# Runs an operation on the host, and dies as if killed at its Nth fsync, chown or chmod.
_CRASH = """
import os
left = [{steps}]
def counted(real):
    def call(*arguments):
        left[0] -= 1
        return real(*arguments) if left[0] else os._exit(9)
    return call
os.fsync, os.chown, os.chmod = map(counted, (os.fsync, os.chown, os.chmod))
"""


def test_a_crash_midway_is_undone(pool, lent):
    def is_cut_off(operation, steps, *arguments):
        program = _CRASH.format(steps=steps) + as_program(operation)
        command = [*lent.ssh_command(), "python3 -I -S - " + " ".join(arguments)]
        return subprocess.run(command, input=program.encode(), capture_output=True).returncode == 9

    before = system_of(lent)
    for steps in (1, 2, 19, 37, 53, 58):
        assert is_cut_off(lockdown_host.lock, steps, "why", "ada", "pass", "''")
        assert pool.unlock("lent").changed
        assert system_of(lent) == before, steps
    for steps in (3, 9, 15):
        pool.lockdown("lent", yes=True)
        assert is_cut_off(lockdown_host.unlock, steps, "''")
        lent.run(f"sh {FOLDER}/unlock")
        assert system_of(lent) == before, steps


def test_it_says_how_it_lasts_and_what_it_could_not_close(pool, lent):
    lent.run("mknod -m 666 /dev/nvidiactl c 195 255; touch /dev/nvidia1; mount --bind /dev/zero /dev/nvidia1")
    (view,) = pool.lockdown("lent", yes=True).servers
    assert (view.lasts_by, view.open_devices) == (None, ["/dev/nvidia1"])
    assert all(said in " ".join(view.warnings) for said in ("no way to keep", "from the machine beneath"))
    lent.run(": </dev/zero", account="bob")
    assert lent.run("systemd-analyze verify --man=no /etc/systemd/system/gpupool-lockdown.*").stderr == ""

    lent.run(
        "mknod -m 666 /dev/nvidia2 c 1 3; $(sed -n 's/^\\* \\* \\* \\* \\* root //p' /etc/cron.d/gpupool-lockdown)"
    )
    assert "denied" in lent.run(": </dev/nvidia2", account="bob", check=False).stderr
    lent.run("cp /bin/sleep /run/cron; /run/cron 600 >/dev/null 2>&1 &")
    assert pool.lockdowns().servers[0].lasts_by == "cron"

    restart(lent)  # Nothing makes nvidiactl at this boot, as on a host that leaves it to nvidia-modprobe.
    assert lent.run("stat -c '%a %t' /dev/nvidiactl").stdout == "600 c3\n"
    (lent.bin / "systemctl").write_text('#!/bin/sh\necho "$@" >>/run/asked\n')
    (lent.bin / "systemctl").chmod(0o755)
    lent.run("mkdir -p /run/systemd/system")
    pool.unlock("lent")
    assert lent.run("stat -c %a /dev/nvidiactl").stdout == "666\n"
    (view,) = pool.lockdown("lent", yes=True).servers
    assert (view.lasts_by, view.warnings) == ("systemd", []) and not any("cron" in each for each in view.files)
    asked = ["stop gpupool-lockdown.timer", "daemon-reload", "daemon-reload", "start gpupool-lockdown.timer"]
    assert lent.run("cat /run/asked").stdout.splitlines() == asked


def test_where_mounting_is_refused_it_closes_the_devices_and_warns(pool, lent):
    (lent.bin / "mount").write_text("#!/bin/sh\necho 'mount: permission denied' >&2; exit 32\n")
    (lent.bin / "mount").chmod(0o755)
    before = system_of(lent)
    assert any("can open it again" in each for each in pool.lockdown("lent", yes=True).warnings)
    assert opened_by_bob(lent) == []
    lent.run("chmod 644 /dev/nvidia0")
    assert pool.lockdowns().servers[0].open_devices == ["/dev/nvidia0"]
    assert pool.lockdown("lent", yes=True).servers[0].changes == ["close /dev/nvidia0"]
    pool.unlock("lent")
    assert system_of(lent) == before


def test_the_playbook(user, lent):
    def play(variables, *flags, code=0):
        words = "ansible-playbook", "-i", user.inventory(probe=False), "gpupool.core.lockdown"
        return user.execute(*words, "-e", f"lockdown_hosts=lent {variables}", *flags, code=code).stdout

    assert "+close /dev/nvidia0" in play("", "--check", "--diff")
    assert "confirm: true" in play("", code=2)
    assert opened_by_bob(lent) == DEVICES
    lock = {"gpupool.core.lockdown": {"confirm": True, "reason": "the loan ended"}}
    report, _ = user.play(
        [
            {**lock, "register": "first"},
            {**lock, "register": "second"},
            {"gpupool.core.lockdown_info": {}, "register": "info"},
            {"gpupool.core.lockdown": {"state": "absent"}, "register": "last"},
            {"set_fact": {"report": "{{ [first.changed, second.changed, info.servers[0].is_locked, last.changed] }}"}},
        ]
    )
    assert report == [True, False, True, True]
    assert opened_by_bob(lent) == DEVICES
