"""The names that Tab offers. They come from files on this machine, so that no host or lock is waited for."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import typer

from gpupool import PoolError

_FINISHED_JOBS = 20
# Typer's scripts hand names and descriptions to the shell unquoted.
_PLAIN_WORD = re.compile(r"\w[\w.-]*")
_NOT_PLAIN_TEXT = re.compile(r"[^\w.,-]+")

# A name and its description.
Offer = tuple[str, str]


class _Stored:
    """A local memory's own files, or this account's copy of those behind ssh://."""

    def __init__(self, typed: dict[str, Any]) -> None:
        from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context

        context = Context(typed.get("memory"), typed.get("agent"))
        self.agent, self._memory = context.agent, context.memory

    def rows(self, table: str) -> list[dict[str, Any]]:
        return list(self._state.get(table, {}).values())

    def last_rows(self, log: str, count: int) -> list[dict[str, Any]]:
        whole_lines = self._read(log).rsplit(b"\n", count + 1)[:-1]
        return [json.loads(line) for line in whole_lines[-count:]]

    @cached_property
    def _state(self) -> dict[str, Any]:
        return dict(json.loads(self._read("state.json")))

    def _read(self, name: str) -> bytes:
        from ansible_collections.gpupool.core.plugins.module_utils.memory_folder import read_file
        from ansible_collections.gpupool.core.plugins.plugin_utils.memory.copies import Copies

        if not self._memory.is_remote:
            return read_file(self._memory.folder, name)[1] or b""
        copy = Copies(self._memory.cache_folder).stored(name)
        return copy.data if copy else b""


def _completer(*sources: Callable[[_Stored], Iterator[Offer]]) -> Callable[[typer.Context], list[Offer]]:
    def complete(ctx: typer.Context) -> list[Offer]:
        offers: dict[str, str] = {}
        # What is wrong with a memory is for the command to say, and not for a key press.
        with suppress(PoolError, OSError, ValueError, LookupError, TypeError, AttributeError):
            stored = _Stored(ctx.params)
            for source in sources:
                for name, description in source(stored):
                    if _PLAIN_WORD.fullmatch(name):
                        offers.setdefault(name, _NOT_PLAIN_TEXT.sub(" ", description)[:60].strip())
        return list(offers.items())

    return complete


def _servers(stored: _Stored) -> Iterator[Offer]:
    return ((server["name"], "") for server in stored.rows("servers"))


def _datasets(stored: _Stored) -> Iterator[Offer]:
    return ((dataset["name"], "") for dataset in stored.rows("datasets"))


def _claims(stored: _Stored) -> Iterator[Offer]:
    own = [claim for claim in stored.rows("claims") if claim["agent"] == stored.agent and claim["state"] != "ended"]
    tasks = [claim["task"] for claim in own]
    for claim in own:
        yield claim["id"], f"{claim['task']} on {claim['server']}"
        if tasks.count(claim["task"]) == 1:
            yield claim["task"], f"on {claim['server']}"


def _reservations(stored: _Stored) -> Iterator[Offer]:
    return ((each["id"], each["task"]) for each in stored.rows("reservations") if each["agent"] == stored.agent)


def _jobs(stored: _Stored) -> Iterator[Offer]:
    yield from ((job["id"], job["name"]) for job in stored.rows("runs"))
    yield from ((job["id"], job["name"]) for job in stored.last_rows("finished-runs.jsonl", _FINISHED_JOBS))


servers = _completer(_servers)
datasets = _completer(_datasets)
claims = _completer(_claims)
claims_and_reservations = _completer(_claims, _reservations)
jobs = _completer(_jobs)
places_to_work = _completer(_claims, _jobs, _servers)
