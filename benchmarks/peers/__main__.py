"""Measures gpupool beside its peers, and fails if a target is missed."""

import argparse
import os
import platform
import re
import statistics
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

SUBJECTS = ("status", "commands", "set_up", "run", "inventory", "big_memory", "backup")
PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
TABLE = re.compile(r"(?s)(?<=<!-- make bench -->\n).*(?=<!-- end -->)")
HEAD = "| Work | gpupool | Peer | Its time | Ratio | Target |\n|---|---|---|---|---|---|"


def spread(seconds):
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def line(row):
    target = "" if row.most is None else f"{row.most:.2g}: {'**missed**' if row.missed else 'met'}"
    return (
        f"| {row.work} | {spread(row.seconds)} | {row.peer} | {spread(row.peer_seconds)} | {row.ratio:.2f} | {target} |"
    )


def conditions(rounds):
    tools = ", ".join(f"{name} {version(name)}" for name in ("ansible-core", "mnvitop", "mitogen"))
    return (
        f"Median (range) of {rounds} rounds on {os.cpu_count()} {platform.machine()} cores, with Python "
        f"{platform.python_version()}, {tools}."
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--only", action="append", choices=SUBJECTS, help="without it, the table goes in the docs")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    rows = []
    print(HEAD)
    for subject in arguments.only or SUBJECTS:
        for row in import_module(f".{subject}", __package__).rows(arguments.rounds):
            rows.append(row)
            print(line(row), flush=True)
    if not arguments.only:
        table = "\n".join([HEAD, *map(line, rows), "", conditions(arguments.rounds), ""])
        PAGE.write_text(TABLE.sub(lambda _: table, PAGE.read_text()))
    return int(any(row.missed for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())
