"""Reading one stream of a job line by line, and keeping the few errors that may be its first real one."""

from __future__ import annotations

import re
from collections import deque
from typing import Any, Dict

from . import log_lines
from .log_lines import ENOUGH_PROGRESS, FOLLOW_ON, LOGGED, RAISED, TRACEBACK, VAGUE, WRAPPER

# line, text, source, kind, excerpt, led_to, and whether it is `deadly` to its process and the job `went_on` after it.
Found = Dict[str, Any]

_FRAME = re.compile(r'\s*File "(.*)", line (\d+)(?:, in (\S+))?')
_RAISED = re.compile(r"[A-Za-z_][\w.<>]*(?:\(\w+\))?(?::|$)")
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
_IGNORED = re.compile("Exception ignored|--- Logging error")
_WARNED = re.compile(r"\bWARN(?:ING)?\b")
# The traceback of an exception that nothing caught starts where its process does.
_ENTRY_POINTS = ("<module>", "_run_module_as_main", "_bootstrap", "_bootstrap_inner")
# A dying program still redraws its bars, and says which step it saves.
_PROGRESS_AFTER_DEATH = 5 * ENOUGH_PROGRESS
_CONTEXT_LINES = 7
_LONGEST_TRACEBACK = 2000
_MOST_SOURCES = 256


class _Source:
    """One rank or worker. Their lines interleave, so each is followed by itself."""

    def __init__(self) -> None:
        self.recent: deque[str] = deque(maxlen=_CONTEXT_LINES)
        self.standing: dict[str, Found] = {}
        self.progress = 0
        self.latest: Found | None = None
        self.lines_to_add = 0
        # Of the traceback that is being read.
        self.opened_at: int | None = None
        self.top: tuple[str, int, str] | None = None
        self.heading = ""
        self.is_chained = False
        # What a logger puts before each of its lines, such as the time.
        self.margin: re.Pattern[str] | None = None

    def without_margin(self, text: str) -> str:
        before, header, __ = text.partition(TRACEBACK)
        if header and before.endswith(" ") and len(before) < 200:
            self.margin = re.compile(r"\d+".join(map(re.escape, re.split(r"\d+", before[:-1]))) + "(?: |$)")
        margin = self.margin and self.margin.match(text)
        if not (margin or self.opened_at):
            self.margin = None
        return text[margin.end() :] if margin else text


class ErrorReader:
    def __init__(self) -> None:
        self.last: Found | None = None
        self.progress_at = 0
        self._sources: dict[str, _Source] = {}
        self._survived: dict[tuple[str, bool], Found] = {}

    def is_within_error(self, number: int) -> bool:
        opened = (each.opened_at for each in self._sources.values() if each.opened_at)
        return any(number - start < _LONGEST_TRACEBACK for start in opened)

    def candidates(self) -> list[Found]:
        standing = [found for source in self._sources.values() for found in source.standing.values()]
        return [*standing, *self._survived.values()]

    def read(self, number: int, line: str) -> None:
        name, text = log_lines.split_source(line)
        if name not in self._sources and len(self._sources) >= _MOST_SOURCES:
            # Those with nothing to remember make room.
            self._sources = {key: each for key, each in self._sources.items() if each.standing or each.opened_at}
        source = self._sources.get(name) or _Source()
        if len(self._sources) < _MOST_SOURCES:
            self._sources[name] = source
        if not (text := source.without_margin(text)):
            return
        if source.opened_at and number - source.opened_at > _LONGEST_TRACEBACK:
            source.opened_at = None
        if TRACEBACK in text:
            source.opened_at, source.top, source.lines_to_add = number, None, 0
            source.heading = source.recent[-1] if source.recent else ""
            text = text[text.index(TRACEBACK) :]
        elif text.startswith(_CHAINED):
            source.is_chained, source.lines_to_add = source.latest is not None, 0
        elif source.opened_at and (text[0].isspace() or _RAISED.match(text)):
            self._read_traceback(source, name, number, text)
        else:
            self._read_plain(source, name, number, text)
        source.recent.append(text)

    def _read_traceback(self, source: _Source, name: str, number: int, text: str) -> None:
        if text[0].isspace():
            frame = None if source.top else _FRAME.match(text)
            source.top = (frame[1], int(frame[2]), frame[3]) if frame else source.top
            return
        source.opened_at = None
        found = _found(source, name, number, text, log_lines.kind_of_exception(text))
        # One that a wrapper quotes was deadly in the worker that it came from.
        is_quoted = source.latest is not None and source.latest["kind"] == WRAPPER
        found["deadly"] = is_quoted or source.top is None or source.top[2] in _ENTRY_POINTS
        root = source.latest if source.is_chained else None
        source.is_chained = False
        if root and root["kind"] != WRAPPER:
            self._survived = {key: each for key, each in self._survived.items() if each is not root}
            root["went_on"] = False  # It was passed on after all.
            root.update(led_to=text if text != root["text"] else None, deadly=found["deadly"])
            found = root
        found["top"] = source.top
        if _IGNORED.search(source.heading) or (_WARNED.search(source.heading) and not found["deadly"]):
            source.latest, found["deadly"] = found, False
            self._survive(found)
            return
        earlier = source.standing.get(RAISED)
        if earlier and earlier is not found and found["kind"] == RAISED and _outlived(earlier, found):
            self._survive(source.standing.pop(RAISED))
        self._stand(source, found)

    def _read_plain(self, source: _Source, name: str, number: int, text: str) -> None:
        # An indented line under a frame or a warning is source code.
        quoted = text[0].isspace() and source.recent and re.search(r'^\s*File "|:\d+: \w*Warning: ', source.recent[-1])
        kind = None if quoted or _FRAME.match(text) else log_lines.kind_of(text)
        progress = 0 if kind or quoted else log_lines.progress_in(text)
        if source.lines_to_add and source.latest and not progress:
            source.lines_to_add -= 1
            source.latest["excerpt"].append(text)
        if kind:
            found = _found(source, name, number, text, kind)
            found["deadly"] = log_lines.is_crash(text)
            self._stand(source, found)
        elif progress:
            self.progress_at, source.lines_to_add = number, 0
            source.progress += progress
            self._go_on(source, _PROGRESS_AFTER_DEATH)

    def _go_on(self, source: _Source, needed_if_deadly: int) -> None:
        for kind, found in list(source.standing.items()):
            if source.progress >= (needed_if_deadly if found["deadly"] else ENOUGH_PROGRESS):
                self._survive(source.standing.pop(kind))

    def _stand(self, source: _Source, found: Found) -> None:
        if found["kind"] in (RAISED, LOGGED, FOLLOW_ON) and found is not source.latest:
            self._go_on(source, ENOUGH_PROGRESS)
        source.standing.setdefault(found["kind"], found)
        source.latest, source.progress, source.lines_to_add = found, 0, 0 if found["led_to"] else 2
        if found["kind"] in (RAISED, LOGGED):
            self.last = found

    def _survive(self, found: Found) -> None:
        """Of those that ended a process the last is kept, and of the others the first."""
        found["went_on"] = True
        key = found["kind"], found["deadly"]
        if found["deadly"] or key not in self._survived:
            self._survived[key] = found


def likelihood(found: Found) -> int:
    """The lowest is the likeliest cause."""
    kind = found["kind"]
    if found["went_on"]:
        # The progress may have been that of other ranks, which had not yet noticed.
        return 2 if kind == RAISED and found["deadly"] else 6 + (kind != RAISED)
    return {RAISED: 0, LOGGED: 1, FOLLOW_ON: 3, VAGUE: 4, WRAPPER: 5}[kind]


def _found(source: _Source, name: str, number: int, text: str, kind: str) -> Found:
    before = list(source.recent)
    starts = [index for index, line in enumerate(before) if line.startswith(TRACEBACK)]
    is_traced = any(_FRAME.match(line) for line in before[-4:])
    excerpt = [*(before[max(starts, default=0) :] if is_traced else before[-2:]), text]
    blank = {"led_to": None, "went_on": False, "deadly": False, "top": None}
    return {"line": number, "text": text.strip(), "source": name, "kind": kind, "excerpt": excerpt, **blank}


def _outlived(earlier: Found, later: Found) -> bool:
    """Whether two tracebacks show that the first was caught, although any progress went to the other stream."""
    first, second = earlier["top"], later["top"]
    if not (first and second and later["deadly"]):
        return False
    return not earlier["deadly"] or (first[0] == second[0] and first[1] < second[1])
