"""A file of tasks, in YAML or JSON."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from ...module_utils.errors import BadInput
from ..reading.text import Source, name_of, read_text, unfenced
from ..reading.yaml_values import read_documents, refuse_odd_spacing
from .task import Task
from .task_fields import tasks_from

_MOST_BYTES = 4 << 20


def read_tasks(source: Source, need_names: bool = False) -> list[Task]:
    text = read_text(source, _MOST_BYTES, "a file of tasks; use `count` for tasks that are alike")
    try:
        return tasks_from(_parse(unfenced(text)), need_names)
    except BadInput as error:
        raise BadInput(f"{name_of(source)}: {error}") from None


def _parse(text: str) -> Any:
    # YAML reads JSON too, but for escaped emoji, and it is YAML that says where either is wrong.
    with suppress(ValueError, RecursionError):
        return json.loads(text, object_pairs_hook=_unique)
    refuse_odd_spacing(text)
    documents = read_documents(text)
    if len(documents) == 1:
        return documents[0]
    return [task for each in documents for task in (each if isinstance(each, list) else [each])]


def _unique(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise BadInput(f"{key[:80]!r} is given twice in one place")
        mapping[key] = value
    return mapping
