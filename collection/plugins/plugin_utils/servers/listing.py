"""The servers' settings, as the memory has them."""

from __future__ import annotations

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from ..context import Context
from ..memory.records import Server
from .manage import describe_settings


class ServerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    id: str
    # Of the caller's own login, if there is one.
    ssh: str | None = None
    local: bool = False
    password_env: str | None = None
    python: str | None = None
    data_root: str | None = None

    profile: Literal["shared", "rented"]
    engine: Literal["plain", "slurm"]
    enabled: bool
    draining: bool
    one_job_at_a_time: bool
    shutdown_after_evacuation: bool
    expires: datetime | None
    tags: list[str]
    provider: str | None
    hourly_price: float | None
    exclude_gpus: list[str]
    lease_dir: str
    host_keys: list[str]
    logins: list[str]
    retired_at: datetime | None
    shut_down_at: datetime | None


def list_servers(context: Context) -> list[ServerSettings]:
    return [ServerSettings(**each) for each in settings_of_all(context)]


def settings_of_all(context: Context) -> list[dict[str, Any]]:
    """As JSON has them, with a login's keys only where the caller has one."""
    return [
        {"name": each.name, "id": each.id, **describe_settings(context, each)} for each in context.state().all(Server)
    ]
