"""The action behind gpupool.core.pitfall_import."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import BadInput
from ..plugin_utils.ansible_face.action import FLAG, TEXT, Arguments, PoolAction, Result, diff, fields_of
from ..plugin_utils.ansible_face.pitfall_options import FORMAT
from ..plugin_utils.context import Context
from ..plugin_utils.knowledge.exporting import rows_of
from ..plugin_utils.knowledge.files import render
from ..plugin_utils.knowledge.importing import import_pitfalls, import_starter

_MOST_IN_DIFF = 100


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "src": TEXT,
        "format": FORMAT,
        "unverified": FLAG,
        "starter": FLAG,
        "restore": FLAG,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        if bool(args["src"]) == args["starter"]:
            raise BadInput("give either `src` or `starter: true`")
        if args["restore"] and not args["starter"]:
            raise BadInput("`restore` goes with `starter: true`")
        if args["starter"]:
            result = import_starter(context, args["restore"])
        else:
            result = import_pitfalls(context, self.controller_path(args["src"]), args["format"], args["unverified"])
        shown = result.changes[:_MOST_IN_DIFF]
        before, after = rows_of(old for old, __ in shown if old), rows_of(new for __, new in shown)
        counts = fields_of(result)
        counts["left_alone"] = counts.pop("skipped")  # Ansible would report the task as skipped.
        return counts | diff(render(before, "yaml") if before else "", render(after, "yaml"))
