"""Runs Molecule scenarios, each in a scratch folder that is also its home. A log is printed only for a failure."""

import argparse
import os
import signal
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

from tests.lab import scratch_folder
from tests.lab.__main__ import down
from tests.lab.processes import end_lab_processes
from tests.user import User

from .catalogue import BASE, CHECKOUT, SCENARIOS, needs_root

_IN_NAMESPACES = [CHECKOUT / "scripts/run-engine-tests", "--exec"]
# Whatever a scenario starts on the controller inherits it.
_MARKER = "MOLECULE_EPHEMERAL_DIRECTORY"
_SLOWEST = ("ray", "experiment", "job", "submit")


def reason_to_skip(scenario):
    if needs_root(scenario) and os.geteuid() != 0:
        return "it needs root, for namespaces of its own"
    if scenario == "disk" and not os.path.exists("/dev/fuse"):
        return "it needs /dev/fuse"
    if scenario == "ray":
        return subprocess.run([*_IN_NAMESPACES, "true"], capture_output=True, text=True, check=True).stderr.strip()
    return None


def run_molecule(scenario, stopping):
    """Returns whether it passed, and its log."""
    # The lab is ended below, since Molecule would skip its destroy step after a signal.
    command = ["molecule", "--base-config", BASE, "test", "--destroy=never", "--scenario-name", scenario]
    if scenario == "ray":
        subprocess.run([CHECKOUT / "scripts/install-ray"], check=True)
        command = [*_IN_NAMESPACES, *command]
    with scratch_folder() as folder, tempfile.TemporaryFile("w+", errors="replace") as log:
        variables = User(folder).env | {_MARKER: str(folder), "NO_COLOR": "1"}
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = subprocess.Popen(command, cwd=CHECKOUT, env=variables, start_new_session=True, **streams)
        try:
            while process.poll() is None and not stopping.wait(0.1):
                pass
        finally:
            end_lab_processes(folder, _MARKER)
            if scenario != "ray":  # Its lab ends with its namespaces, outside of which the process ids mean nothing.
                down(folder / "lab")
        log.seek(0)
        return process.wait() == 0, log.read()


def judge(scenario, stopping, verbose):
    """Returns the verdict, and the text to print."""
    if stopping.is_set():
        return "stopped", ""
    if reason := reason_to_skip(scenario):
        return "skipped", f"skipped {scenario}: {reason}\n"
    started = time.monotonic()
    passed, log = run_molecule(scenario, stopping)
    verdict = "passed" if passed else "stopped" if stopping.is_set() else "FAILED"
    shown = log if verbose or verdict == "FAILED" else ""
    return verdict, f"{shown}{verdict:<7} {scenario} ({time.monotonic() - started:.0f} s)\n"


def main():
    parser = argparse.ArgumentParser(prog="scripts/run-molecule", description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="all unless given")
    parser.add_argument("--jobs", type=int, choices=range(1, 17), default=2, metavar="N", help="how many at a time")
    parser.add_argument("--verbose", action="store_true", help="print every log")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario is named {', '.join(sorted(unknown))}; there are: {', '.join(SCENARIOS)}")
    chosen = arguments.scenarios or sorted(SCENARIOS, key=lambda name: name not in _SLOWEST)

    stopping = threading.Event()
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    failed = []
    with ThreadPoolExecutor(arguments.jobs) as workers:
        running = {workers.submit(judge, name, stopping, arguments.verbose): name for name in chosen}
        for done in as_completed(running):
            verdict, text = done.result()
            print(text, end="", flush=True)
            failed += [running[done]] if verdict == "FAILED" else []
    if failed:
        raise SystemExit(f"Failed: {' '.join(failed)}")
    if stopping.is_set():
        raise SystemExit(130)


if __name__ == "__main__":
    main()
