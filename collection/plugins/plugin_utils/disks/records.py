"""A peer's folder that a server has mounted."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from ..knowledge.secrets import mask_secrets
from ..memory.records import Record
from ..wording import name_some

Method = Literal["sshfs", "nfs"]

_MOST_USES_SHOWN = 3


class DiskMount(Record):
    document = "state"
    table = "disk_mounts"

    server_id: str
    server: str
    account: str
    # As it was asked for, and with its links followed.
    path: str
    mount_point: str
    peer_id: str
    peer: str
    peer_account: str
    # Likewise, on the peer.
    asked_folder: str
    folder: str
    method: Method
    read_only: bool
    # Where the server dials the peer, if not where the controller does.
    address: str | None = None
    # Its name in the server's mount table, by which it is told from any other mount.
    source: str
    agent: str
    created_at: datetime

    @property
    def by_root(self) -> bool:
        return self.method == "nfs"


class Holder(BaseModel):
    pid: int
    user: str
    command: str
    uses: list[str]

    @field_validator("command")
    @classmethod
    def _without_secrets(cls, command: str) -> str:
        return mask_secrets(command)[:200]

    def __str__(self) -> str:
        return f"pid {self.pid} ({self.user}) {self.command}: {name_some(self.uses, _MOST_USES_SHOWN)}"


class Health(BaseModel):
    state: Literal["mounted", "dead", "gone", "unknown"]
    problem: str | None = None
    free_bytes: int | None = None
    holders: list[Holder] = Field(default_factory=list)
