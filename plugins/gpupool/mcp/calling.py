"""Answering one call of a tool."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.names import did_you_mean
from gpupool import BadInput

from . import operations
from .outcome import Document, outcome_of
from .replies import Work
from .tools import TOOLS


@dataclass(frozen=True)
class Settings:
    """The options of `gpupool mcp`."""

    memory: str | None = None
    agent: str | None = None
    timeout: float | None = None


def answer(settings: Settings, name: str, arguments: Mapping[str, Any]) -> Document:
    return outcome_of(lambda: _reply(settings, name, arguments))


def _reply(settings: Settings, name: str, arguments: Mapping[str, Any]) -> Document:
    if name not in TOOLS:
        raise BadInput(f"there is no tool {name[:80]!r}{did_you_mean(name, TOOLS)}")
    tool = TOOLS[name]
    checked = tool.check(arguments)
    # Each call has its own, so calls share nothing but the memory.
    context = Context(
        settings.memory, checked["agent"] or settings.agent, not checked.get("apply", True), settings.timeout
    )
    if not tool.is_long:
        return tool.call(context, checked).document()
    if context.dry_run:
        return Work[Document](state="planned", result=tool.call(context, checked).document()).document()
    if job_id := checked.get("request_id"):  # It may have been made up just now.
        arguments = {**arguments, "request_id": job_id}
    operation_id = operations.start(context, name, arguments, job_id)
    return operations.read(context, operation_id, checked["wait_seconds"]).reply().document()
