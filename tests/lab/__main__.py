"""A lab that outlives the command: `python -m tests.lab up DIR N`, then `python -m tests.lab down DIR`."""

import argparse
import json
from pathlib import Path

from .lab import Lab
from .processes import end_lab_processes
from .sshd import Sshd
from .system import remove_cgroups


def up(folder, count, gpus):
    """Hosts that are already up are left as they are."""
    listing = folder / "hosts.json"
    if not listing.exists():
        lab = Lab(folder)
        try:
            hosts = [lab.host(f"lab{number}", gpus) for number in range(1, count + 1)]
        except BaseException:
            lab.close()
            raise
        fields = ("name", "connect_string", "lease_dir", "home", "port", "user", "key", "bin")
        described = [{field: getattr(host, field) for field in fields} for host in hosts]
        listing.write_text(json.dumps(described, indent=2, default=str))
    elif len(json.loads(listing.read_text())) != count or not all(sshd.is_running() for sshd in _daemons(folder)):
        raise SystemExit(f"{folder} holds another lab, or a stopped one; first run: python -m tests.lab down {folder}")
    print(listing.read_text())


def down(folder):
    """The hosts' files stay."""
    for sshd in _daemons(folder):
        sshd.stop()
    end_lab_processes(folder)
    for system in folder.glob("hosts/*/system"):
        remove_cgroups(system)
    (folder / "hosts.json").unlink(missing_ok=True)


def _daemons(folder):
    return [Sshd(listener.parent) for listener in folder.glob("hosts/*/listener")]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.lab", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    starting = actions.add_parser("up", help="start hosts and print them as JSON, which DIR/hosts.json keeps")
    starting.add_argument("folder", type=Path)
    starting.add_argument("count", type=int)
    starting.add_argument("--gpus", type=int, default=2, help="simulated GPUs on each host")
    actions.add_parser("down", help="end the hosts and their jobs").add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.action == "up":
        up(arguments.folder.resolve(), arguments.count, arguments.gpus)
    else:
        down(arguments.folder.resolve())


if __name__ == "__main__":
    main()
