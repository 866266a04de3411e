"""Files of pitfalls: which format one has, and its way from bytes to entries and from rows to text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...module_utils.errors import BadInput
from ..memory.tables import Row
from ..reading.text import Source, read_text, unfenced
from .formats import json_rows, markdown_rows
from .formats.entries import MOST_LINES, MOST_ROWS, Entry
from .texts import LONGEST_TEXT, shown

_FORMATS = {
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "json",
    "yaml": "yaml",
    "yml": "yaml",
    "markdown": "markdown",
    "md": "markdown",
}
_CHOICES = "jsonl, json, yaml or markdown"


def format_of(path: Path | None, named: str | None) -> str:
    """The format that is named, else the suffix's. A stream has JSON Lines."""
    if named and named.lower() not in _FORMATS:
        raise BadInput(f"the format is {_CHOICES}, not {shown(named)}")
    if found := _FORMATS.get((named or (path.suffix[1:] if path else "jsonl")).lower()):
        return found
    raise BadInput(f"the suffix of {path} names no format that pitfalls come in; give the format: {_CHOICES}")


def read_description(source: Source) -> str:
    limited = f"a description of {LONGEST_TEXT:,} characters; keep the error's own lines, as with `tail -n 40`"
    return read_text(source, 4 * LONGEST_TEXT, limited)


def parse(text: str, file_format: str) -> list[Entry]:
    if text.count("\n") > MOST_LINES:
        raise BadInput(f"line {MOST_LINES + 1}: one import takes up to {MOST_LINES:,} lines; split the file")
    text = unfenced(text)
    entries: Iterator[Entry]
    if file_format == "yaml":
        from .formats import yaml_rows

        entries = yaml_rows.read(text)
    else:
        entries = markdown_rows.read(text) if file_format == "markdown" else json_rows.read(text)
    found = list(islice(entries, MOST_ROWS + 1))
    if len(found) > MOST_ROWS:
        raise BadInput(f"line {found[-1].line}: one import takes up to {MOST_ROWS:,} pitfalls; split the file")
    return found


def render(rows: list[Row], file_format: str) -> str:
    if file_format == "yaml":
        from .formats import yaml_rows

        return yaml_rows.write(rows)
    writers = {"jsonl": json_rows.write_lines, "json": json_rows.write_array, "markdown": markdown_rows.write}
    return writers[file_format](rows)
