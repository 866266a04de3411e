"""python -m tests.soak: exits with 0 only if the run had no gaps and broke no invariant."""

import argparse
import json
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from .agents import MIX
from .checker import check
from .coverage import gaps, strikes
from .faults import kinds_in
from .holds import claim_holds
from .run import soak
from .world import new_world

_IN_OWN_MOUNTS = "SOAK_IN_OWN_MOUNTS"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description="See docs/soak.md.")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
    parser.add_argument("--agents", type=int, default=16)
    parser.add_argument("--operations", type=int, default=10_000)
    parser.add_argument("--hosts", type=int, default=3, help="how many have GPUs")
    parser.add_argument("--fault-every", type=int, default=15, metavar="OPERATIONS")
    parser.add_argument("--no-disks", action="store_true", help="fill no disks, and so need no root")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="default: .soak/SEED, and only if the run fails")
    options = parser.parse_args()
    if min(options.agents, options.operations, options.hosts, options.fault_every) < 1:
        parser.error("every count must be 1 or more")
    if not (options.no_disks or os.environ.get(_IN_OWN_MOUNTS)):
        if os.geteuid() != 0:
            parser.error("filling disks needs root, for a mount namespace; --no-disks leaves that out")
        unshare = ["unshare", "--mount", "--propagation", "private", sys.executable, "-m", __package__]
        os.execvpe("unshare", [*unshare, *sys.argv[1:]], os.environ | {_IN_OWN_MOUNTS: "1"})
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the hosts are stopped.

    print(f"seed {options.seed}, {options.agents} agents, {options.operations} operations", flush=True)
    started = time.monotonic()
    with new_world(options.agents, options.hosts, small_disks=not options.no_disks) as world:
        history, final = soak(world, options.seed, options.operations, options.fault_every, _progress())
        findings = check(history, final)
        findings += [f"gap: {gap}" for gap in gaps(history, options.operations, kinds_in(world))]
        _summarise(history, final, kinds_in(world))
        if findings or options.keep:
            _keep(world, final, options.keep or Path(".soak", str(options.seed)))
    print(*findings, f"{len(findings)} findings in {time.monotonic() - started:.0f} s", sep="\n")
    return 1 if findings else 0


def _progress():
    shown = set()

    def show(made):
        if made >= 500 and made // 500 not in shown:
            shown.add(made // 500)
            print(f"{made} operations", file=sys.stderr)

    return show


def _summarise(history, final, fault_kinds):
    outcomes = Counter((each.kind, each.outcome) for each in history.operations.values())
    print(f"\n{'Operation':<28}{'acknowledged':>14}{'failed':>8}{'killed':>8}")
    for kind in MIX:
        print(f"{kind:<28}{outcomes[kind, 'acknowledged']:>14}{outcomes[kind, 'failed']:>8}{outcomes[kind, None]:>8}")
    dealt, struck = Counter(fault.kind for fault in history.faults.values()), strikes(history)
    print(f"\n{'Fault':<28}{'dealt':>14}{'struck':>8}")
    for kind in fault_kinds:
        print(f"{kind:<28}{dealt[kind]:>14}{struck[kind]:>8}")
    backups = sum(len(memory["backups"]) for memory in final["memories"].values())
    holds, jobs = len(claim_holds(history)), len(history.job_starts)
    print(f"\nChecked: {len(history.operations)} operations, {holds} holds, {jobs} jobs that ran, {backups} backups")


def _keep(world, final, folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(world.history, folder)
    (folder / "final.json").write_text(json.dumps(final, indent=1))
    for name, memory in world.memories.items():
        shutil.copytree(memory, folder / name, dirs_exist_ok=True)
    print(f"The history, the final state and the memories are in {folder}")


if __name__ == "__main__":
    sys.exit(main())
