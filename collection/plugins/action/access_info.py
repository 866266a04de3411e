"""The action behind gpupool.core.access_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.access.grants import list_grants
from ..plugin_utils.ansible_face.action import TEXTS, Arguments, PoolAction, Result
from ..plugin_utils.context import Context


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"servers": TEXTS}
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        return list_grants(context, args["servers"]).model_dump(mode="json", include={"grants", "warnings"})
