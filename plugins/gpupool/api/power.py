from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta

from gpupool import BadInput, types

from .base import Methods
from .checking import checked


class PowerMethods(Methods):
    """Power and fans."""

    @checked
    def reboot(
        self,
        *servers: str,
        tags: Sequence[str] = (),
        batch: int = 1,
        wait: str | timedelta | None = None,
        backup: types.Saving = "auto",
        within: str | timedelta = "15m",
        yes: bool = False,
        force: bool = False,
    ) -> types.PowerResult:
        """Drain, back up, reboot, and check that the GPUs are back. It needs root.

        Servers go down `batch` at a time, may `wait` so long for their work to end, and must be back `within` a time.
        `backup` says what is saved first. Raises `BadInput` without `yes`, and `Held` for a server in use. What fails
        once a server is drained is in the result's `failures`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.power.batches import switch_power
        from ansible_collections.gpupool.core.plugins.plugin_utils.power.request import Request

        return switch_power(self._context, Request("reboot", yes, force, batch, backup, wait, within), servers, tags)

    @checked
    def shutdown(
        self,
        *servers: str,
        tags: Sequence[str] = (),
        batch: int = 1,
        wait: str | timedelta | None = None,
        backup: types.Saving = "auto",
        within: str | timedelta = "15m",
        yes: bool = False,
        force: bool = False,
    ) -> types.PowerResult:
        """Drain, back up, shut down and disable. It needs root, and nothing here turns a server on again.

        The arguments are those of `reboot`. With `backup="evacuation"` it goes off only after everything on it is saved
        and verified. Raises as `reboot` does.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.power.batches import switch_power
        from ansible_collections.gpupool.core.plugins.plugin_utils.power.request import Request

        return switch_power(self._context, Request("shutdown", yes, force, batch, backup, wait, within), servers, tags)

    @checked
    def power_status(self, *servers: str, tags: Sequence[str] = (), sudo: bool = False) -> list[types.ServerPower]:
        """Show each GPU's power draw, cap and its range, and the fans. `sudo` reads as root, which ipmitool needs."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.power.status import power_status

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
    ) -> types.PowerSettings:
        """Cap the power of GPUs until the next reboot. It needs root.

        `watts` may be a share of the card's default, such as "70%". `gpus` are UUIDs or indexes, else all.
        Raises `BadInput` without `yes`, or outside a card's range.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.power.caps import set_cap

        return set_cap(self._context, watts, servers, tags, gpus, yes, force)

    @checked
    def reset_power_cap(
        self, *servers: str, gpus: Sequence[str] = (), tags: Sequence[str] = (), yes: bool = False
    ) -> types.PowerSettings:
        """Put the cards' default power cap back. It needs root.

        `gpus` are UUIDs or indexes, else all. Raises `BadInput` without `yes`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.power.caps import set_cap

        return set_cap(self._context, None, servers, tags, gpus, yes)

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
    ) -> types.PowerSettings:
        """Set the fans to a `speed` from 60 to 100 percent, or to a `profile` of the firmware. It needs root.

        `only` names fans or their chips. Raises `BadInput` without `yes`, or with neither a speed nor a profile.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.power.fans import set_fans

        if speed is None and profile is None:
            raise BadInput("give a speed or a profile")
        return set_fans(self._context, speed, profile, servers, tags, only, yes, force)

    @checked
    def reset_fans(
        self, *servers: str, only: Sequence[str] = (), tags: Sequence[str] = (), yes: bool = False
    ) -> types.PowerSettings:
        """Put back the fan policy that was there. It needs root.

        `only` names fans or their chips. Raises `BadInput` without `yes`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.power.fans import set_fans

        return set_fans(self._context, None, None, servers, tags, only, yes)
