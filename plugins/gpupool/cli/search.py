"""gpupool search."""

from __future__ import annotations

import os
import re
import shlex
import sys
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from . import options
from .base import Call, command, warn

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Hit
    from ansible_collections.gpupool.core.plugins.plugin_utils.search.ask import SearchResult

top = typer.Typer()

_RECORD_IT = "Once it is solved, record it with: gpupool pitfall add"
_CONTENT = {"pitfall": "Workaround", "note": "Note", "dataset": "Stored at", "backup": "Stored at"}


# Errors begin with a dash too: "-bash: nvcc: command not found". A -h would be found in that.
@command(top, "search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def search(
    call: Call,
    words: Annotated[list[str], Argument(metavar="TEXT", help="An error or a question; - reads a log from stdin.")],
    server: options.OnlyServer = None,
    kind: Annotated[list[str] | None, Option(help="Only pitfall, note, dataset or backup. Can be repeated.")] = None,
    limit: Annotated[int, Option(help="The most hits to show.")] = 5,
    semantic: Annotated[
        bool | None, Option(help="Also compare by meaning, with a model; else GPUPOOL_SEMANTIC.", show_default=False)
    ] = None,
) -> None:
    """Ask the memory about an error."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.search import ask

    mistyped = [word for word in words if re.fullmatch(r"--?\w\S*", word)]
    if mistyped and "--" not in sys.argv:
        raise typer.BadParameter(f"there is no option {mistyped[0]}; to search for it, put -- before the text")
    if len(words) == 1 and os.path.isfile(words[0]):
        warn([f"this searches for the name; to search the file: gpupool search - < {shlex.quote(words[0])}"])
    text = ask.read_query(sys.stdin.buffer) if words == ["-"] else " ".join(words)
    result = ask.search(call.context, text, server, kind or (), limit, semantic)
    warn(result.warnings)
    call.show(result, "\n\n".join(_paragraphs(result)))


def _paragraphs(result: SearchResult) -> list[str]:
    if result.verdict == "unsure":
        heading = f"No sure match: {result.doubt}. These come closest, but may not apply:"
        return [heading, *map(_in_full, result.hits), *[_RECORD_IT] * (result.hits[0].kind in ("pitfall", "note"))]
    if result.verdict == "match":
        return ["This is known:", _in_full(result.hits[0]), *_titles("Less likely:", result.hits[1:])]
    return [f"Nothing matches. {_RECORD_IT}", *_titles("Faintly similar:", result.hits)]


def _titles(heading: str, hits: list[Hit]) -> list[str]:
    return ["\n  ".join([heading, *map(_title, hits)])] if hits else []


def _title(hit: Hit) -> str:
    return f"{hit.title} ({hit.kind} {hit.key}, score {hit.score:.2f})"


def _in_full(hit: Hit) -> str:
    rows = {
        "Matched line": hit.line,
        "Server": hit.server,
        "Provider": hit.provider,
        _CONTENT[hit.kind] + ("" if hit.verified else " (not verified on this pool)"): hit.workaround,
        "Votes": f"{hit.worked} worked, {hit.did_not_work} did not" if hit.worked or hit.did_not_work else None,
    }
    body = (f"  {label}: {textwrap.indent(text, '    ').strip()}" for label, text in rows.items() if text)
    return "\n".join([_title(hit), *body])
