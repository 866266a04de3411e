"""The action behind gpupool.core.backup."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import BadInput
from ..plugin_utils.ansible_face.action import (
    FLAG,
    TEXT,
    Arguments,
    PoolAction,
    Result,
    choice,
    diff,
    failed,
    fields_of,
    lines,
)
from ..plugin_utils.backups.create import Labels, backup_run, backup_server, backup_workspace
from ..plugin_utils.backups.index import reindex
from ..plugin_utils.backups.restore import restore_backup, verify_backup
from ..plugin_utils.context import Context
from ..plugin_utils.names import local_path


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "restored", "verified", "indexed"),
        "run": TEXT,
        "server": TEXT,
        "workspace": TEXT,
        "scope": choice("auto", "outputs", "evacuation"),
        "to": TEXT,
        "summary": TEXT,
        "purpose": TEXT,
        "id": TEXT,
        "dest": TEXT,
        "to_server": TEXT,
        "salvage": FLAG,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        if args["state"] in ("restored", "verified") and not args["id"]:
            raise BadInput("name the backup by its id, or by its run's")
        if args["state"] == "restored":
            restored = restore_backup(context, args["id"], args["dest"], args["to_server"])
            return fields_of(restored) | diff("", lines(restored.restored))
        if args["state"] == "verified":
            found = verify_backup(context, args["id"])
            return fields_of(found) | _failure([f"{path} does not match the manifest" for path in found.damaged])
        if args["to"] and args["dest"]:
            raise BadInput("give to or dest, not both")
        to = local_path(args["dest"]) if args["dest"] else args["to"]
        if args["state"] == "indexed":
            indexed = reindex(context, [str(to)] if to else [], args["salvage"])
            return fields_of(indexed) | diff("", lines([each.location for each in indexed.backups]))
        settings = to, args["scope"], Labels(args["summary"], args["purpose"])
        if args["run"]:
            backup = backup_run(context, args["run"], *settings)
        elif args["workspace"]:
            backup = backup_workspace(context, self.server_name(args), args["workspace"], *settings)
        else:
            saved = backup_server(context, self.server_name(args), *settings)
            copied = [f"{each.workspace}/{path}" for each in saved.backups for path in each.copied]
            return fields_of(saved) | diff("", lines(copied)) | _failure(saved.failures)
        return fields_of(backup) | diff("", lines(backup.copied))


def _failure(reasons: list[str]) -> Result:
    return failed("; ".join(reasons[:10])) if reasons else {}
