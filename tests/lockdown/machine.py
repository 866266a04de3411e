"""A lent machine: a host with its own system, an ordinary account, and stand-ins for GPU devices."""

import shlex

CONSENT = "/etc/gpupool/lockdown-consent"
FOLDER = "/var/lib/gpupool-lockdown"
WRITE_CONSENT = f"mkdir -p /etc/gpupool; printf 'owner: Example Fund\\ncontact: gpus@example.org\\n' >{CONSENT}"
DEVICES = ["/dev/dri/renderD128", "/dev/kfd", "/dev/nvidia-caps/nvidia-cap1", "/dev/nvidia-uvm", "/dev/nvidia0"]
# Each is /dev/null under another name. bob gets in as anyone, as the owner, by his group and by an ACL.
MAKE_DEVICES = """
mkdir /dev/dri /dev/nvidia-caps
for node in nvidia0 nvidia-uvm nvidia-caps/nvidia-cap1 kfd dri/renderD128 dri/card0; do
    mknod -m 666 /dev/$node c 1 3
done
chown bob /dev/nvidia-caps/nvidia-cap1; chmod 600 /dev/nvidia-caps/nvidia-cap1
chgrp bob /dev/kfd; chmod 660 /dev/kfd
python3 -c '
import os, pwd, struct
entries = [(1, 6, -1), (2, 6, pwd.getpwnam("bob").pw_uid), (4, 6, -1), (16, 6, -1), (32, 0, -1)]
acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
os.setxattr("/dev/dri/renderD128", "system.posix_acl_access", acl)'
"""
# There is no running systemd, so this does what it would with the units that are enabled.
PLAY_INIT = """
for unit in /etc/systemd/system/multi-user.target.wants/gpupool-*.service; do
    [ ! -e "$unit" ] || $(sed -n 's/^ExecStart=//p' "$unit")
done
"""
_DESCRIBE_DEVICES = """
import glob, os
for path in sorted(glob.glob("/dev/[nkd][vfr]*") + glob.glob("/dev/[nd][vr]*/*")):
    found = os.stat(path)
    acls = [os.getxattr(path, name) for name in os.listxattr(path)]
    print(path, oct(found.st_mode), found.st_uid, found.st_gid, acls, path + " " in open("/proc/mounts").read())
"""


def lent_machine(lab, user, name="lent", **options):
    host = lab.host(name, own_system=True, accounts={"bob": None}, **options)
    host.system.boot_script.write_text(MAKE_DEVICES + PLAY_INIT)
    host.run(f"set -e\n{MAKE_DEVICES}\n{WRITE_CONSENT}")
    user.enrol(host)
    return host


def opened_by_bob(host):
    trial = f"for node in {' '.join(DEVICES)}; do if (: <$node) || (: >>$node); then echo $node; fi; done"
    return host.run(trial, account="bob").stdout.split()


def restart(host):
    host.stop()
    host.start()


def system_of(host):
    """The devices, and all in which /etc, /usr and /var differ from the machine's own."""
    differences = {}
    for path in (path for top in ("etc", "usr", "var") for path in (host.system.folder / top).rglob("*")):
        seen_as, found = "/" / path.relative_to(host.system.folder), path.lstat()
        access = found.st_mode, found.st_uid, found.st_gid
        is_copied_folder = seen_as.is_dir() and access == tuple(seen_as.stat()[index] for index in (0, 4, 5))
        if not is_copied_folder and seen_as.parts[:3] != ("/", "var", "log"):  # sshd and sudo keep logs.
            differences[str(seen_as)] = access, path.read_bytes() if path.is_file() else None
    return differences, host.run(f"python3 -c {shlex.quote(_DESCRIBE_DEVICES)}").stdout
