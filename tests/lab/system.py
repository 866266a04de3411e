"""A host whose root cannot touch this machine: it has processes, cgroups, devices and system folders of its own."""

import errno
import os
import time
from pathlib import Path

OVERLAID = ("etc", "usr", "var")
_CONTROLLERS = ("memory", "cpu", "cpuacct", "devices", "pids")

# Arguments: the host's system folder, then its cgroups up to a `--`, then sshd's command line.
_ENTER = """
set -eu
system=$1; shift
while [ "$1" != -- ]; do echo $$ >"$1/cgroup.procs"; shift; done; shift
exec unshare --mount --propagation private --pid --mount-proc --uts --ipc --cgroup --kill-child \\
    sh "$system/init" "$system" "$@"
"""
_INIT = f"""
set -eu
system=$1; shift
for top in {" ".join(OVERLAID)}; do
    mount -t overlay -o "lowerdir=/$top,upperdir=$system/$top,workdir=$system/work/$top" overlay "/$top"
done
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/sshd /run/dev
mount -t tmpfs -o mode=755 tmpfs /run/dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /run/dev
mount --move /run/dev /dev
mkdir -m 1777 /dev/pts /dev/shm
mount -t devpts -o newinstance,ptmxmode=666 devpts /dev/pts
ln -s pts/ptmx /proc/self/fd /dev
ln -s fd/0 /dev/stdin; ln -s fd/1 /dev/stdout; ln -s fd/2 /dev/stderr

mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
for controller in $(cat "$system/controllers"); do
    mkdir "/sys/fs/cgroup/$controller"
    mount -t cgroup -o "$controller" cgroup "/sys/fs/cgroup/$controller"
done
cat /proc/sys/kernel/random/uuid >/run/boot_id
for path in /tmp /proc/sys; do mount --bind $path $path; done
mount --bind /run/boot_id /proc/sys/kernel/random/boot_id
[ ! -e /proc/sysrq-trigger ] || mount --bind /dev/null /proc/sysrq-trigger
for path in /proc/sys /sys /; do mount -o remount,bind,ro $path; done

[ ! -e "$system/boot" ] || sh "$system/boot"
# While it waits, this shell is the init that reaps orphans.
"$@" &
wait $!
"""


class OwnSystem:
    """What is written to /etc, /usr and /var lands in `folder`, and lasts across a restart of the host.

    /dev, /run, the cgroups and the boot id are new at each start. /tmp and the network are the machine's, and all else
    is read-only. reboot(2) ends only the host. A shell script at `boot_script` runs before sshd.
    """

    def __init__(self, folder):
        if os.geteuid() != 0:
            raise RuntimeError("a host with its own system needs root: mark the test with needs_root")
        self.folder = folder
        self.boot_script = folder / "boot"
        for top in OVERLAID:
            (folder / top).mkdir(parents=True)
            (folder / "work" / top).mkdir(parents=True)
        self.cgroups = cgroups_of(folder)
        (folder / "controllers").write_text(" ".join(self.cgroups))
        (folder / "init").write_text(_INIT)

    def wrapper(self):
        """Call it before each start."""
        self.remove_cgroups()
        for cgroup in self.cgroups.values():
            cgroup.mkdir()
        return ["sh", "-c", _ENTER, "enter", self.folder, *self.cgroups.values(), "--"]

    def remove_cgroups(self):
        remove_cgroups(self.folder)


def cgroups_of(system_folder):
    name = "-".join(["gpupool", *system_folder.parts[2:]])
    return {controller: parent / name for controller, parent in own_cgroups().items()}


def remove_cgroups(system_folder):
    deadline = time.monotonic() + 30
    for cgroup in cgroups_of(system_folder).values():
        for folder, _, _ in os.walk(cgroup, topdown=False):
            while os.path.exists(folder):
                try:
                    os.rmdir(folder)
                except OSError as error:  # The kernel is still ending the host's processes.
                    if error.errno != errno.EBUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)


def own_cgroups():
    """This process's cgroups of version 1, by controller, where they can be written."""
    rows = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    folders = {name: Path(f"/sys/fs/cgroup/{name}{path}") for _, name, path in rows if name in _CONTROLLERS}
    return {name: folder for name, folder in folders.items() if os.access(folder, os.W_OK)}
