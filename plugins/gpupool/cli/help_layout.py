"""Commands and groups whose help has whole summaries, headings and examples."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from typer.core import TyperCommand, TyperGroup

if TYPE_CHECKING:
    from .help import Example

_VALUE_NAMES = {"str": "TEXT", "int": "N", "float": "NUMBER", "path": "PATH", "Path": "PATH"}


class Command(TyperCommand):
    def get_short_help_str(self, limit: int = 0) -> str:
        return _first_sentence(self.help)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *map(spell_argument, self._of_kind("argument", ctx))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Without Python's types, since `--tag <list[str]>` reads as if one word held a list."""
        if arguments := self._of_kind("argument", ctx):
            with formatter.section("Arguments"):
                formatter.write_dl([(spell_argument(each), each.get_help_record(ctx)[1]) for each in arguments])
        records = filter(None, (each.get_help_record(ctx) for each in self._of_kind("option", ctx)))
        with formatter.section("Options"):
            formatter.write_dl([(_name_the_value(flags), text) for flags, text in records])

    def _of_kind(self, kind: str, ctx: Any) -> list[Any]:
        return [each for each in self.get_params(ctx) if each.param_type_name == kind]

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


def spell_argument(argument: Any) -> str:
    name = argument.metavar or "|".join(choices_of(argument)) or argument.name.upper() + "..." * (argument.nargs == -1)
    return str(name) if argument.required or name.startswith("[") else f"[{name}]"


def choices_of(parameter: Any) -> list[str]:
    return [str(getattr(choice, "value", choice)) for choice in parameter.type_descriptor.choices or []]


def _name_the_value(flags: str) -> str:
    return re.sub(r"<(?:list\[)?(.+?)(?: range|\])?>", lambda found: _VALUE_NAMES.get(found[1], found[1]), flags)


def _first_sentence(text: str | None) -> str:
    return re.split(r"(?<=\.) ", " ".join((text or "").split()), maxsplit=1)[0]


def _write_examples(examples: list[Example], formatter: Any) -> None:
    """Never wrapped, so that they can be pasted."""
    with formatter.section("Examples"):
        for example in examples:
            formatter.write(f"  # {example.comment}\n" * bool(example.comment) + f"  {example.line}\n")
