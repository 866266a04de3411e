"""The action behind gpupool.core.dataset."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import BadInput
from ..plugin_utils.ansible_face.action import (
    FLAG,
    TEXT,
    TEXTS,
    Arguments,
    PoolAction,
    Result,
    choice,
    diff,
    failed,
    fields_of,
    lines,
)
from ..plugin_utils.context import Context
from ..plugin_utils.datasets.registry import add_dataset, remove_dataset
from ..plugin_utils.datasets.scan import scan_datasets
from ..plugin_utils.datasets.verify import fault_in, verify_datasets


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "absent", "verified", "scanned"),
        "server": TEXT,
        "name": TEXT,
        "path": TEXT,
        "kind": {"type": "str", "choices": ["dataset", "model"]},
        "source": TEXT,
        "content": FLAG,
        "caches": TEXTS,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        server, name = self.server_name(args), args["name"]
        if args["state"] == "verified":
            return _verified(context, server, name, args["content"])
        if args["state"] == "scanned":
            scan = scan_datasets(context, server, register=True, caches=args["caches"])
            added = [f"{each.name}: {each.path}" for each in scan.found if each.state == "registered"]
            warnings = [f"{each.name} on {server}: {each.detail}" for each in scan.found if each.detail]
            return fields_of(scan) | {"warnings": warnings} | diff("", lines(added))
        if name is None:
            raise BadInput(f"state={args['state']} needs a name")
        if args["state"] == "absent":
            removed = remove_dataset(context, server, name)
            return {"changed": True} | diff(fields_of(removed), {}) if removed else {}
        change = add_dataset(context, server, name, args["path"], args["kind"], args["source"], standing=True)
        after = change.model_dump(mode="json", exclude={"changed", "warnings"})
        return fields_of(change) | diff(fields_of(change.before) if change.before else {}, after)


def _verified(context: Context, server: str, name: str | None, content: bool) -> Result:
    verdicts = verify_datasets(context, server, name, content)
    changes = [f"{each.name}: {each.state}" for each in verdicts if each.changed]
    result = {"changed": bool(changes), "datasets": list(map(fields_of, verdicts))} | diff("", lines(changes))
    if fault := fault_in(verdicts):
        result |= failed(str(fault), fault.kind)
    return result
