"""The action behind gpupool.core.alert."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import BadInput
from ..plugin_utils.alerts.manage import add_rule, remove_rule
from ..plugin_utils.ansible_face.action import RAW, TEXTS, Arguments, PoolAction, Result, choice, diff, fields_of
from ..plugin_utils.context import Context


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "absent"),
        "name": {"type": "str", "required": True},
        "conditions": TEXTS,
        # Not a list, which Ansible would make by cutting one URL at its commas.
        "urls": {"type": "raw", "no_log": True},
        "url_variables": TEXTS,
        "url_files": TEXTS,
        "above": RAW,
        "below": RAW,
        "hold": RAW,
        "servers": TEXTS,
        "tags": TEXTS,
    }
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        if args["state"] == "absent":
            change = remove_rule(context, args["name"])
        else:
            urls = [args["urls"]] if isinstance(args["urls"], str) else args["urls"] or []
            if not (isinstance(urls, list) and all(isinstance(url, str) for url in urls)):
                raise BadInput("`urls` is an Apprise URL or a list of them")
            files = [path if "://" in path else self.controller_destination(path) for path in args["url_files"]]
            terms = {key: args[key] for key in ("above", "below", "hold", "servers", "tags")}
            change = add_rule(context, args["name"], args["conditions"], urls, args["url_variables"], files, **terms)
        return fields_of(change) | diff(change.before, change.after)
