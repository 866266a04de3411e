"""The part of `Pool` for alerts."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.alerts import manage
from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.check import Checked, check_now
from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.delivery import Delivery
from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.firing import AlertView, firing_alerts
from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.views import RuleView
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context

from .checking import checked


class AlertsMethods:
    _context: Context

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
    ) -> manage.RuleChange:
        """Replaces a rule of that name. `hold` is how long a condition must last before it fires."""
        urls = _listed(notify), _listed(notify_env), _listed(notify_file)
        scope = _listed(servers), _listed(tags)
        return manage.add_rule(self._context, name, _listed(when), *urls, above, below, hold, *scope)

    @checked
    def alerts(self) -> list[RuleView]:
        """The rules, each with what fires and what is undelivered."""
        return manage.list_rules(self._context)

    @checked
    def firing_alerts(self) -> list[AlertView]:
        return firing_alerts(self._context)

    @checked
    def remove_alert(self, name: str) -> manage.RuleChange:
        return manage.remove_rule(self._context, name)

    @checked
    def test_alert(self, name: str) -> list[Delivery]:
        """A message that is not delivered is a result, and raises nothing."""
        return manage.send_test(self._context, name)

    @checked
    def check_alerts(self, *servers: str) -> Checked:
        return check_now(self._context, servers)


def _listed(value: str | Path | Sequence[str | Path]) -> list[str]:
    return [str(value)] if isinstance(value, str | Path) else list(map(str, value))
