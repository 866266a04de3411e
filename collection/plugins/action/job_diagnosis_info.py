"""The action behind gpupool.core.job_diagnosis_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import Arguments, PoolAction, Result, fields_of
from ..plugin_utils.ansible_face.check_mode import skip_unsubmitted
from ..plugin_utils.context import Context
from ..plugin_utils.jobs.diagnose import STALL_AFTER, diagnose


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "request_id": {"type": "str", "required": True},
        "stall_after": {"type": "str", "default": STALL_AFTER},
    }
    # A host that is down is a finding, and must not take the task's host out of the play.
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        if skipped := skip_unsubmitted(context, args["request_id"]):
            return skipped
        diagnosis = diagnose(context, args["request_id"], args["stall_after"])
        return {"diagnosis": fields_of(diagnosis), "summary": diagnosis.summary(), "warnings": diagnosis.warnings}
