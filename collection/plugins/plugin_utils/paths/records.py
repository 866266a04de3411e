"""What is stored about a folder that a controller and a server both see."""

from __future__ import annotations

from ..memory.records import Record, Server
from ..memory.store import Transaction


class SharedPath(Record):
    """It belongs to one controller, since teammates mount the same folder in different places."""

    document = "state"
    table = "shared_paths"

    server_id: str
    server: str
    controller: str
    local: str
    # `local` with its links followed, for a dispatcher on another machine, which cannot follow them.
    resolved: str
    remote: str


def forget_server(transaction: Transaction, server: Server) -> None:
    for shared in transaction.all(SharedPath, server_id=server.id):
        transaction.delete(shared, "path.remove", local=shared.local, remote=shared.remote)
