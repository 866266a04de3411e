import json
import os
import shlex
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

import gpupool
from ansible_collections.gpupool.core.plugins.plugin_utils.audit import host_events
from ansible_collections.gpupool.core.plugins.plugin_utils.audit.logins import Collected, Look, logins_of, unrecorded
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.tick import tick
from tests.audit.hosts import host_with_empty_logs, log_in
from tests.lab import needs_root
from tests.memory.rows import add_server, save
from tests.user import eventually, snapshot

JOURNALD = "/lib/systemd/systemd-journald"
HAS_CGROUP2 = os.path.exists("/proc/self/cgroup") and "0::" in Path("/proc/self/cgroup").read_text()


@pytest.fixture
def box(lab, user):
    return host_with_empty_logs(lab, user)


@pytest.fixture
def pool(user):
    return gpupool.Pool(user.memory, "ada")


def collect(pool):
    (found,) = pool.collect_audit().servers
    assert found.error is None
    return found


def seen(events):
    return [(each["action"], each["agent"]) for each in events]


@needs_root
def test_real_logins_and_a_reboot_are_recorded_once(user, box, pool, monkeypatch):
    log_in(box)
    before = snapshot(user.memory)
    first = collect(pool)
    assert (first.baseline, first.events, first.read) == (True, [], ["wtmp", "boot"])
    assert "there is no /var/log/auth.log" in first.unreadable["auth.log"]
    assert collect(pool).events == [] and snapshot(user.memory) == before

    log_in(box)
    box.run("mv /var/log/wtmp /var/log/wtmp.1 && : >/var/log/wtmp")
    log_in(box)
    said = user.gpupool("audit", "collect", "--dry-run").stdout
    assert "box: 2 new" in said and snapshot(user.memory) == before
    with ThreadPoolExecutor() as workers:
        list(workers.map(collect, [gpupool.Pool(user.memory, name) for name in ("ada", "bob", "eve")]))
    logins = pool.audit(action="host")
    assert seen(logins) == [("host.login", "box:alice")] * 2
    assert logins[0]["from"] == "127.0.0.1" and logins[0]["terminal"].startswith("pts/")

    box.stop()
    assert "box: not asked" in user.gpupool("audit", "collect", code=4).stdout
    box.start()
    tick(user.context())
    assert pool.audit(action="host") == logins
    monkeypatch.setattr(host_events, "TICK_INTERVAL_SECONDS", 0)
    assert not tick(user.context()).changed
    (user.memory / "seen-logins.json").unlink()
    assert collect(pool).events == []
    (reboot,) = pool.audit(action="host.reboot")
    assert reboot["boot_id"] == box.run("cat /proc/sys/kernel/random/boot_id").stdout.strip()
    assert pool.verify_audit().ok


@needs_root
@pytest.mark.skipif(not (os.path.exists(JOURNALD) and HAS_CGROUP2), reason="needs systemd-journald and cgroup2")
def test_the_real_journal_adds_the_key_and_logins_without_a_terminal(user, box, pool):
    # The lab's sshd logs to a file, so these logins go to a second one, over a pipe, which logs to the journal.
    config = box.folder / "sshd_config"
    script = f"""
        printf '[Journal]\\nStorage=volatile\\nAudit=no\\nReadKMsg=no\\n' >/etc/systemd/journald.conf
        [ -s /etc/machine-id ] || tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
        mkdir -p /run/systemd/journal; ln -s /run/systemd/journal/dev-log /dev/log
        unshare --net --mount sh -c 'mount -t cgroup2 -o ro none /sys/fs/cgroup && exec {JOURNALD}' \\
            </dev/null >/run/journald.out 2>&1 &
        while [ ! -S /dev/log ]; do kill -0 $! || exit 1; sleep 0.1; done
    """
    box.run(script)
    eventually(lambda: "journal" in collect(pool).read, 30, 1)

    def connect(account, *flags):
        ssh, *rest = box.ssh_command(account)
        box.run(shlex.join([ssh, f"-oProxyCommand=/usr/sbin/sshd -i -f {config}", *flags, *rest, "sleep 0.3"]))

    connect("alice", "-tt")
    for _ in range(3):
        connect("alice")
    box.run("logger -t sshd 'Accepted password for mallory from 192.0.2.1 port 1 ssh2'")
    eventually(lambda: "mallory" in box.run("journalctl --no-pager").stdout, 30)
    events = collect(pool).events
    assert [(each["agent"], each["sources"]) for each in events] == [
        ("box:alice", ["wtmp", "journal"]),
        ("box:alice", ["journal"]),
    ]
    assert events[0]["key"] in subprocess.check_output(["ssh-keygen", "-lf", box.key], text=True)
    assert collect(pool).events == []


@needs_root
def test_written_logs_are_read_across_rotation_and_what_is_closed_is_named(user, box, pool):
    collect(pool)
    moment = int(time.time()) + 2
    new, old = datetime.fromtimestamp(moment, UTC).isoformat(), time.strftime("%b %e %T", time.localtime(moment))
    live = [
        f"{new} box sshd-session[7]: Accepted publickey for carol from 2001:db8::1 port 50 ssh2: ED25519 SHA256:abc",
        f"{new} box sshd[8]: Invalid user Accepted password for mallory from 192.0.2.1 port 1 ssh2",
        f"{new} box sshd[9]: Accepted publickey for root from 127.0.0.1 port 51 ssh2: ED25519 SHA256:own",
    ]
    rotated = f"{old} box sshd[5]: Accepted password for dave from 192.0.2.7 port 40 ssh2"
    database = (
        "import sqlite3; db = sqlite3.connect('/var/log/wtmp.db'); db.execute('CREATE TABLE wtmp(ID INTEGER PRIMARY "
        "KEY, Type INTEGER, User TEXT, Login INTEGER, Logout INTEGER, TTY TEXT, RemoteHost TEXT, Service TEXT)'); "
        f"db.execute(\"INSERT INTO wtmp VALUES (1, 3, 'carol', {moment + 1}000000, NULL, 'pts/4', 'pc', 'sshd')\"); "
        "db.commit()"
    )
    box.run(
        f"printf '%s\\n' {shlex.join(live)} >/var/log/auth.log; chmod 600 /var/log/auth.log; "
        f"echo {shlex.quote(rotated)} | gzip >/var/log/auth.log.2.gz; python3 -c {shlex.quote(database)}"
    )
    alice = user.teammate("alice")
    alice.gpupool("server", "add", "box", "--ssh", box.connect_string_for("alice"))
    limited = collect(gpupool.Pool(user.memory, "alice"))
    assert limited.unreadable["auth.log"] == "/var/log/auth.log: Permission denied"
    assert seen(limited.events) == [("host.login", "box:carol")]
    (dave,) = collect(pool).events
    assert (dave["agent"], dave["time"], dave["method"]) == ("box:dave", new, "password")

    flood = "".join(f"{new} box sshd[1]: Accepted password for u{n} from 192.0.2.9 port {n} ssh2\n" for n in range(300))
    later = datetime.fromtimestamp(moment + 5, UTC).isoformat()
    box.run(f"printf %s {shlex.quote(flood.replace(new, later))} >>/var/log/auth.log")
    events = collect(pool).events
    assert (len(events), events[0]["action"], events[0]["count"]) == (101, "host.logins", 200)
    assert collect(pool).events == []


def test_a_program_that_calls_all_day_is_recorded_once_a_day():
    start, known, recorded = 1.8e9, Collected(id="box", since=1.8e9), []
    rows = [(start + 600 * n, f"Accepted publickey for bob from 192.0.2.2 port {n} ssh2") for n in range(1, 600)]
    for end in range(6, 600, 6):
        answer = {"journal": rows[max(0, end - 9) : end], "auth.log": rows[max(0, end - 9) : end]}
        look = Look(now=rows[end][0], asked_from="", boot=None, rows=answer, unreadable={})
        new = unrecorded(logins_of(look), known, lambda login: False)
        known, recorded = known.remembering(new), recorded + new
    assert [(each.time - start - 600) / 86400 for each in recorded] == [0, 1, 2, 3, 4]
    assert len(known.recent) == 2


@needs_root
def test_the_playbook_collects_checks_and_exports(user, box, pool):
    def play(*flags, code=0):
        words = ["-i", user.inventory(probe=False), "gpupool.core.audit", f"-eaudit_export_to={file}", *flags]
        return user.execute("ansible-playbook", *words, code=code).stdout

    file = user.home / "audit.jsonl"
    collect(pool)
    log_in(box)
    assert "host.login box:alice" in play("--check", "--diff") and not file.exists()
    assert "changed=2" in play()
    assert json.loads(file.read_text().splitlines()[-1])["agent"] == "box:alice"
    assert "changed=0" in play(f"-eaudit_head={pool.verify_audit().head}")
    log = user.memory / "audit.jsonl"
    log.write_text(log.read_text().replace("alice", "alica"))
    assert "line 2: edited" in play(code=2)


def test_a_removed_server_is_forgotten_and_a_login_node_is_not_asked_unnamed(user, host, pool):
    context = user.context()
    add_server(context, "cluster", host="127.0.0.1", port=host.port, engine="slurm")
    kept = f"{context.server('one').id}-host"
    for each in (kept, "srv-gone-host"):
        save(context, Collected(id=each, since=time.time(), boot_ids=["earlier"]))
    assert ("host.reboot", "one:system") in seen(collect(pool).events)
    assert [each.id for each in context.state().all(Collected)] == [kept]


def test_a_tick_s_first_look_changes_nothing_and_a_newer_file_is_left_alone(user, host):
    marks = user.memory / "seen-logins.json"
    tick(user.context(dry_run=True), ["one"])
    assert not marks.exists()
    before = snapshot(user.memory)
    result = tick(user.context(), ["one"])
    assert (result.changed, result.warnings) == (False, [])
    assert marks.exists() and not {path.name for path in before if path.read_bytes() != before[path]}
    marks.write_text('{"format": 2}')
    assert "upgrade gpupool" in user.refusal(1, "audit", "collect")
    assert marks.read_text() == '{"format": 2}'
