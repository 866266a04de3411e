"""The action behind gpupool.core.audit_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import FLAG, RAW, TEXT, Arguments, PoolAction, Result, failed, fields_of
from ..plugin_utils.audit.listing import Selection, list_audit
from ..plugin_utils.audit.verifying import verify_audit
from ..plugin_utils.context import Context

SELECTION = {
    "since": RAW,
    "until": RAW,
    **dict.fromkeys(["actor", "action", "server", "id"], TEXT),
    "last": {"type": "int"},
}


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {**SELECTION, "verify": FLAG, "head": TEXT}
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        result: Result = {}
        if args["verify"] or args["head"]:
            checked = verify_audit(context, args["head"])
            result["verification"] = fields_of(checked)
            if not checked.ok:
                return result | failed(checked.summary())
        return result | {"entries": list_audit(context, Selection(**{name: args[name] for name in SELECTION}))}
