"""The action behind gpupool.core.job_metrics_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import Arguments, PoolAction, Result, fields_of
from ..plugin_utils.ansible_face.check_mode import skip_unsubmitted
from ..plugin_utils.context import Context
from ..plugin_utils.jobs.metrics import metrics


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"request_id": {"type": "str", "required": True}}

    def perform(self, context: Context, args: Arguments) -> Result:
        if skipped := skip_unsubmitted(context, args["request_id"]):
            return skipped
        found = metrics(context, args["request_id"])
        return {"metrics": fields_of(found), "summary": found.describe()}
