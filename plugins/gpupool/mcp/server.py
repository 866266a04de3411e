"""The tools on the MCP SDK."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from .calling import Settings, answer
from .outcome import is_error
from .replies import as_text
from .skill import instructions
from .tool import Tool
from .tools import TOOLS

_MOST_CALLS_AT_ONCE = 64


def build_server(settings: Settings) -> Server[Any]:
    """The low-level server, since the SDK's other one ignores unknown arguments and indents its replies."""
    # Apart from the SDK's own threads, one of which reads stdin.
    threads = anyio.CapacityLimiter(_MOST_CALLS_AT_ONCE)

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_listed, TOOLS.values())))

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        outcome = await anyio.to_thread.run_sync(
            answer, settings, call.name, call.arguments or {}, limiter=threads, abandon_on_cancel=True
        )
        content: list[types.ContentBlock] = [types.TextContent(text=as_text(outcome))]
        if is_error(outcome):
            return types.CallToolResult(content=content, is_error=True)
        return types.CallToolResult(content=content, structured_content=outcome)

    return Server(
        "gpupool",
        version=version("gpupool"),
        instructions=instructions(),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve(settings: Settings) -> None:
    """Meanwhile the SDK points descriptors 0 and 1 elsewhere, so no child can read or write the protocol."""

    async def run() -> None:
        server = build_server(settings)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    try:
        anyio.run(run)
    except* BrokenPipeError:
        pass  # The client has left without waiting for a reply.


def _listed(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema(),
        output_schema=tool.output_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only, destructive_hint=tool.destructive, idempotent_hint=tool.idempotent
        ),
    )
