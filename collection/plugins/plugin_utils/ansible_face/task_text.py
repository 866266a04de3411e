"""What a task's result says: the text to search, and the one line that names its error."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...module_utils.errors import BadInput
from ..search.excerpt import shown
from ..search.logs import first_error, lines_of

TaskResult = Mapping[str, Any]

# In the order of a log: what is likeliest to name the error comes last.
_FIELDS = ("stdout", "module_stdout", "reason", "msg", "failures", "module_stderr", "stderr")
_TAIL_CHARACTERS = 64 << 10

# Ansible says these of any failure, so they would match unrelated ones.
_STOCK_MESSAGE = re.compile(
    r"(?:The command exited with a )?non-zero return code\.?|One or more items failed|All items completed"
    r"|MODULE FAILURE[^\n]*(?:\nSee stdout/stderr for the exact error)?"
)
# How a module hides the value of a no_log option, in older and newer ansible-core.
_HIDDEN_VALUE = re.compile(r"VALUE_SPECIFIED_IN_NO_LOG_PARAMETER|\$REDACTED\$|(?<!\*)\*{8}(?!\*)")


def text_of(query: object) -> str:
    """Text, a list of lines or a registered result, as one text."""
    if isinstance(query, str):
        return query
    if isinstance(query, Mapping):
        if not query.keys() & {*_FIELDS, "results", "changed", "failed", "skipped"}:
            raise BadInput("this dictionary is no task result; search its text, a list of lines or a registered result")
        return "\n".join(_parts(query))
    if isinstance(query, Sequence) and not isinstance(query, bytes):
        return "\n".join(map(text_of, query))
    raise BadInput(f"cannot search for {query!r:.60}; give text, a list of lines or a registered result")


def is_private(result: TaskResult) -> bool:
    """Under no_log, or from a module that was given a no_log value."""
    if "censored" in result or result.get("_ansible_no_log"):
        return True
    return "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER" in str(result.get("invocation")) or bool(
        _HIDDEN_VALUE.search(str(result.get("msg")))
    )


def error_line(result: TaskResult) -> str | None:
    """The line to record a pitfall by, fit to be shown. It is the one by which search will know the error again."""
    lines = lines_of(shown("\n".join(map(_tail, _parts(result)))))
    first = first_error(lines)
    if first is not None:
        return lines[first].raw
    worded = [line for line in reversed(lines) if re.search(r"\w", line.text)]
    return min(worded, key=lambda line: line.role).raw if worded else None


def _parts(result: TaskResult) -> Iterator[str]:
    for inner in _inner_results(result):
        yield from _parts(inner)
    # The message of a pool's job quotes the workarounds that were suggested for it.
    fields = ("stdout", "stderr") if "suggestions" in result and "request_id" in result else _FIELDS
    for field in fields:
        value = result.get(field)
        text = "\n".join(map(str, value)) if isinstance(value, list) else str(value or "")
        if text.strip() and not _STOCK_MESSAGE.fullmatch(text):
            yield text


def _inner_results(result: TaskResult) -> list[TaskResult]:
    """Those of a loop's items, or of the modules that gather facts; if some failed, only these."""
    items, modules = result.get("results"), result.get("failed_modules")
    inner = [*(items if isinstance(items, list) else ()), *(modules.values() if isinstance(modules, Mapping) else ())]
    results = [each for each in inner if isinstance(each, Mapping)]
    return [each for each in results if each.get("failed") or each.get("unreachable")] or results


def _tail(text: str) -> str:
    """Whole lines, so that no secret loses the beginning that it is known by."""
    return text[text.rfind("\n", 0, max(0, len(text) - _TAIL_CHARACTERS)) + 1 :]
