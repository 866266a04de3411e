"""The action behind gpupool.core.quota_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import TEXT, Arguments, PoolAction, Result, fields_of
from ..plugin_utils.context import Context
from ..plugin_utils.quotas.manage import list_quotas


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"for_agent": TEXT, "server": TEXT}
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        return {"quotas": list(map(fields_of, list_quotas(context, **args)))}
