"""Pitfalls as a YAML list."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from ...memory.tables import Row
from ...reading.yaml_values import Reader, line_of, reading_yaml
from .entries import Entry, is_wrapper

_MOST_VALUES_IN_ROW = 100_000


def read(text: str) -> Iterator[Entry]:
    """Row by row, so that a file that is too long is refused early."""
    with reading_yaml(text, _MOST_VALUES_IN_ROW) as reader:
        for event in reader.events:
            reader.start_row()
            if isinstance(event, yaml.SequenceStartEvent):
                yield from _rows(reader)
            elif isinstance(event, yaml.MappingStartEvent):
                document: Row = {}
                for name, __, first in reader.names():
                    if name == "pitfalls" and isinstance(first, yaml.SequenceStartEvent):
                        document[name] = None
                        yield from _rows(reader)
                    else:
                        document[name] = reader.value(first)
                if not is_wrapper(document) or document["pitfalls"]:
                    yield Entry(line_of(event), document)
            elif isinstance(event, yaml.NodeEvent) and (value := reader.value(event)) is not None:
                yield Entry(line_of(event), value)


def _rows(reader: Reader) -> Iterator[Entry]:
    for event in reader.members():
        reader.start_row()
        if (row := reader.value(event)) is not None:
            yield Entry(line_of(event), row)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: Any, text: str) -> Any:
    # Outside double quotes, YAML takes these three for line ends.
    style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def write(rows: list[Row]) -> str:
    parts = (yaml.dump([row], Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=1 << 20) for row in rows)
    return "\n".join(parts) or "[]\n"
