import base64
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest

import gpupool
from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput
from ansible_collections.gpupool.core.plugins.plugin_utils.access.public_key import read_public_key
from tests.lab import needs_root
from tests.lab.sshd import generate_key
from tests.user import eventually, snapshot


@pytest.fixture
def guest(lab):
    generate_key(lab.folder / "guest")
    return lab.folder / "guest.pub"


def gets_in(host, guest):
    command = [str(guest.with_suffix("")) if word == str(host.key) else word for word in host.ssh_command()]
    return subprocess.run([*command, "true"], input=b"", capture_output=True).returncode == 0


def test_sshd_itself_ends_a_grant(lab, user, host, guest):
    keys = host.home / ".ssh/authorized_keys"
    own = keys.read_bytes()
    assert not gets_in(host, guest)
    assert user.json("access", "grant", "one", "--key", guest, "--for", "1h", "--dry-run")["changed"]
    assert keys.read_bytes() == own

    (grant,) = user.json("access", "grant", "one", "--key", guest, "--for", "1h", "--name", "guest")["grants"]
    assert grant["ssh"] == f"ssh -p {host.port} {host.user}@127.0.0.1"
    assert grant["fingerprint"] in subprocess.check_output(["ssh-keygen", "-lf", guest], text=True)
    assert gets_in(host, guest)

    user.gpupool("access", "grant", "one", "--key", guest.read_text(), "--for", "3s", "--name", "guest")
    granted = keys.read_bytes()
    eventually(lambda: user.json("access", "list")[0]["is_expired"])
    time.sleep(1)  # sshd accepts the key through its last second.
    assert not gets_in(host, guest)
    assert "Refused by key options" in (host.folder / "sshd.log").read_text()
    assert keys.read_bytes() == granted

    assert user.json("access", "revoke", grant["fingerprint"])["changed"]
    assert keys.read_bytes() == own
    actions = [line["action"] for line in user.json("audit", "list") if line["action"].startswith("access")]
    assert actions == ["access.grant", "access.grant", "access.revoke"]


def test_a_grant_is_for_all_servers_or_none_and_a_revocation_says_what_it_missed(lab, user, host, guest):
    other = lab.host("two")
    user.enrol(other)
    pool = gpupool.Pool(user.memory, 'ada "the admin"')
    own = (other.home / ".ssh/authorized_keys").read_text()
    (other.home / ".ssh/authorized_keys").write_text(own + guest.read_text())
    assert "no expiry would end" in user.refusal(2, "access", "grant", "one", "two", "--key", guest, "--for", "1h")
    assert not gets_in(host, guest)

    (other.home / ".ssh/authorized_keys").write_text(own.rstrip())
    pool.grant_access("one", "two", key=guest, until=timedelta(hours=1), name="guest")
    assert [(each.server, each.granted_by) for each in pool.grants().grants] == [
        (name, 'ada "the admin"') for name in ("one", "two")
    ]
    generate_key(lab.folder / "another")
    words = ("access", "grant", "one", "--key", lab.folder / "another.pub", "--name", "guest", "--for")
    assert "another key" in user.refusal(2, *words, "1h")
    assert "needs an end" in user.refusal(2, *words, "none")
    assert "in the future" in user.refusal(2, *words, "2020-01-01")

    other.stop()
    assert "two" in user.refusal(4, "access", "revoke", "guest")
    assert not gets_in(host, guest)
    other.start()
    assert gets_in(other, guest)
    assert pool.revoke_access("guest").changed
    assert not gets_in(other, guest)
    assert (other.home / ".ssh/authorized_keys").read_text() == own.rstrip()


@needs_root
def test_an_older_sshd_is_given_the_systems_standard_time(lab, user, guest):
    """Only its version is simulated: the real sshd reads the line, in a zone that is never at UTC."""
    host = lab.host("old", own_system=True, env={"TZ": "UTC"})
    (host.system.folder / "boot").write_text("ln -sf /usr/share/zoneinfo/Asia/Tokyo /etc/localtime")
    host.stop()
    host.start()
    (host.bin / "sshd").write_text("#!/bin/sh\necho unknown option >&2; echo OpenSSH_8.2p1 >&2; exit 1\n")
    (host.bin / "sshd").chmod(0o755)
    user.enrol(host)
    user.gpupool("access", "grant", "old", "--key", guest, "--for", "20m")
    assert 'Z" ' not in (host.home / ".ssh/authorized_keys").read_text()
    assert gets_in(host, guest)
    user.gpupool("access", "grant", "old", "--key", guest, "--for", "1s")
    time.sleep(2)
    assert not gets_in(host, guest)

    (host.bin / "sshd").write_text("#!/bin/sh\necho OpenSSH_7.4p1 >&2; exit 1\n")
    assert "OpenSSH 7.7" in user.refusal(1, "access", "grant", "old", "--key", guest, "--for", "1h")


def test_the_playbook_honours_check_mode_and_converges(user, host, guest):
    def play(*flags, **variables):
        extra = [f"-eaccess_{name}='{value}'" for name, value in {"hosts": "one", "name": "guest", **variables}.items()]
        inventory = user.inventory(probe=False)
        return user.execute("ansible-playbook", "-i", inventory, "gpupool.core.access", *extra, *flags).stdout

    before = snapshot(user.memory), snapshot(host.home)
    assert f"+{host.user} on one: guest" in play("--check", "--diff", key=guest, expires="2h")
    assert (snapshot(user.memory), snapshot(host.home)) == before
    assert "changed=1" in play(key=guest, expires="2h")
    assert "changed=0" in play(key=guest.read_text().strip(), expires="2h")
    tasks = [{"gpupool.core.access_info": {}, "register": "found"}, {"set_fact": {"report": "{{ found.grants }}"}}]
    (grant,) = user.play(tasks, hosts="localhost")[0]
    assert datetime.fromisoformat(grant["expires_at"]) > datetime.now(UTC) + timedelta(hours=1)
    assert "changed=1" in play(state="absent")
    assert not gets_in(host, guest)


def test_keys_as_people_send_them(lab, guest):
    line = guest.read_text().strip()
    kind, encoded, _ = line.split()
    guest.write_bytes(f"\ufeff# mine\r\n\r\n  {line}  \r\n".encode())
    assert read_public_key(str(guest)) == read_public_key(line) == (f"{kind} {encoded}", "lab")
    private = (lab.folder / "guest").read_text()
    refusals = {
        private: "private key",
        str(lab.folder / "guest"): "private key",
        f'command="true" {line}': "one line",
        f"{line}\n{lab.key.with_suffix('.pub').read_text()}": "one line",
        f"{kind} {encoded[:-8]}": "cut short",
        f"ssh-rsa {encoded}": "damaged",
        f"{kind} {base64.b64encode(b'no key').decode()}": "damaged",
        "missing.pub": "neither a file",
    }
    for given, cause in refusals.items():
        with pytest.raises(BadInput, match=cause) as refusal:
            read_public_key(given)
        assert private.splitlines()[2] not in str(refusal.value)


def test_a_name_in_any_script_is_revocable_beside_a_damaged_line(user, host, guest):
    keys = host.home / ".ssh/authorized_keys"
    damaged = 'expiry-time="20300101000000Z" ssh-ed25519 AAAAC gpupool-grant:cut until=99999999999 term=1s by=ada\n'
    keys.write_text(own := keys.read_text() + damaged)
    pool = gpupool.Pool(user.memory, "ada")
    assert pool.grant_access("one", key=guest, until="1h", name="访客").grants[0].name == "访客"
    assert pool.revoke_access("访客").changed
    assert keys.read_text() == own
