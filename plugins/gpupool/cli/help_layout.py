"""Commands and groups whose help has whole summaries, headings and examples."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from typer.core import TyperCommand, TyperGroup

if TYPE_CHECKING:
    from .help import Example


class Command(TyperCommand):
    def get_short_help_str(self, limit: int = 0) -> str:
        return _first_sentence(self.help)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        from .help import command_examples

        _write_examples(command_examples(ctx.command_path), formatter)


class Group(TyperGroup):
    def get_short_help_str(self, limit: int = 0) -> str:
        return _first_sentence(self.help)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        from .help import HEADINGS

        if ctx.parent:
            super().format_commands(ctx, formatter)
            return
        width = max(map(len, self.commands))
        for heading, names in HEADINGS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].get_short_help_str()) for name in names.split()]
                )

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        from .help import group_examples

        _write_examples(group_examples(ctx.command_path, list(self.commands)), formatter)


def _first_sentence(text: str | None) -> str:
    return re.split(r"(?<=\.) ", " ".join((text or "").split()), maxsplit=1)[0]


def _write_examples(examples: list[Example], formatter: Any) -> None:
    """Never wrapped, so that they can be pasted."""
    with formatter.section("Examples"):
        for example in examples:
            formatter.write(f"  # {example.comment}\n" * bool(example.comment) + f"  {example.line}\n")
