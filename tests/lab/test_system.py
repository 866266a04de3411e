import os
from pathlib import Path

from tests.lab import needs_root
from tests.user import eventually

BOOT_ID = "/proc/sys/kernel/random/boot_id"


@needs_root
def test_root_on_a_host_with_its_own_system_changes_only_that_host(lab):
    host = lab.host("box", own_system=True, accounts={"bob": None})
    assert host.run("readlink /proc/self/ns/pid").stdout.strip() != os.readlink("/proc/self/ns/pid")
    assert host.run("test -w /opt || test -w /proc/sys/kernel/hostname", check=False).returncode
    host.run("touch /etc/lab-mark /dev/lab-mark")
    assert not Path("/etc/lab-mark").exists() and not Path("/dev/lab-mark").exists()
    assert host.run("whoami", account="bob").stdout == "bob\n"
    first_boot = host.run(f"cat {BOOT_ID}").stdout
    assert first_boot != Path(BOOT_ID).read_text()

    host.run("kill $(pgrep -P 1 -x sshd)", check=False)
    eventually(lambda: not host.is_running())
    host.start()
    assert host.run(f"test -e /etc/lab-mark && ! test -e /dev/lab-mark && cat {BOOT_ID}").stdout != first_boot
