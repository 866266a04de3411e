"""A file of tasks, in YAML or JSON."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

import yaml

from ...module_utils.errors import BadInput
from ..knowledge.files import name_of, read_text
from .task import Task
from .task_fields import tasks_from

_MOST_BYTES = 4 << 20
_DEEPEST = 10


def read_tasks(source: Path | BinaryIO, need_names: bool = False) -> list[Task]:
    text = read_text(source, _MOST_BYTES, "4 MiB for a file of tasks; use `count` for tasks that are alike")
    try:
        return tasks_from(_parse(text), need_names)
    except BadInput as error:
        raise BadInput(f"{name_of(source)}: {error}") from None


def _parse(text: str) -> Any:
    # YAML reads JSON too, but for escaped emoji, and it is YAML that says where either is wrong.
    with suppress(ValueError, RecursionError):
        return json.loads(text, object_pairs_hook=_unique)
    if odd := re.search(r"(?m)^[ -]*+(?:\w++:)?[\xa0\u3000]|^[ -]*+\w++：", text):
        line = text.count("\n", 0, odd.end()) + 1
        raise BadInput(f"line {line}: a no-break or full-width space or colon stands where YAML needs a plain one")
    try:
        _check_depth(text)
        documents = [each for each in yaml.load_all(text, _Loader) if each is not None]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}: " if mark else ""
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        hint = "; indent with spaces, not tabs" * ("\t" in text) + "; leave out the ``` lines" * ("```" in text)
        raise BadInput(f"{where}this is neither YAML nor JSON ({problem}){hint}") from None
    except (ValueError, LookupError, AttributeError):  # As PyYAML fails on `!!int x` and the like.
        raise BadInput("a value is not what its !! tag says; leave the tag out") from None
    if len(documents) == 1:
        return documents[0]
    return [task for each in documents for task in (each if isinstance(each, list) else [each])]


def _check_depth(text: str) -> None:
    """libyaml would overflow its stack."""
    depth = 0
    for event in yaml.parse(text, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST:
            raise BadInput("this is nested too deeply for a list of tasks")


def _unique(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise BadInput(f"{key!r} is given twice in one place; in YAML a new task starts with '- '")
        mapping[key] = value
    return mapping


class _Loader(yaml.CSafeLoader):
    """Values stay text: `1:30` is not 90, `010` is not 8, and a server called `no` is not false."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        try:
            _unique([(key.value, None) for key, __ in node.value if isinstance(key, yaml.ScalarNode)])
        except BadInput as error:
            raise BadInput(f"from line {node.start_mark.line + 1}: {error}") from None
        return super().construct_mapping(node, deep)
