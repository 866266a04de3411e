"""The action behind gpupool.core.audit_export."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import FLAG, Arguments, PoolAction, Result, diff, fields_of
from ..plugin_utils.audit.exporting import export_audit
from ..plugin_utils.audit.listing import Selection
from ..plugin_utils.context import Context
from .audit_info import SELECTION


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        **SELECTION,
        "path": {"type": "str", "required": True},
        "format": {"type": "str", "choices": ["csv", "jsonl"]},
        "force": FLAG,
    }
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        wanted = Selection(**{name: args[name] for name in SELECTION})
        done = export_audit(context, wanted, self.controller_destination(args["path"]), args["format"], args["force"])
        return fields_of(done) | diff("", f"{done.file}: {done.lines} audit lines\n")
