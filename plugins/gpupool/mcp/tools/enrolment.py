"""Adding, changing and removing servers. Host keys, power and other people's claims are left to the command line."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import minutes_until
from ansible_collections.gpupool.core.plugins.plugin_utils.servers import manage
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.backup_index import ChoiceNeeded
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.spec import ServerSpec
from gpupool import BadInput

from ..replies import Changed
from ..tool import tool
from .arguments import ServerId

Ssh = Annotated[str, Field(description="As a provider shows it, such as: ssh -p 2222 -i KEY_FILE root@host")]
Password = Annotated[SecretStr, Field(description="Used once to install a key, and not stored")]
PasswordEnv = Annotated[str, Field(description="The name of a variable of this MCP server that holds the password")]
Profile = Annotated[Literal["shared", "rented"], Field(description="rented: ours alone, so its main Python is used")]
Expires = Annotated[str, Field(description="When it is reclaimed: minutes from now, 6h, 2030-01-31 18:00, or none")]
DataRoot = Annotated[str, Field(description="Where work goes; the home folder unless given")]


class Enrolled(Changed):
    name: str
    id: str
    server_remaining_minutes: int | None
    settings: dict[str, Any]


class Removed(Changed):
    name: str
    purged_backups: list[str] = Field(default=[])
    kept_backups: list[str] = Field(default=[])


@tool(destructive=True)
def upsert_server(
    context: Context,
    name: str,
    ssh: Ssh | None = None,
    password: Password | None = None,
    password_env: PasswordEnv | None = None,
    profile: Profile | None = None,
    expires: Expires | None = None,
    tags: list[str] | None = None,
    provider: str | None = None,
    hourly_price: float | None = None,
    data_root: DataRoot | None = None,
    python: str | None = None,
    lease_dir: str | None = None,
) -> Enrolled:
    """Add a server by its `ssh` connect string, or change the one of this name. What is not given stays."""
    return _ensure(**locals())


@tool(destructive=True, idempotent=False)
def update_server(
    context: Context,
    server_id: ServerId,
    ssh: Ssh | None = None,
    password: Password | None = None,
    profile: Profile | None = None,
    expires: Expires | None = None,
    enabled: bool | None = None,
    tags: list[str] | None = None,
    provider: str | None = None,
    hourly_price: float | None = None,
    data_root: DataRoot | None = None,
    python: str | None = None,
) -> Enrolled:
    """Change a server, as after a new port or a renewed rental. `expires` restarts its countdown."""
    settings = {key: value for key, value in locals().items() if key != "server_id"}
    return _ensure(name=context.server(server_id).name, restart_expiry=True, **settings)


@tool(destructive=True)
def remove_server(
    context: Context,
    server_id: ServerId,
    backups: Annotated[
        Literal["keep", "purge"] | None, Field(description="Whether its backups stay in the index; their files do")
    ] = None,
) -> Removed:
    """Forget a server. No file is touched. Refused while it has claims or unsaved jobs."""
    try:
        removed = manage.remove_server(context, server_id, backups=backups)
    except ChoiceNeeded as needed:
        raise BadInput(f"{needed.situation} Call again with `backups`: keep or purge. Nothing was changed") from None
    if not (removed.changed or removed.warnings):
        removed.warnings.append(f"there is no server {server_id[:80]!r}")
    return Removed.of(removed)


def _ensure(context: Context, name: str, restart_expiry: bool = False, **settings: Any) -> Enrolled:
    known = context.find_server(name)
    if known and known.shutdown_after_evacuation and settings["expires"] is not None:
        raise BadInput(f"the expiry of {known.name} decides when it is shut down; only `gpupool server set` changes it")
    change = manage.ensure_server(
        context, ServerSpec.of(name=known.name if known else name, **settings), restart_expiry
    )
    return Enrolled.of(
        change,
        server_remaining_minutes=minutes_until(context.server(change.name).expires_at, context.now()),
        settings={key: value for key, value in change.after.items() if value or key == "enabled"},
    )
