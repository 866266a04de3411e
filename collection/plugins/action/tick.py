"""The action behind gpupool.core.tick."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import TEXTS, Arguments, PoolAction, Result, diff, failed, fields_of, lines
from ..plugin_utils.context import Context
from ..plugin_utils.timers.tick import DEFAULT_GRACE_SECONDS, tick


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "servers": TEXTS,
        "grace": {"type": "float", "default": DEFAULT_GRACE_SECONDS},
    }
    # It works on many servers at once, and the task's connection may not be used from a thread.
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        outcome = tick(context, args["servers"], args["grace"])
        result = fields_of(outcome) | diff("", lines(outcome.actions()))
        if outcome.failures:
            summary = "; ".join(failure.summary() for failure in outcome.failures)
            result |= failed(f"work is at risk: {summary}")
        return result
