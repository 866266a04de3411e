from __future__ import annotations

from typing import Annotated

from pydantic import Field

from gpupool import types

from .base import Methods
from .checking import checked


class TimerMethods(Methods):
    """Ticks, and the timer that makes them."""

    @checked
    def tick(self, *servers: str, grace: Annotated[float, Field(ge=0, le=3600)] = 30) -> types.TickResult:
        """Act on the timers once: start waiting jobs, warn, back up, release, evacuate and retire.

        `grace` is the seconds between TERM and KILL for an overdue job. It raises only if the memory cannot be used:
        what fails on a server is in the result's `failures`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.timers.tick import tick

        return tick(self._context, servers, grace)

    @checked
    def install_timer(
        self,
        server: str | None = None,
        *,
        every: str | float = "5m",
        scheduler: types.Scheduler = "auto",
        program: str | None = None,
        memory_there: str | None = None,
        force: bool = False,
    ) -> types.TimerChange:
        """Have this machine, or a server that has gpupool installed, tick `every` few minutes.

        The `scheduler` is cron or a systemd user timer. `program` is gpupool's path on that machine, and `memory_there`
        this memory as that machine reaches it. Raises `PoolError`, with nothing installed, unless a trial there reaches
        the memory and, without `force`, the servers.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.timers.schedule import Machine, install_timer

        machine = Machine.of(self._context, server)
        return install_timer(self._context, machine, every, scheduler, program, memory_there, force)

    @checked
    def remove_timer(self, server: str | None = None) -> types.TimerChange:
        """Remove this memory's timer from this machine or a server. One that is not installed raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.timers.schedule import Machine, remove_timer

        return remove_timer(self._context, Machine.of(self._context, server))

    @checked
    def timer(self, server: str | None = None) -> types.Timer:
        """Show this memory's timer on this machine or a server, and the end of its log."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.timers.schedule import Machine, timer_status

        return timer_status(self._context, Machine.of(self._context, server))

    @checked
    def check_logins(self) -> types.LoginCheck:
        """Log in anew to the memory and to every server, as a tick from this program would."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.timers.reach import check_reach

        return check_reach(self._context)
