"""The limits that the memory keeps: on each server, for named users, for each user and for each job."""

from __future__ import annotations

import shlex
from typing import Any

from pydantic import Field

from ...module_utils.limit_policy import EACH_USER, Limits
from ..memory.records import Amounts, Record, Server
from ..memory.store import Transaction
from ..memory.tables import Tables

# Beside the host's EACH_USER. No account can have either name.
EACH_JOB = "*job"


class Limit(Record):
    document = "state"
    table = "limits"

    server_id: str
    server: str
    # An account's name, EACH_USER or EACH_JOB.
    subject: str
    amounts: Amounts
    # The host was told to enforce it, so changing or removing it takes root.
    installed: bool = False
    # What the last tick found above it, so that the audit gets each only once.
    exceeded: list[str] = Field(default_factory=list)


def limit_id(server_id: str, subject: str) -> str:
    return f"limit:{server_id}:{subject}"


def limits_on(state: Tables, server_id: str) -> dict[str, Limit]:
    """By subject."""
    rows = (row for row in state.rows(Limit) if row.get("server_id") == server_id)
    return {limit.subject: limit for limit in (state.checked(Limit, row) for row in rows)}


def forget_server(transaction: Transaction, server: Server) -> None:
    for limit in limits_on(transaction, server.id).values():
        transaction.delete(limit, "limit.forget", subject=limit.subject)


def left_in_force(state: Tables, server: Server) -> list[str]:
    """Warnings for a server that is being forgotten, whose host goes on enforcing these."""
    return [
        f"{server.name} still enforces a limit; to lift it, add the server again and run: gpupool limit remove "
        f"{server.name} {'--each-user' if subject == EACH_USER else '--user ' + shlex.quote(subject)}"
        for subject, limit in limits_on(state, server.id).items()
        if limit.installed
    ]


def given(amounts: Amounts) -> dict[str, Any]:
    return amounts.model_dump(include=set(Amounts.model_fields), exclude_none=True)


def for_host(amounts: Amounts) -> dict[str, Any]:
    """No kernel counts GPUs, so `gpus` stays here."""
    found = {"ram": amounts.ram_mib and amounts.ram_mib << 20, "cores": amounts.cores, "cards": amounts.cards}
    return {resource: amount for resource, amount in found.items() if amount is not None}


def users_for_host(limits: dict[str, Limit]) -> Limits:
    return {subject: for_host(limit.amounts) for subject, limit in limits.items() if subject != EACH_JOB}
