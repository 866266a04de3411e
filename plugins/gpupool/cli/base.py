"""What every command shares: the common options, and output as text or JSON."""

from __future__ import annotations

import inspect
import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, TextIO, TypeVar

import typer

from ansible_collections.gpupool.core.plugins.plugin_utils.names import printable

from .help_layout import Command, Group

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context

F = TypeVar("F", bound=Callable[..., None])

_COMMON = {
    "as_json": (Annotated[bool, typer.Option("--json", help="Print one JSON document.")], False),
    "agent": (Annotated[str | None, typer.Option(help="Who acts; else GPUPOOL_AGENT, else user@host.")], None),
    "memory": (
        Annotated[str | None, typer.Option(help="A folder or ssh://user@host:port/path; else GPUPOOL_MEMORY.")],
        None,
    ),
    "timeout": (
        Annotated[
            float | None, typer.Option(min=0.1, help="Seconds for a host to answer; else GPUPOOL_TIMEOUT, else 15.")
        ],
        None,
    ),
    "dry_run": (Annotated[bool, typer.Option("--dry-run", "--check", help="Say what would change.")], False),
}
_warned: list[str] = []


class Finished(Exception):
    """The command has said all there is to say, and ends with this exit code."""

    def __init__(self, exit_code: int) -> None:
        self.exit_code = exit_code


@dataclass
class Call:
    as_json: bool
    agent: str | None
    memory: str | None
    timeout: float | None
    dry_run: bool = False

    @cached_property
    def context(self) -> Context:
        from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context

        from .meter import Meter

        context = Context(self.memory, self.agent, self.dry_run, self.timeout)
        context.on_progress = Meter()
        return context

    def show(self, document: object, text: str | Callable[[], None]) -> None:
        if self.as_json:
            from pydantic_core import to_jsonable_python

            print(json.dumps(to_jsonable_python(document), indent=2))
        elif callable(text):
            text()
        else:
            print(printable(("Dry run, so nothing was changed. The result would be:\n" if self.dry_run else "") + text))

    def show_table(self, document: object, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.show(document, lambda: _print_list(headings, rows))


def command(app: typer.Typer, name: str, changes: bool = False, **settings: Any) -> Callable[[F], F]:
    """Register a function whose first parameter is the `Call`. One that `changes` things takes --dry-run."""
    common = {key: value for key, value in _COMMON.items() if changes or key != "dry_run"}

    def register(function: F) -> F:
        def invoke(**arguments: Any) -> None:
            call = Call(**{key: arguments.pop(key) for key in common})
            try:
                function(call, **arguments)
            finally:
                if "context" in vars(call):
                    warn(call.context.memory.warnings)

        own = list(inspect.signature(function, eval_str=True).parameters.values())[1:]
        added = [
            inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for key, (annotation, default) in common.items()
        ]
        vars(invoke)["__signature__"] = inspect.Signature(own + added)
        app.command(name, help=function.__doc__, cls=Command, **settings)(invoke)
        return function

    return register


def group(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        cls=Group,
        context_settings={"help_option_names": ["--help", "-h"]},
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        add_completion=False,
    )


def tell(message: str) -> None:
    write(sys.stderr, f"{printable(message)}\n".encode(errors="replace"))


def write(stream: TextIO, data: bytes) -> None:
    """A reader that has left, as after `| head`, must not end a run or change its exit code."""
    try:
        stream.buffer.write(data)
        stream.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def warn(warnings: Iterable[str]) -> None:
    """Each once: a result may repeat the memory's own."""
    for warning in warnings:
        if warning not in _warned:
            _warned.append(warning)
            tell(f"warning: {warning}")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A cell is a value, or a pair of a value and its style. Only a terminal gets styles and wrapping."""
    if not sys.stdout.isatty():
        _print_list(headings, ([each[0] if isinstance(each, tuple) else each for each in row] for row in rows))
        return

    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def cell(content: object) -> Text:
        value, style = content if isinstance(content, tuple) else (content, "")
        return Text("" if value is None else printable(str(value)), style)

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(cell, row))
    Console().print(table)


def _print_list(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns that are aligned and never wrapped, since Rich takes seconds to lay out 10,000 rows.

    Only the last cell may have more lines, which are indented, so that no text passes for a row of its own.
    """
    from rich.cells import cell_len

    table = [headings, *(["" if value is None else printable(str(value)) for value in row] for row in rows)]
    table = [[*(text.replace("\n", " ") for text in row[:-1]), row[-1]] for row in table]
    widths = [max(cell_len(row[column]) for row in table) for column in range(len(headings) - 1)]

    def line(row: Sequence[str]) -> str:
        padded = (text + " " * (width - cell_len(text)) for text, width in zip(row[:-1], widths, strict=True))
        return "  ".join([*padded, row[-1].replace("\n", "\n    ")]).rstrip()

    print("\n".join(map(line, table)))
