from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from gpupool import types

from .base import Methods
from .checking import checked


class AlertMethods(Methods):
    """Alerts."""

    @checked
    def add_alert(
        self,
        name: str,
        *,
        when: str | Sequence[str],
        notify: str | Sequence[str] = (),
        notify_env: str | Sequence[str] = (),
        notify_file: str | Path | Sequence[str | Path] = (),
        above: str | float | None = None,
        below: str | float | None = None,
        hold: str | float | timedelta | None = None,
        servers: str | Sequence[str] = (),
        tags: str | Sequence[str] = (),
    ) -> types.RuleChange:
        """Add a rule, or replace the one of that name. Each tick checks it.

        `when` has conditions such as gpu_temperature, with the threshold `above` or `below`; they must last for `hold`.
        Apprise URLs come from `notify`, the variables `notify_env` or the files `notify_file`.
        Raises `BadInput` for an unknown condition, or a URL that Apprise does not take.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import add_rule

        urls = _listed(notify), _listed(notify_env), _listed(notify_file)
        return add_rule(self._context, name, _listed(when), *urls, above, below, hold, _listed(servers), _listed(tags))

    @checked
    def alerts(self) -> list[types.RuleView]:
        """List the rules, each with what fires and what is undelivered."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import list_rules

        return list_rules(self._context)

    @checked
    def firing_alerts(self) -> list[types.AlertView]:
        """List what fired at the last check."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.firing import firing_alerts

        return firing_alerts(self._context)

    @checked
    def remove_alert(self, name: str) -> types.RuleChange:
        """Remove a rule, with its saved URLs and undelivered messages. One that is not on record raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import remove_rule

        return remove_rule(self._context, name)

    @checked
    def test_alert(self, name: str) -> list[types.Delivery]:
        """Send a test message to each URL of a rule.

        A message that is not delivered is a result. Raises `BadInput` for an unknown rule.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import send_test

        return send_test(self._context, name)

    @checked
    def check_alerts(self, *servers: str) -> types.AlertCheck:
        """Check the rules now and send what is due, without the rest of a tick.

        A message that is not delivered raises nothing.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.check import check_now

        return check_now(self._context, servers)


def _listed(value: str | Path | Sequence[str | Path]) -> list[str]:
    return [str(value)] if isinstance(value, str | Path) else list(map(str, value))
