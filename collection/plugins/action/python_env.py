"""The action behind gpupool.core.python_env."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import (
    TEXT,
    TEXTS,
    Arguments,
    PoolAction,
    Result,
    choice,
    diff,
    fields_of,
    lines,
)
from ..plugin_utils.context import Context

# From the module that does the work, so that it is imported once, and not in each host's fork.
from ..plugin_utils.environments.ensure import EnvironmentRequest
from ..plugin_utils.workspaces.environment import prepare_environment


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present"),
        "server": TEXT,
        "packages": {"type": "raw", "default": []},
        "requirements": TEXTS,
        "extras": TEXTS,
        "conda_packages": {"type": "raw", "default": []},
        "name": TEXT,
        "installer": choice("auto", "pip", "uv"),
        "on_conflict": choice("fail", "replace", "isolate"),
        "claim": TEXT,
        "src": TEXT,
        "remote_src": TEXT,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        request = EnvironmentRequest(
            **{key: args[key] for key in ("extras", "name", "installer", "on_conflict")},
            packages=_specifiers(args["packages"]),
            conda_packages=_specifiers(args["conda_packages"]),
            requirements=[self.controller_path(path) for path in args["requirements"]],
            source_root=self.controller_path(args["src"]) if args["src"] else None,
            source_dir=args["remote_src"],
        )
        environment = prepare_environment(context, self.server_name(args), request, args["claim"])
        return fields_of(environment) | diff(
            lines(environment.replaced), lines(environment.installed or environment.missing)
        )


def _specifiers(value: object) -> list[str]:
    """Ansible's own lists would cut `numpy>=1,<2` at its comma."""
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]
