"""The action behind gpupool.core.access."""

from __future__ import annotations

import os
from typing import Any, ClassVar

from ..module_utils.errors import BadInput
from ..plugin_utils.access.grants import Grant, grant_access, revoke_access
from ..plugin_utils.ansible_face.action import RAW, TEXT, Arguments, PoolAction, Result, choice, diff, fields_of, lines
from ..plugin_utils.context import Context


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "absent"),
        "server": TEXT,
        "name": {"type": "str", "required": True},
        "key": {"type": "str", "no_log": False},
        "expires": RAW,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        servers = [self.server_name(args)]
        context.carriers.clear()  # Under `become` the key would let the guest into another account.
        if args["state"] == "absent":
            change = revoke_access(context, args["name"], servers)
        elif args["key"]:
            file = self.controller_path(args["key"][:255])
            key = str(file) if os.path.isfile(file) else args["key"]
            change = grant_access(context, key, args["expires"], servers, name=args["name"])
        else:
            raise BadInput("state: present needs the key")
        return fields_of(change) | diff(_listed(change.before), _listed(change.grants))


def _listed(grants: list[Grant]) -> str:
    return lines([f"{each.summary()} until {each.expires_at}" for each in grants])
