"""Tasks from mappings as people write them, whether in a file, a playbook or flags."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ...module_utils.errors import BadInput
from ..knowledge.formats.entries import spelling
from ..names import check_text, did_you_mean
from ..quantities import parse_duration, parse_mib
from ..status.filters import Filter
from .task import Task

MOST_TASKS = 10_000
_LONGEST_VALUE = 4096

_OTHER_NAMES = {
    "name": ("task",),
    "count": ("copies",),
    "gpus": ("gpu", "num_gpus"),
    "whole": (),
    "gpu_model": ("model",),
    "gpu_memory": ("min_gpu_memory", "vram"),
    "ram": ("min_ram",),
    "disk": ("min_disk",),
    "cores": ("min_cores", "cpus"),
    "duration": ("for",),
    "datasets": ("dataset",),
    "tags": ("tag",),
    "server": (),
    "stop_when_overdue": (),
}
_FIELDS = {other: name for name, others in _OTHER_NAMES.items() for other in (name, *others)}
_ANSWERS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0", ""), False)
_size = lru_cache(parse_mib)
_duration = lru_cache(parse_duration)


def tasks_from(document: Any, need_names: bool = False) -> list[Task]:
    """From a list of tasks, a mapping of names to tasks, either under `tasks` beside `defaults`, or one task.

    A claim is known by its task's name, so a batch that is to be claimed has `need_names`.
    """
    entries, defaults = _entries(document)
    tasks: dict[str, Task] = {}
    for number, entry in enumerate(entries, 1):
        fields: dict[str, Any] = {}
        try:
            fields = _over(defaults, _fields(_named(entry) if isinstance(entry, str) else entry))
            if need_names and "name" not in fields:
                raise BadInput("it needs a name (with flags, --task), by which its claim is found again")
            for task in _copies(_task(fields, f"task {number}"), fields, MOST_TASKS - len(tasks)):
                if tasks.setdefault(task.name, task) is not task:
                    raise BadInput(f"two tasks are named {task.name!r}; for several alike, give one a `count`")
        except BadInput as error:
            name = f" ({fields['name'][:80]})" if isinstance(fields.get("name"), str) else ""
            raise BadInput(f"task {number}{name}: {error}") from None
    if not tasks:
        raise BadInput("there are no tasks")
    return list(tasks.values())


def _entries(document: Any) -> tuple[list[Any], dict[str, Any]]:
    defaults = {}
    if isinstance(document, dict):
        top = {spelling(str(key)): value for key, value in document.items()}
        if "tasks" in top:
            for key in top.keys() - {"tasks", "defaults"}:
                raise BadInput(f"beside `tasks` there may be only `defaults`, not {key[:80]!r}")
            document, defaults = top["tasks"], _fields(top.get("defaults") or {})
        elif not any(isinstance(value, dict) for value in top.values()):
            document = [document] if document else []
    if isinstance(document, dict):
        if not all(isinstance(entry, dict | None) for entry in document.values()):
            raise BadInput("a task's fields go under its name, and a list of tasks under `tasks`")
        document = [{"name": name} | (entry or {}) for name, entry in document.items()]
    if not isinstance(document, list | None):
        raise BadInput("expected a list of tasks, each like `- {name: train, gpus: 2}`")
    return [entry for entry in document or [] if entry is not None], defaults


def _named(text: str) -> dict[str, str]:
    """A bare name is a task, but `gpus:2` is a field that lacks its space."""
    if re.search("[:=]", text):
        raise BadInput(f"write {text[:80]!r} as `field: value`, with a space after the colon")
    return {"name": text}


def _over(defaults: dict[str, str], own: dict[str, str]) -> dict[str, str]:
    """`gpus` and `whole` answer the same question, so a task's own one overrides either default."""
    sizes = {"gpus", "whole"} if "gpus" in own or _flag(own, "whole") else set()
    return {field: value for field, value in defaults.items() if field not in sizes} | own


def _fields(entry: Any) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise BadInput("expected fields, as in `{name: train, gpus: 2}`")
    fields = {}
    for key, value in entry.items():
        if not (field := _FIELDS.get(spelling(str(key)))):
            hint = did_you_mean(str(key)[:80], _FIELDS) or f"; the fields are {', '.join(_OTHER_NAMES)}"
            raise BadInput(f"there is no field {str(key)[:80]!r}{hint}")
        if field in fields:
            raise BadInput(f"{field} is given twice, once as {key!r}")
        values = value if isinstance(value, list) and field in ("datasets", "tags") else [value]
        if any(isinstance(each, dict | list) for each in values):
            raise BadInput(f"{field} takes {'a list of names' if values is value else 'one value'}")
        if value not in (None, ""):
            fields[field] = ",".join(str(each).strip() for each in values if each is not None)
            if len(fields[field]) > _LONGEST_VALUE:
                raise BadInput(f"{field} is over the limit of {_LONGEST_VALUE:,} characters")
    return fields


def _task(fields: dict[str, str], default_name: str) -> Task:
    whole, stop = _flag(fields, "whole"), _flag(fields, "stop_when_overdue")
    if whole and "gpus" in fields:
        raise BadInput("ask for a number of GPUs or for the whole server, not both")
    duration = _duration(fields.get("duration"))
    if stop and duration is None:
        raise BadInput("stop_when_overdue needs a duration")
    cores = fields.get("cores", "0")
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", cores):
        raise BadInput(f"cores is a number such as 8 or 0.5, not {cores[:80]!r}")
    return Task(
        name=check_text("name", fields.get("name", default_name), 490),
        gpus=_whole_number(fields, "gpus"),
        whole=whole,
        duration=duration,
        wanted=Filter(
            gpu_model=fields.get("gpu_model"),
            min_gpu_memory_mib=_size(fields.get("gpu_memory")),
            min_disk_mib=_size(fields.get("disk")),
            tags=_names(fields, "tags"),
        ),
        ram_mib=_size(fields.get("ram")) or 0,
        cores=float(cores),
        datasets=_names(fields, "datasets"),
        server=fields.get("server"),
        stop_when_overdue=stop,
    )


def _copies(task: Task, fields: dict[str, str], most: int) -> list[Task]:
    count = _whole_number(fields, "count")
    if count > most:
        raise BadInput(f"a batch has up to {MOST_TASKS:,} tasks")
    if "count" not in fields:
        return [task]
    return [replace(task, name=f"{task.name}-{number}") for number in range(1, count + 1)]


def _whole_number(fields: dict[str, str], field: str) -> int:
    text = fields.get(field, "1")
    if not (match := re.fullmatch(r"([0-9]{1,9})(\.0)?", text)):
        raise BadInput(f"{field} is a whole number, not {text[:80]!r}")
    return int(match[1])


def _flag(fields: dict[str, str], field: str) -> bool:
    if (text := fields.get(field, "").lower()) not in _ANSWERS:
        raise BadInput(f"{field} is true or false, not {text[:80]!r}")
    return _ANSWERS[text]


def _names(fields: dict[str, str], field: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, fields.get(field, "").split(",")))))
