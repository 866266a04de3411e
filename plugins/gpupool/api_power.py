"""The part of `Pool` that reboots and shuts down servers, and sets power caps and fans."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.power import caps, fans
from ansible_collections.gpupool.core.plugins.plugin_utils.power.batches import switch_power
from ansible_collections.gpupool.core.plugins.plugin_utils.power.readings import ServerPower
from ansible_collections.gpupool.core.plugins.plugin_utils.power.request import PowerResult, Request, Saving
from ansible_collections.gpupool.core.plugins.plugin_utils.power.settings import Settings
from ansible_collections.gpupool.core.plugins.plugin_utils.power.status import power_status

from .checking import checked


class PowerMethods:
    _context: Context

    @checked
    def reboot(
        self,
        *servers: str,
        tags: Sequence[str] = (),
        batch: int = 1,
        wait: str | timedelta | None = None,
        backup: Saving = "auto",
        within: str | timedelta = "15m",
        yes: bool = False,
        force: bool = False,
    ) -> PowerResult:
        """A refusal raises. What fails once a server is drained is in the result's `failures`."""
        return switch_power(self._context, Request("reboot", yes, force, batch, backup, wait, within), servers, tags)

    @checked
    def shutdown(
        self,
        *servers: str,
        tags: Sequence[str] = (),
        batch: int = 1,
        wait: str | timedelta | None = None,
        backup: Saving = "auto",
        within: str | timedelta = "15m",
        yes: bool = False,
        force: bool = False,
    ) -> PowerResult:
        """As `reboot`. With `backup="evacuation"`, only after everything on it is saved and verified."""
        return switch_power(self._context, Request("shutdown", yes, force, batch, backup, wait, within), servers, tags)

    @checked
    def power_status(self, *servers: str, tags: Sequence[str] = (), sudo: bool = False) -> list[ServerPower]:
        return power_status(self._context, servers, tags, sudo)

    @checked
    def set_power_cap(
        self,
        *servers: str,
        watts: str | float,
        gpus: Sequence[str] = (),
        tags: Sequence[str] = (),
        yes: bool = False,
        force: bool = False,
    ) -> Settings:
        """`watts` may be a share of the card's default, such as "70%"."""
        return caps.set_cap(self._context, watts, servers, tags, gpus, yes, force)

    @checked
    def reset_power_cap(
        self, *servers: str, gpus: Sequence[str] = (), tags: Sequence[str] = (), yes: bool = False
    ) -> Settings:
        return caps.set_cap(self._context, None, servers, tags, gpus, yes)

    @checked
    def set_fans(
        self,
        *servers: str,
        speed: int | None = None,
        profile: str | None = None,
        only: Sequence[str] = (),
        tags: Sequence[str] = (),
        yes: bool = False,
        force: bool = False,
    ) -> Settings:
        """`only` names fans or their chips."""
        if speed is None and profile is None:
            raise BadInput("give a speed or a profile")
        return fans.set_fans(self._context, speed, profile, servers, tags, only, yes, force)

    @checked
    def reset_fans(
        self, *servers: str, only: Sequence[str] = (), tags: Sequence[str] = (), yes: bool = False
    ) -> Settings:
        return fans.set_fans(self._context, None, None, servers, tags, only, yes)
