"""The action behind gpupool.core.run."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from ..module_utils.errors import BadInput
from ..plugin_utils.ansible_face.action import (
    FLAG,
    RAW,
    TEXT,
    Arguments,
    PoolAction,
    Result,
    choice,
    command_words,
    diff,
    fields_of,
    lines,
)
from ..plugin_utils.ansible_face.misspelling import misspellings
from ..plugin_utils.backups.interval import saving_settings
from ..plugin_utils.backups.resume import continued
from ..plugin_utils.context import Context
from ..plugin_utils.runs.follow import confirm_launch
from ..plugin_utils.runs.registry import find_run, forget_run, is_closed, not_started, open_run, result_of


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "absent"),
        "request_id": TEXT,
        "name": TEXT,
        "command": RAW,
        "among": {"type": "list", "elements": "str"},
        "backup_to": TEXT,
        "backup_dest": TEXT,
        "backup_every": RAW,
        "backup_keep": {"type": "int", "default": 3},
        "resume_from": TEXT,
        "force": FLAG,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        if self._variables.get("ansible_role_name") == "gpupool.core.experiment":
            self._warn_of_misspellings()
        if args["state"] == "absent":
            if not args["request_id"]:
                raise BadInput("name the run by its request_id")
            known = find_run(context, args["request_id"])
            return {"changed": bool(known and forget_run(context, known.id, args["force"]))} | diff(
                lines([args["request_id"]]), ""
            )
        name, command = args["name"], command_words(args["command"])
        if args["resume_from"]:
            name, command = continued(context, args["resume_from"], name, command)
        if args["backup_to"] and args["backup_dest"]:
            raise BadInput("give a backup target or a backup folder, not both")
        to = Path(args["backup_dest"]) if args["backup_dest"] else args["backup_to"]
        saving = saving_settings(context, to, args["backup_every"], args["backup_keep"])
        run, is_new = open_run(context, args["request_id"], name, command, saving)
        closed = is_closed(context, run)
        if run.launched and not closed and args["among"] is not None and run.server not in args["among"]:
            raise BadInput(f"the run {run.id} is on {run.server}, which is not among this play's hosts")
        run = confirm_launch(context, run)
        if not (run.launched or command):
            raise not_started(run.id)
        progress = {"changed": is_new, "launched": run.launched, "closed": closed, "warnings": []}
        return fields_of(result_of(context, run)) | progress | diff("", lines([run.id]))

    def _warn_of_misspellings(self) -> None:
        """At once, since one may be why this task fails."""
        files = (f"{self._variables['role_path']}/{folder}/main.yml" for folder in ("defaults", "vars"))
        known = [name for file in files for name in self._loader.load_from_file(file)]
        registered = ("experiment_run", "experiment_report")
        for warning in misspellings("experiment_", self._variables.keys() - registered, known):
            self._display.warning(warning)
