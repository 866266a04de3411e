"""ssh's ProxyCommand in a pool that has proxies: connect directly, else through the fastest proxy, and relay."""

from __future__ import annotations

import json
import os
import socket
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from .tunnel import PROBE_GREETING, Hop, NoWay, reach
from .ways import DIRECT, NO_WAY, recall, remember, retire_masters

# Seconds for which a way that has neither worked nor failed keeps the next ones waiting.
_DIRECT_LEAD = 3.0
_DOUBTED_DIRECT_LEAD = 0.25
_FAVOURITE_LEAD = 1.0
_WAVE_LEAD = 0.5
# sshd starts to turn connections away when ten have not logged in.
WAVE = 6
_FAILURES_SHOWN = 4
_BLOCK = 1 << 18

Plan = dict[str, Any]
Reached = tuple[socket.socket, bytes]


def main(plan: Plan) -> None:
    with open(plan["proxies"], "rb") as file:
        hops = json.load(file)
    with open(0, "rb", buffering=0, closefd=False) as client:
        greeting = client.readline()
    known = recall(plan["ways"])
    try:
        hop, (link, banner) = race(plan, hops, known, greeting)
    except NoWay as error:
        remember(plan["ways"], failure=str(error))
        os.write(1, NO_WAY.encode() + b"\r\n")
        return
    if hop:
        order = list(dict.fromkeys([hop["id"], *known["order"]]))
        remember(plan["ways"], via=hop["id"], order=order)
        threading.Thread(target=_return_to_direct, args=(plan,), daemon=True).start()
    else:
        remember(plan["ways"], via=DIRECT)
    os.write(1, banner)
    ended = threading.Event()
    for source, sink in ((0, link.fileno()), (link.fileno(), 1)):
        threading.Thread(target=_relay, args=(source, sink, ended), daemon=True).start()
    ended.wait()


def race(plan: Plan, hops: list[Hop], known: dict[str, Any], greeting: bytes) -> tuple[Hop | None, Reached]:
    """The first way on which the server answers. Direct starts first, then the best proxy so far, then the rest."""
    deadline = time.monotonic() + plan["seconds"]
    results: SimpleQueue[tuple[Hop | None, Reached | NoWay]] = SimpleQueue()
    decided = threading.Lock()

    def attempt(hop: Hop | None) -> None:
        try:
            reached = reach(plan["host"], plan["port"], hop, greeting, max(0.01, deadline - time.monotonic()))
        except NoWay as error:
            results.put((hop, error))
        else:
            if decided.acquire(blocking=False):
                results.put((hop, reached))
            else:
                reached[0].close()

    failures: dict[str, str] = {}
    under_way = 0
    for wave, lead in _waves(hops, known):
        if time.monotonic() >= deadline:
            break
        for hop in wave:
            threading.Thread(target=attempt, args=(hop,), daemon=True).start()
        under_way += len(wave)
        until = min(deadline, time.monotonic() + min(lead, plan["seconds"] / 4)) if wave else deadline
        with suppress(Empty):
            while under_way:
                hop, outcome = results.get(timeout=max(0, until - time.monotonic()))
                if not isinstance(outcome, NoWay):
                    return hop, outcome
                failures[hop["name"] if hop else DIRECT] = str(outcome)
                under_way -= 1
                if hop in wave and len(wave) == 1:
                    break
    names = [DIRECT, *(hop["name"] for hop in hops)]
    shown = [f"{name}: {failures.get(name, 'timed out')}" for name in names[:_FAILURES_SHOWN]]
    more = [f"and {len(names) - len(shown)} more"] if names[_FAILURES_SHOWN:] else []
    raise NoWay("; ".join(shown + more))


def _waves(hops: list[Hop], known: dict[str, Any]) -> list[tuple[list[Hop | None], float]]:
    """Ways that start together, each with its lead. The last is empty, and waits for those under way."""
    places = {proxy: place for place, proxy in enumerate(known["order"])}
    rest = sorted(hops, key=lambda hop: places.get(hop["id"], len(places)))
    waves: list[tuple[list[Hop | None], float]] = [
        ([None], _DIRECT_LEAD if known["via"] == DIRECT else _DOUBTED_DIRECT_LEAD)
    ]
    if rest and rest[0]["id"] in places:
        waves.append(([rest.pop(0)], _FAVOURITE_LEAD))
    waves += [([*rest[start : start + WAVE]], _WAVE_LEAD) for start in range(0, len(rest), WAVE)]
    return [*waves, ([], 0)]


def _relay(source: int, sink: int, ended: threading.Event) -> None:
    with suppress(OSError):
        while block := memoryview(os.read(source, _BLOCK)):
            while block:
                block = block[os.write(sink, block) :]
    ended.set()


def _return_to_direct(plan: Plan) -> None:
    """A shared connection that is in steady use never ends, so it would stay on its proxy for good."""
    while True:
        time.sleep(plan["recheck_seconds"])
        with suppress(NoWay):
            reach(plan["host"], plan["port"], None, PROBE_GREETING, _DIRECT_LEAD)[0].close()
            remember(plan["ways"], via=DIRECT)
            retire_masters(plan["sockets"])
            return
