"""The action behind gpupool.core.lockdown_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import TEXTS, Arguments, PoolAction, Result
from ..plugin_utils.context import Context
from ..plugin_utils.lockdown.manage import show_lockdowns


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"servers": TEXTS}
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        return show_lockdowns(context, args["servers"]).model_dump(mode="json", include={"servers", "warnings"})
