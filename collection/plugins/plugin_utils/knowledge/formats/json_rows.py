"""Pitfalls as JSON Lines, or as one JSON array."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ....module_utils.errors import BadInput
from ...memory.tables import Row
from ..texts import shown
from .entries import Entry, is_wrapper

# Between rows, people also leave comments.
_SPACE = re.compile(r"(?:\s++|(?:#|//)[^\n]*+)*+")


def read(text: str) -> Iterator[Entry]:
    """Row by row, so that each has its line and a file that is too long is refused early."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=_no_value, object_pairs_hook=_mapping)
    position = _skip_space(text, 0)
    if in_array := text.startswith("[", position):
        position = _skip_space(text, position + 1)
    line, counted = 1, 0
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if in_array and text[position] == "]":
            in_array, position = False, _skip_space(text, position + 1)
            continue
        try:
            content, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise BadInput(f"line {line}: this is not JSON ({error.msg.removesuffix(' at')} at {place})") from None
        except RecursionError:
            raise BadInput(f"line {line}: this is nested too deeply for a pitfall") from None
        except BadInput as error:
            raise BadInput(f"line {line}: {error}") from None
        rows = content["pitfalls"] if is_wrapper(content) and isinstance(content["pitfalls"], list) else [content]
        yield from (Entry(line, row) for row in rows)
        position = _skip_space(text, position)
        if text.startswith(",", position):
            position = _skip_space(text, position + 1)
    if in_array:
        raise BadInput(f"line {line}: the array has no closing ], so the file may be cut off")


def write_lines(rows: list[Row]) -> str:
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    # Some readers of lines also split at these.
    return re.sub("[\x85\u2028\u2029]", lambda mark: f"\\u{ord(mark[0]):04x}", lines)


def write_array(rows: list[Row]) -> str:
    return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _no_value(__: str) -> None:
    """NaN is how pandas writes an empty cell."""


def _mapping(pairs: list[tuple[str, Any]]) -> Row:
    mapping: Row = {}
    for name, value in pairs:
        if mapping.setdefault(name, value) != value:
            raise BadInput(f"the field {shown(name)} is given twice")
    return mapping
