"""Recording and reading the history, beside the memory's folder.

The register has an entry for each server, removed ones too: what it cost and when, its GPUs, the time of its last
sample, and since when it and its claims have been idle, and its GPUs used without a claim.
"""

from __future__ import annotations

import json
import os
import time
from typing import Any

from . import history_files, memory_folder, memory_journal
from .errors import PoolError
from .history_files import FORMAT, TIERS, File
from .history_rows import Row, cut, part_of, regroup

REGISTER = "servers.json"
# However many tick, and however often, a server gets about one sample a minute.
SHORTEST_SECONDS = 50
# A sample stands for the time since the one before. After a longer pause than any timer's, that time is a gap.
LONGEST_SECONDS = 20 * 60
_FIRST_SECONDS = 60
_READ_ATTEMPTS = 5
_CORRECTION_SECONDS = 3600
_MOST_FORMER_GPUS = 256


def record(memory: str, now: int, servers: list[dict[str, Any]], looks: list[dict[str, Any]]) -> int:
    """`servers` has all that the memory knows, and `looks` those that were tried. Returns how many were sampled."""
    folder = history_files.folder_in(memory)
    with memory_folder.explained(os.path.dirname(folder)):
        history_files.make_folder(folder)
        with memory_journal.locked(folder):
            register = _read_register(folder)
            before = json.dumps(register)
            for server in servers:
                enter(register, server, now)
            rows = [row for look in looks if look["id"] in register for row in _sample(register, look, now)]
            if json.dumps(register) == before:
                return 0
            # A writer whose clock runs ahead must not age what others recorded.
            present = min(now, int(time.time()))
            kept = {key: entry for key, entry in register.items() if entry["listed"] > present - TIERS[-1].kept}
            # The register first: a kill between the two loses this sample, and counts nothing twice.
            history_files.replace(folder, REGISTER, json.dumps({"format": FORMAT, "servers": kept}).encode())
            files = {File.holding(0, row[0]) for row in rows}
            begins_file = not all(os.path.exists(os.path.join(folder, file.name)) for file in files)
            for file in files:
                history_files.append(folder, file, [row for row in rows if file.start <= row[0] < file.end])
            if begins_file:
                history_files.thin(folder, present)
    return len({row[2] for row in rows})


def enter(register: dict[str, Any], server: dict[str, Any], now: int) -> None:
    """Brings a server's entry up to date.

    Its `terms` are [since, whether it is in the pool or None while it is shut down, hourly price].
    """
    entry = register.setdefault(server["id"], {"listed": now, "terms": [[server["created"], True, server["price"]]]})
    entry["name"], terms = server["name"], entry["terms"]
    if now - entry["listed"] >= SHORTEST_SECONDS or server.get("leaving"):
        entry["listed"] = now
    if server.get("gpus"):
        entry.setdefault("gpus", server["gpus"])
    price, expires, shut_down = server["price"], server["expires"], server.get("shut_down")
    prices = {term[2] for term in terms}
    if prices == {None} and price is not None:
        entry["priced"] = now
    # A first price is taken to have held from the start, so a slip in it must be easy to take back.
    if len(prices) == 1 and now - entry.get("priced", terms[0][0]) < _CORRECTION_SECONDS:
        for term in terms:
            term[2] = price
    has_ended = expires is not None and expires <= now
    if shut_down and terms[-1][1] and not (has_ended and expires <= shut_down):
        terms.append([max(terms[-1][0], shut_down), None, terms[-1][2]])
    is_in = False if has_ended else None if shut_down else True
    if terms[-1][1:] != [is_in, price]:
        terms.append([max(terms[-1][0], expires if has_ended else now), is_in, price])


def read_register(memory: str) -> dict[str, Any]:
    with memory_folder.explained(memory):
        return _read_register(history_files.folder_in(memory))


def read(memory: str, start: int, end: int, step: int) -> dict[str, Any]:
    """The register as `servers`, and as `rows` one for each server and multiple of `step` that has samples."""
    folder = history_files.folder_in(memory)
    with memory_folder.explained(memory):
        for __ in range(_READ_ATTEMPTS):
            try:
                rows = regroup(history_files.rows_between(folder, start, end), start, end, step)
            except FileNotFoundError:  # A tick has just thinned it.
                continue
            return {"servers": _read_register(folder), "rows": rows}
    raise PoolError(f"the files in {folder} kept changing while they were read")


def _sample(register: dict[str, Any], look: dict[str, Any], now: int) -> list[Row]:
    entry = register[look["id"]]
    pause = now - entry.get("sampled", 0)
    # A last sample far in the future came from a wrong clock, and must not stop the recording.
    continues = abs(pause) <= LONGEST_SECONDS
    if continues and pause < 0:
        return []
    if look["sums"] is None:
        _miss(entry, look.get("by"))
        return []
    earlier = entry.get("since", {}) if continues else {}
    entry["since"] = {key: earlier.get(key, now) for key in look["watched"]}
    if continues and pause < SHORTEST_SECONDS:
        return []
    # Past shares of a card that is lost, excluded or recut still need its size.
    if gone := {uuid: size for uuid, size in entry.get("gpus", {}).items() if uuid not in look["gpus"]}:
        entry["former_gpus"] = dict([*entry.get("former_gpus", {}).items(), *gone.items()][-_MOST_FORMER_GPUS:])
    entry.update(sampled=now, by=look.get("by"), gpus=look["gpus"])
    age = now - entry["terms"][0][0]
    if entry.pop("missed", False):
        seconds = min(pause, _FIRST_SECONDS) if continues else _FIRST_SECONDS
    else:
        seconds = pause if continues else max(1, age) if 0 <= age < _FIRST_SECONDS else _FIRST_SECONDS
    agents: dict[str, list[float]] = {}
    for agent, since, observed, used in look["claims"]:
        held = max(0, min(seconds, now - since)) / seconds
        total = agents.setdefault(agent, [0, 0])
        total[:] = total[0] + observed * held, total[1] + used * held
    row = part_of([now, 0, look["id"], look["sums"], look["hottest"], agents], now - seconds, seconds, seconds)
    return list(cut(row, now - seconds, now, TIERS[0].span))


def _miss(entry: dict[str, Any], by: str | None) -> None:
    """Starts a gap, if this ticker saw the server last. A teammate's failure may be that of their own login."""
    if "sampled" in entry and entry.get("by") == by:
        entry.update(missed=True, since={})


def _read_register(folder: str) -> dict[str, Any]:
    path = os.path.join(folder, REGISTER)
    try:
        with open(path, "rb") as file:
            content = json.load(file)
        history_files.refuse_newer(path, content)
        return dict(content["servers"])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError) as error:
        raise PoolError(
            f"{path} is damaged. Delete it: samples stay, and only past prices and removed servers' names are lost"
        ) from error
