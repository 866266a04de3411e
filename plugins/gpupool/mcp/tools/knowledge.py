"""Pitfalls and notes."""

from __future__ import annotations

from typing import Annotated

from pydantic import AliasChoices, Field

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import notes, record
from ansible_collections.gpupool.core.plugins.plugin_utils.search.ask import search
from ansible_collections.gpupool.core.plugins.plugin_utils.search.verdict import Verdict

from ..replies import Changed, Page, Reply, View, page_of
from ..tool import tool
from .arguments import Offset, ServerId

Key = Annotated[
    str, Field(description="A pitfall's key or title", validation_alias=AliasChoices("key", "pitfall_id", "id"))
]

_OTHER_SEVERITIES = {
    **dict.fromkeys(("high", "error", "severe", "fatal", "blocker", "major"), "critical"),
    **dict.fromkeys(("medium", "moderate", "warn", "normal"), "warning"),
    **dict.fromkeys(("low", "minor", "tip", "note"), "info"),
}


class Advice(View):
    kind: str
    key: str
    title: str
    workaround: str = Field(description="Of a note its text, and of a dataset or backup its place")
    server: str | None = None
    score: float
    verified: bool = True
    worked: int = 0
    did_not_work: int = 0


class Found(Reply):
    verdict: Verdict = Field(description="With `unsure`, check that a hit really fits before using it")
    doubt: str | None = None
    hits: list[Advice]


class Pitfall(View):
    key: str
    title: str
    description: str
    workaround: str
    severity: str
    server: str | None
    provider: str | None = None
    verified: bool = True
    worked: int = 0
    did_not_work: int = 0


class Pitfalls(Page):
    pitfalls: list[Pitfall]


class Recorded(Changed):
    key: str
    title: str
    workaround: str
    severity: str
    server: str | None
    worked: int = 0
    did_not_work: int = 0


@tool(read_only=True)
def query_troubleshooting(
    context: Context,
    query: Annotated[str, Field(description="An error as it was printed, the end of a log, or a question")],
    server_id: Annotated[str | None, Field(description="Leave out what concerns only other servers")] = None,
) -> Found:
    """Search what the pool has learnt. Call this on any error, before you try a fix."""
    result = search(context, query, server_id)
    return Found.of(result, hits=list(map(Advice.of, result.hits)))


@tool()
def record_pitfall(
    context: Context,
    title: Annotated[str, Field(description="Recording the same title again updates that pitfall")],
    description: Annotated[str, Field(description="What happens, with the exact error")],
    workaround: Annotated[str, Field(description="What solved it")],
    server_id: Annotated[str | None, Field(description="The server that it concerns; else the whole pool")] = None,
    severity: Annotated[str | None, Field(description="critical, warning (the default) or info")] = None,
) -> Recorded:
    """Record a problem that you solved, so that the next agent finds the fix. Secrets in it are masked."""
    severity = severity and _OTHER_SEVERITIES.get(severity.strip().lower(), severity)
    recorded = record.record_pitfall(context, title, description, workaround, severity, server_id)
    if (old := recorded.before.get("workaround", recorded.workaround)) != recorded.workaround:
        recorded.warnings.append(f"a pitfall of this title was known, and this replaces its workaround: {old}")
    return Recorded.of(recorded)


@tool()
def vote_pitfall(context: Context, key: Key, worked: bool) -> Recorded:
    """Say whether a pitfall's workaround worked for you."""
    return Recorded.of(record.vote(context, key, worked))


@tool(read_only=True)
def list_pitfalls(context: Context, server_id: ServerId | None = None, offset: Offset = 0) -> Pitfalls:
    """The pitfalls in full, or those that concern one server. For an error, use query_troubleshooting."""
    known = list(map(Pitfall.of, record.list_pitfalls(context, server_id)))
    entries, end = page_of(known, offset)
    return Pitfalls(pitfalls=entries, total=len(known), next_offset=end)


@tool(destructive=True)
def remove_pitfall(
    context: Context,
    key: Key,
    server_id: Annotated[str | None, Field(description="Whose pitfall, where several have that title")] = None,
) -> Changed:
    """Delete a pitfall that is wrong or no longer applies."""
    scope = record.scope_named(context, server_id, None) if server_id else None
    removed = record.remove_pitfall(context, key, scope)
    return Changed(changed=bool(removed), warnings=[] if removed else [f"there is no pitfall {key[:200]!r}"])


@tool(destructive=True)
def set_note(
    context: Context,
    server_id: ServerId,
    topic: str,
    text: Annotated[str, Field(description="It replaces the topic's note; empty removes that")],
) -> Changed:
    """Keep a fact about a server, such as where its fast disk is. get_servers shows it to everyone."""
    return Changed.of(notes.set_note(context, server_id, topic, text or None))
