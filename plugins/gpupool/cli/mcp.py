"""gpupool mcp."""

from __future__ import annotations

import json
import sys
from importlib.util import find_spec
from typing import Annotated

import typer
from typer import Option

from gpupool import BadInput, PoolError

from .base import Call, command

top = typer.Typer()


@command(top, "mcp")
def mcp(
    call: Call,
    skill: Annotated[bool, Option("--skill", help="Print SKILL.md, which teaches an agent the loop.")] = False,
    config: Annotated[bool, Option("--config", help="Print the JSON with which a client starts this server.")] = False,
) -> None:
    """Offer the pool to an agent, as an MCP server on stdin and stdout."""
    if skill and config:
        raise BadInput("give --skill or --config, not both")
    if skill:
        from gpupool.mcp.skill import skill as read_skill

        call.show({"skill": read_skill()}, read_skill().rstrip())
    elif find_spec("mcp") is None:
        raise PoolError("the MCP server needs the extra `mcp`. In gpupool's clone, run: pip install '.[mcp]'")
    elif config:
        print(json.dumps({"mcpServers": {"gpupool": _launch(call)}}, indent=2))
    else:
        from gpupool.mcp.calling import Settings
        from gpupool.mcp.server import serve

        serve(Settings(call.context.memory.location, call.context.agent, call.context.timeout))


def _launch(call: Call) -> dict[str, object]:
    """Clients pass on few variables and have a PATH of their own, so the program and the memory are spelled out."""
    words = ["-P", "-m", "gpupool", "mcp", "--memory", call.context.memory.location]
    words += ["--agent", call.agent] if call.agent else []
    words += ["--timeout", f"{call.timeout:g}"] if call.timeout else []
    return {"command": sys.executable, "args": words}
