"""The one reader of users' YAML. Every value stays text: `no` is not false, `010` not 8, and `1.10` not 1.1.

No error quotes a value, which may be a password.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import yaml

from ...module_utils.errors import BadInput

DEEPEST = 20
# An alias counts as all that it stands for, so that a small file cannot say more than a large one may.
MOST_VALUES = 1_000_000
_MOST_CHARACTERS = 64 << 20

_NULLS = ("", "~", "null", "Null", "NULL")
_ODD_SPACING = re.compile(r"(?m)^[ -]*+(?:\w[\w-]*+:)?[\xa0\u3000]|^[ -]*+\w++：")
_NEEDS_PLAIN = "a no-break or full-width space or colon stands where YAML needs a plain one"
_TOO_DEEP = f"this is nested too deeply; the limit is {DEEPEST} levels"
_QUOTE_IT = "Text that holds ': ' or starts with a sign goes in quotes, or on indented lines below a |"


class Fields(dict[str, Any]):
    """A mapping, with the line of each name."""

    __slots__ = ("lines",)
    lines: dict[str, int]


class Items(list[Any]):
    """A list, with the line of each item."""

    __slots__ = ("lines",)
    lines: list[int]


class _Anchored(NamedTuple):
    value: Any
    values: int
    characters: int
    levels: int


def read_documents(text: str) -> list[Any]:
    """Those that are not empty. Errors start with the line."""
    with reading_yaml(text) as reader:
        documents = (reader.value(event) for event in reader.events if isinstance(event, yaml.NodeEvent))
        return [each for each in documents if each is not None]


def refuse_odd_spacing(text: str) -> None:
    """For a file without free text: YAML would take such a line, from a web page or input method, for one word."""
    if odd := _ODD_SPACING.search(text):
        line = text.count("\n", 0, odd.end()) + 1
        raise BadInput(f"line {line}: {_NEEDS_PLAIN}")


@contextmanager
def reading_yaml(text: str, most_values: int = MOST_VALUES) -> Iterator[Reader]:
    try:
        yield Reader(text, most_values)
    except yaml.MarkedYAMLError as error:
        lines = sorted({mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark})
        place = f"line {lines[-1]}" + (f", in what starts at line {lines[0]}" if lines[1:] else "")
        if "nesting depth" in str(error.problem):  # Newer releases of libyaml look ahead, to a limit of their own.
            raise BadInput(f"line {lines[-1]}: {_TOO_DEEP}") from None
        # libyaml's problems are fixed phrases.
        raise BadInput(f"{place}: this is not YAML ({error.problem}). {_hint(text)}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise BadInput(f"line {line}: YAML allows no control characters, such as those of colour codes") from None


def _hint(text: str) -> str:
    if _ODD_SPACING.search(text):
        return "The file has no-break or full-width spaces or colons where YAML needs plain ones"
    if re.search(r"(?m)^ *+\t", text):
        return f"Indent with spaces, not tabs. {_QUOTE_IT}"
    return "Leave out the ``` lines" if text.lstrip().startswith("```") else _QUOTE_IT


def line_of(event: Any) -> int:
    return int(event.start_mark.line) + 1


class Reader:
    """Builds values from the parser's events, so that a file is refused where it passes a limit, and not after."""

    def __init__(self, text: str, most_values: int) -> None:
        self.events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
        self._most_values = most_values
        self._anchors: dict[str, _Anchored] = {}
        self._values = self._characters = self._deepest = 0

    def start_row(self) -> None:
        """For a file that is read row by row, whose limits then hold for each."""
        self._values = self._characters = 0

    def members(self) -> Iterator[Any]:
        """The first event of each member of the list or mapping that has just started."""
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def names(self, depth: int = 1) -> Iterator[tuple[str, int, Any]]:
        """Each name of the mapping that has just started, with its line and the first event of its value."""
        seen = set()
        for event in self.members():
            name, line = self.value(event, depth), line_of(event)
            if isinstance(name, dict | list):
                raise BadInput(f"line {line}: YAML reads this as a mapping. {_QUOTE_IT}")
            if name is None:
                name = getattr(event, "value", "")
            if name in seen:
                raise BadInput(f"line {line}: {name[:80]!r} is given twice; in a list, a new entry starts with '- '")
            seen.add(name)
            yield name, line, next(self.events)

    def value(self, event: Any, depth: int = 1) -> Any:
        """Text, None, `Items` or `Fields`."""
        if isinstance(event, yaml.AliasEvent):
            if not (anchored := self._anchors.get(str(event.anchor))):
                raise BadInput(f"line {line_of(event)}: YAML reads this as an alias, which has no anchor. {_QUOTE_IT}")
            self._count(event, anchored.values, anchored.characters, depth + anchored.levels)
            return anchored.value
        if not event.anchor:
            return self._written(event, depth)
        values, characters, deepest, self._deepest = self._values, self._characters, self._deepest, depth
        value = self._written(event, depth)
        size = self._values - values, self._characters - characters, self._deepest - depth
        self._anchors[event.anchor] = _Anchored(value, *size)
        self._deepest = max(deepest, self._deepest)
        return value

    def _written(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            self._count(event, 1, len(event.value), depth)
            # As in `workaround: !pip install x`, where YAML would drop the first word.
            if event.tag and event.tag.startswith("!") and event.tag != "!unsafe":
                raise BadInput(f"line {line_of(event)}: YAML reads a word that starts with ! as a tag. {_QUOTE_IT}")
            return None if not event.style and event.value in _NULLS else event.value
        self._count(event, 1, 0, depth)
        return self._items(depth + 1) if isinstance(event, yaml.SequenceStartEvent) else self._fields(depth + 1)

    def _items(self, depth: int) -> Items:
        items = Items()
        items.lines = []
        for event in self.members():
            items.append(self.value(event, depth))
            items.lines.append(line_of(event))
        return items

    def _fields(self, depth: int) -> Fields:
        fields = Fields()
        fields.lines = {}
        for name, line, first in self.names(depth):
            fields[name], fields.lines[name] = self.value(first, depth), line
        merged, merged_at = fields.pop("<<", []), fields.lines.pop("<<", 0)
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, Fields):
                raise BadInput(f"line {merged_at}: << takes a mapping")
            for name in defaults:
                if name not in fields:
                    fields[name], fields.lines[name] = defaults[name], defaults.lines[name]
        return fields

    def _count(self, event: Any, values: int, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > DEEPEST:
            raise BadInput(f"line {line_of(event)}: {_TOO_DEEP}")
        if self._values > self._most_values or self._characters > _MOST_CHARACTERS:
            raise BadInput(
                f"line {line_of(event)}: with its aliases written out, this is over the limit of "
                f"{self._most_values:,} values or {_MOST_CHARACTERS >> 20} MiB"
            )
