"""The pitfalls that an alert carries."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

from ...module_utils.errors import PoolError
from ..context import Context
from ..memory.records import Hit, Pitfall, Run, Server
from .watches import CONDITIONS

_MOST = 3
# From this score on, a hit of which the search is unsure is still worth a line.
_LIKELY = 0.5


class Adviser:
    """Advice that cannot be had must not hold an alert back."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._found: dict[tuple[str, str | None], list[Hit]] = {}

    def on_condition(self, when: str, server: Server | None, error: str | None = None) -> list[Hit]:
        # All of ssh's errors look alike.
        found = [*self._search(error, server, only_if_sure=when == "host_down"), *self._tagged(when, server)]
        return _first_few([*found, *self._search(CONDITIONS[when].topic, server)])

    def on_job(self, run: Run, server: Server | None) -> list[Hit]:
        from ..runs.follow import with_suggestions

        with suppress(PoolError):
            run = with_suggestions(self._context, run)
        return _first_few([*(run.suggestions or []), *self.on_condition("failed_job", server, run.reason)])

    def _search(self, text: str | None, server: Server | None, only_if_sure: bool = False) -> list[Hit]:
        from ..search.ask import search

        if not text:
            return []
        key = text, server.id if server else None
        if key not in self._found:
            self._found[key] = []
            with suppress(PoolError):
                found = search(self._context, *key, kinds=["pitfall"], limit=1, semantic=False)
                may_guess = found.verdict == "unsure" and not only_if_sure
                self._found[key] = [
                    hit for hit in found.hits if found.verdict == "match" or (may_guess and hit.score >= _LIKELY)
                ]
        return self._found[key]

    def _tagged(self, when: str, server: Server | None) -> list[Hit]:
        return [
            Hit(kind="pitfall", key=each.id, score=1, **each.model_dump(include=set(Hit.model_fields)))
            for each in self._pitfalls
            if when in each.tags and each.concerns(server)
        ]

    @cached_property
    def _pitfalls(self) -> list[Pitfall]:
        with suppress(PoolError):
            knowledge = self._context.knowledge()
            rows = (row for row in knowledge.rows(Pitfall) if CONDITIONS.keys() & set(row.get("tags", ())))
            return [knowledge.checked(Pitfall, row) for row in rows]
        return []


def _first_few(hits: list[Hit]) -> list[Hit]:
    return list({hit.key: hit.model_copy(update={"line": None}) for hit in hits}.values())[:_MOST]
