"""How far a reboot or shutdown has got, so that repeating a command that was cut off never acts twice."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from ..memory.records import Record, Server
from ..memory.store import Transaction
from ..memory.tables import Tables

Action = Literal["reboot", "shutdown"]

_LONGEST_EXCUSE = timedelta(minutes=30)


class PowerOrder(Record):
    """A server has at most one. It goes when all the servers of its command are done."""

    document = "state"
    table = "power_orders"

    server_id: str
    server: str
    action: Action
    # `asked` is recorded before the host is asked.
    stage: Literal["preparing", "asked", "done", "failed"] = "preparing"
    # The same for the orders of one command, and for its repeats.
    group: str
    members: list[str] = Field(default_factory=list)
    agent: str
    updated_at: datetime
    was_draining: bool
    boot: str
    gpus: list[str] = Field(default_factory=list)
    # Names the host's mark, once it is asked.
    token: str = ""
    error: str | None = None
    # It came back, and the check of its GPUs failed.
    lost_gpus: bool = False


def order_id(server: Server) -> str:
    return f"power-{server.id}"


def order_of(state: Tables, server: Server) -> PowerOrder | None:
    return state.first(PowerOrder, id=order_id(server))


def is_down_on_purpose(state: Tables, server: Server, now: datetime) -> bool:
    """Whether its silence is no news: it was shut down, or has just been told to go down."""
    order = order_of(state, server)
    return bool(server.shut_down_at or (order and order.stage == "asked" and now - order.updated_at < _LONGEST_EXCUSE))


def going_off(state: Tables, server: Server | None = None) -> set[str]:
    """The ids of the servers whose shutdown has begun, and of those that the same command shuts down with `server`."""
    draining = {each.id for each in state.all(Server, draining=True)}
    orders = [each for each in state.all(PowerOrder, action="shutdown") if each.stage != "done"]
    begun = {each.server_id: each.members for each in orders if each.server_id in draining}
    return {*begun, *begun.get(server.id if server else "", [])}


def forget_server(transaction: Transaction, server: Server) -> None:
    if order := order_of(transaction, server):
        transaction.remove(order)


def forget_settled(transaction: Transaction, server: Server) -> None:
    """Someone has put it back in service by hand, so the next command starts afresh."""
    order = order_of(transaction, server)
    if order and (order.stage == "failed" or (order.stage, order.action) == ("done", "shutdown")):
        transaction.remove(order)
