from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Literal

from gpupool import types
from gpupool.types import Expiry

from .base import Methods, given, in_seconds
from .checking import checked


class ServerMethods(Methods):
    """Servers."""

    @checked
    def add_server(
        self,
        name: str,
        ssh: str | None = None,
        *,
        local: bool = False,
        password: str | None = None,
        password_env: str | None = None,
        install_key: bool = True,
        repin: bool = False,
        profile: Literal["shared", "rented"] | None = None,
        expires: Expiry = None,
        python: str | None = None,
        data_root: str | None = None,
        lease_dir: str | None = None,
        tags: Sequence[str] | None = None,
        provider: str | None = None,
        hourly_price: float | None = None,
        exclude_gpus: Sequence[str | int] | None = None,
        engine: Literal["plain", "slurm"] | None = None,
        enabled: bool | None = None,
        draining: bool | None = None,
        one_job_at_a_time: bool | None = None,
        shutdown_after_evacuation: bool | None = None,
    ) -> types.ServerChange:
        """Enrol a server, or add your own login to a teammate's. A repeat changes nothing.

        `ssh` is a connect string, user@host:port or an ssh_config alias, and `local` means this machine. A `password`,
        or the one in the variable `password_env`, is used to install a key unless `install_key` is false, and is never
        stored. `repin` trusts the host key that it has now.

        The `profile` is shared unless told, and `expires` is a duration, a date or "none". `python`, `data_root` and
        `lease_dir` are paths on the server. `exclude_gpus` are indexes or UUIDs, and `engine` is slurm for a login
        node. `provider` and `hourly_price` go into reports. A server that is not `enabled` or is `draining` takes no
        new claims. `one_job_at_a_time` makes jobs take turns, and `shutdown_after_evacuation` lets a tick turn it off.

        Raises `Unreachable` if it refuses the login, and `Held` for a new lease folder or engine while it is in use.
        """
        return self._ensure_server(given(locals()), restart_expiry=False)

    @checked
    def set_server(
        self,
        server: str,
        *,
        ssh: str | None = None,
        local: bool = False,
        password: str | None = None,
        password_env: str | None = None,
        install_key: bool = True,
        repin: bool = False,
        profile: Literal["shared", "rented"] | None = None,
        expires: Expiry = None,
        python: str | None = None,
        data_root: str | None = None,
        lease_dir: str | None = None,
        tags: Sequence[str] | None = None,
        provider: str | None = None,
        hourly_price: float | None = None,
        exclude_gpus: Sequence[str | int] | None = None,
        engine: Literal["plain", "slurm"] | None = None,
        enabled: bool | None = None,
        draining: bool | None = None,
        one_job_at_a_time: bool | None = None,
        shutdown_after_evacuation: bool | None = None,
    ) -> types.ServerChange:
        """Change a server. What is None stays, and its history stays when its address changes.

        The arguments are those of `add_server`, but a duration in `expires` starts again with each call.
        Raises as `add_server` does, and `BadInput` for a server that is not in the pool.
        """
        fields = given(locals())
        fields["name"] = self._context.server(fields.pop("server")).name
        return self._ensure_server(fields, restart_expiry=True)

    def _ensure_server(self, fields: dict[str, object], restart_expiry: bool) -> types.ServerChange:
        from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ensure_server
        from ansible_collections.gpupool.core.plugins.plugin_utils.servers.spec import ServerSpec

        if isinstance(expires := fields.get("expires"), timedelta):
            fields["expires"] = in_seconds(expires)
        return ensure_server(self._context, ServerSpec.of(**fields), restart_expiry)

    @checked
    def remove_server(
        self, name: str, *, backups: Literal["keep", "purge"] | None = None, force: bool = False
    ) -> types.ServerChange:
        """Forget a server, by its name or id. No file is touched, and its pitfalls and notes stay.

        Raises `Held` while it has claims or unsaved runs, and `BadInput` if it has backups stored elsewhere and
        `backups` does not say whether they stay in the index. One that is not in the pool raises nothing.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import remove_server

        return remove_server(self._context, name, force, backups)

    @checked
    def servers(self) -> list[types.ServerSettings]:
        """List the servers' settings, without contacting them."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.servers.listing import list_servers

        return list_servers(self._context)

    @checked
    def apply(self, file: str | Path) -> types.Applied:
        """Bring the servers to what the YAML declaration in `file` says.

        Raises `BadInput` for a fault in the file, with nothing changed. A server that fails has an `error` in the
        result, and does not hold up the others.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.servers.declaration import Applied, apply_declaration

        return Applied.of(apply_declaration(self._context, Path(file))[0])

    @checked
    def export(self, file: str | Path) -> bool:
        """Write the servers into the declaration `file`, keeping its comments, and say whether it changed.

        Raises `BadInput` if the file is no declaration, or there is no memory yet.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.servers.declaration import export_declaration

        return export_declaration(self._context, Path(file))

    @checked
    def doctor(self) -> types.Checkup:
        """Check this machine, the memory and every server. What is broken is in the result, with its remedy."""
        from gpupool.doctor import check_up

        return check_up(self._context)
