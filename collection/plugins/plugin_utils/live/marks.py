"""For how long claims have been idle, and GPUs in use without a claim."""

from __future__ import annotations

from datetime import datetime

from ...module_utils.errors import PoolError
from ..history.idle import idle_since, unclaimed_since
from ..status.usage import is_idle, unclaimed_on
from ..status.views import ServerStatus
from .look import Look


class Marks:
    """The history tells what came before the first look. After that the looks do, which see more than ticks."""

    def __init__(self) -> None:
        self._since: dict[str, datetime] = {}
        self._watched: set[str] = set()

    def update(self, look: Look) -> tuple[dict[str, datetime], list[str]]:
        """By the id of a claim and `gpu_key`, with warnings."""
        known, warnings = dict(self._since), []
        if new := [server for server in look.servers if server.id not in self._watched and _marked(server)]:
            try:
                known |= idle_since(look.context, new)
                for server in new:
                    found = unclaimed_since(look.context, [server])
                    known |= {gpu_key(server, uuid): since for uuid, since in found.items()}
            except PoolError as error:
                warnings.append(f"idle and unclaimed times count from now, since {error}")
        now = look.context.now()
        self._since = {key: known.get(key, now) for server in look.servers for key in _marked(server)}
        self._watched = {server.id for server in look.servers if server.online and server.gpus}
        return self._since, warnings


def _marked(server: ServerStatus) -> list[str]:
    idle = [claim.id for claim in server.claims if is_idle(claim, server)]
    return idle + [gpu_key(server, gpu.uuid) for gpu in unclaimed_on(server)]


def gpu_key(server: ServerStatus, uuid: str | None) -> str:
    """Some makers' ids repeat from one server to the next."""
    return f"{server.id}/{uuid}"
