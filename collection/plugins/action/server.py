"""The action behind gpupool.core.server."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import FLAG, RAW, TEXT, Arguments, PoolAction, Result, choice, diff
from ..plugin_utils.context import Context
from ..plugin_utils.servers.manage import ensure_server, remove_server
from ..plugin_utils.servers.spec import ServerSpec


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "name": {"type": "str", "required": True},
        "state": choice("present", "absent"),
        "ssh": TEXT,
        "local": {"type": "bool"},
        "password": {"type": "str", "no_log": True},
        "password_env": {"type": "str", "no_log": False},
        "install_key": {"type": "bool", "default": True},
        "repin": FLAG,
        "python": TEXT,
        "data_root": TEXT,
        "lease_dir": TEXT,
        "profile": {"type": "str", "choices": ["shared", "rented"]},
        "engine": {"type": "str", "choices": ["plain", "slurm"]},
        "enabled": {"type": "bool"},
        "draining": {"type": "bool"},
        "one_job_at_a_time": {"type": "bool"},
        "shutdown_after_evacuation": {"type": "bool"},
        "expires": RAW,
        "tags": {"type": "list", "elements": "str"},
        "provider": TEXT,
        "hourly_price": {"type": "float"},
        "exclude_gpus": {"type": "list", "elements": "str"},
        "force": FLAG,
        "backups": {"type": "str", "choices": ["purge", "keep"]},
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        force = args.pop("force")
        if args["state"] == "absent":
            change = remove_server(context, args["name"], force, args["backups"])
            if change.id is None:  # A name that is already absent is no typing error in a playbook.
                change.warnings = []
        else:
            change = ensure_server(context, ServerSpec.of(**args))
        shown = change.model_dump(
            mode="json", include={"name", "id", "changed", "warnings", "remaining", "purged_backups", "kept_backups"}
        )
        return shown | {"server": change.after} | diff(change.before, change.after)
