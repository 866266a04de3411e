"""The action behind gpupool.core.alert_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.alerts.firing import firing_alerts
from ..plugin_utils.alerts.manage import list_rules
from ..plugin_utils.ansible_face.action import Arguments, PoolAction, Result, fields_of
from ..plugin_utils.context import Context


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {}
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        with context.memory.one_look():
            rules, firing = list_rules(context), firing_alerts(context)
        return {"rules": list(map(fields_of, rules)), "firing": list(map(fields_of, firing))}
