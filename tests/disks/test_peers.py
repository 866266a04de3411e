"""What disk sharing and host-to-host backups have in common: keys, addresses and the choice of a peer."""

import shlex
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import account, authorized_keys, peer_keys
from ansible_collections.gpupool.core.plugins.plugin_utils.peers.address import address_of
from ansible_collections.gpupool.core.plugins.plugin_utils.peers.room import peers_with_room
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ensure_server
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.spec import ServerSpec
from gpupool import BadInput, PoolError
from tests.disks.pool import enrol
from tests.lab import needs_root

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA=="


def test_a_new_key_runs_its_one_command_on_the_pinned_peer_until_revoked(lab, user):
    context = user.context()
    near, far = enrol(lab, context, "near"), enrol(lab, context, "far")
    here, there = (context.host(context.server(name)) for name in ("near", "far"))
    folder = str(near.home / "my 100% keys")
    public = here.call(peer_keys.new_key, folder)
    assert here.call(peer_keys.new_key, folder) == public
    awkward = """a "b" \\" 'c' $HOME"""
    grant = "backup:near", public, shlex.join(["printf", "%s", awkward])
    assert [there.call(peer_keys.authorize, *grant) for _ in range(2)] == [True, False]
    dial = shlex.join([*here.call(peer_keys.ssh_command, folder, address_of(context, context.server("far"))), "id"])
    assert near.run(dial).stdout == awkward

    assert [there.call(peer_keys.revoke, "backup:near") for _ in range(2)] == [True, False]
    assert "Permission denied" in near.run(dial, check=False).stderr
    far.stop()
    far.start(new_host_key=True)
    assert "Host key verification failed" in near.run(dial, check=False).stderr
    here.call(peer_keys.drop_key, folder)
    assert not (near.home / "my 100% keys").exists()


@pytest.mark.parametrize("theirs", [b"", b"\xef\xbb\xbf# caf\xe9\r\n\nssh-rsa AAAA gpupool-peer:a\r\nssh-rsa BBBB end"])
def test_other_lines_stay_byte_for_byte(tmp_path, monkeypatch, theirs):
    monkeypatch.setenv("HOME", str(tmp_path))
    keys = tmp_path / ".ssh" / "authorized_keys"
    peer_keys.authorize("old", KEY, "true", until=time.time() - 1)
    assert (keys.stat().st_mode & 0o777, keys.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    keys.write_bytes(keys.read_bytes() + theirs)
    with ThreadPoolExecutor(8) as workers:
        assert all(workers.map(lambda label: peer_keys.authorize(label, KEY, "true", time.time() + 999), "abcdefgh"))
    assert peer_keys.authorize("a", KEY, "false")
    assert keys.read_bytes().count(b"restrict,") == 8
    for bad in [("a b", KEY, "true"), ("a", f"{KEY}\n{KEY}", "true"), ("a", KEY, "one\ntwo")]:
        with pytest.raises(BadInput):
            peer_keys.authorize(*bad)
    assert all(map(peer_keys.revoke, "abcdefgh"))
    assert keys.read_bytes() == theirs


def test_enrolment_waits_for_whoever_is_changing_the_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    keys, theirs = tmp_path / ".ssh" / "authorized_keys", b"ssh-rsa BBBB no line break"

    def while_rewritten(enrolling, lines):
        def edit(_):
            started.append(worker.submit(enrolling, KEY))
            wait(started, timeout=0.2)  # Unless it waits for the lock, it writes now and is overwritten.
            return lines

        started = []
        with ThreadPoolExecutor(1) as worker:
            authorized_keys.change(edit)
        return started[0].result()

    line = KEY.encode() + b"\n"
    assert while_rewritten(account.authorize_key, [theirs])
    assert not account.authorize_key(KEY)
    assert keys.read_bytes() == line + theirs
    while_rewritten(account.withdraw_key, [b"# new\n", line, theirs])
    assert keys.read_bytes() == b"# new\n" + theirs


@needs_root
def test_keys_change_in_a_file_that_is_mounted_into_a_container(lab, user):
    context = user.context()
    rented = enrol(lab, context, "rented", own_mounts=True)
    host = context.host(context.server("rented"))
    before = rented.run("cp .ssh/authorized_keys keys && mount --bind keys .ssh/authorized_keys && cat keys").stdout
    assert host.call(account.authorize_key, KEY)
    assert rented.run("cat keys").stdout == f"{before}{KEY}\n"
    host.call(account.withdraw_key, KEY)
    assert rented.run("cat keys").stdout == before


@needs_root
def test_a_full_disk_loses_no_key_and_still_revokes(lab, user):
    context = user.context()
    full = enrol(lab, context, "full", own_mounts=True)
    host = context.host(context.server("full"))
    full.run("cp -r .ssh saved && mount -t tmpfs -o size=64k tmpfs .ssh && cp saved/* .ssh")
    host.call(peer_keys.authorize, "first", KEY, "true")
    before = full.run("cat /dev/zero > .ssh/filler; cat .ssh/authorized_keys").stdout
    with pytest.raises(PoolError, match="as it was: No space"):
        host.call(peer_keys.authorize, "second", KEY, "true")
    assert full.run("cat .ssh/authorized_keys").stdout == before
    assert host.call(peer_keys.revoke, "first")
    full.run("cmp saved/authorized_keys .ssh/authorized_keys")


def test_an_alias_is_resolved_and_what_cannot_be_dialled_says_why(lab, user):
    context, host, config = user.context(), lab.host("one", gpus=0), user.home / "config"
    alias = f"Host box\nHostName 127.0.0.1\nPort {host.port}\nUser {host.user}\nIdentityFile {host.key}\n"
    config.write_text(alias)
    ensure_server(context, ServerSpec(name="one", ssh=f"ssh -F {config} box", lease_dir=str(host.lease_dir)))
    server = context.server("one")
    wanted = {"host": "127.0.0.1", "port": host.port, "user": host.user, "host_keys": server.host_keys}
    assert address_of(context, server) == wanted
    obstacles = {"ProxyJump 127.0.0.1": "a jump host", "ProxyCommand false": "a ProxyCommand", "Prot 22": "Bad config"}
    for line, reason in obstacles.items():
        config.write_text(alias + line)
        with pytest.raises(PoolError, match=reason):
            address_of(context, server)
    server.logins[0].route.host = None
    with pytest.raises(PoolError, match="the controller itself"):
        address_of(context, server)


def test_peers_are_ranked_and_every_rejection_has_its_reason(lab, user):
    context = user.context()
    timers = {"me": "2d", "lasting": "4d", "permanent": None, "brief": "60h", "off": None, "down": None}
    hosts = {name: enrol(lab, context, name, expires=expires) for name, expires in timers.items()}
    ensure_server(context, ServerSpec(name="off", enabled=False))
    hosts["down"].stop()
    peers, rejected = peers_with_room(context, context.server("me"), 1)
    assert [peer.name for peer in peers] == ["permanent", "lasting"]
    assert rejected.pop("down").startswith("it is offline: ")
    assert rejected == {"brief": "it expires in 2d 12h, and must outlast me by a day", "off": "it is disabled"}
    peers, rejected = peers_with_room(context, context.server("permanent"), 2**60)
    assert not peers
    assert rejected["brief"].endswith("free, and 1.0 EiB is needed")
