"""Following long work."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context

from .. import operations
from ..replies import Page, View, Work, page_of
from ..tool import Wait, tool
from .arguments import Offset


class OperationEntry(View):
    id: str
    tool: str
    agent: str
    state: operations.State
    started_at: datetime
    job_id: str | None = None
    progress: str | None = None


class Operations(Page):
    operations: list[OperationEntry]


@tool(read_only=True)
def get_operation(context: Context, operation_id: str, wait_seconds: Wait = 0) -> Work[dict[str, Any]]:
    """How long work stands. When it is done, `result` is what its tool returns; if it failed, this gives its error."""
    return operations.read(context, operation_id, wait_seconds).reply()


@tool(read_only=True)
def list_operations(context: Context, offset: Offset = 0) -> Operations:
    """The long work that was started from this machine, newest first, also by earlier sessions."""
    known = list(map(OperationEntry.of, operations.newest_first(context)))
    entries, end = page_of(known, offset)
    return Operations(operations=entries, total=len(known), next_offset=end)
