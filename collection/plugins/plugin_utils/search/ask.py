"""Asking the memory about an error, a log or a question."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import get_args

from pydantic import BaseModel, TypeAdapter, ValidationError

from ...module_utils.errors import BadInput, PoolError
from ..context import Context
from ..memory.records import Hit, HitKind, Server
from ..names import did_you_mean
from ..reading.text import Source, read_bytes
from .cache import current_index
from .candidates import Likeness, candidates_for
from .excerpt import excerpt_of
from .fitted import fitted
from .index import DAMAGE, Index
from .query import Query
from .rarity import Rarity
from .verdict import Judgement, Scored, Verdict, judge

LONGEST_QUERY = 256 << 20
# The kinds that can explain an error.
ADVICE = ("pitfall", "note")
_TOO_LONG = f"a query may have up to {LONGEST_QUERY >> 20} MiB; send the end of the log"


class SearchResult(BaseModel):
    verdict: Verdict
    hits: list[Hit]
    # Why the verdict is only `unsure`.
    doubt: str | None = None
    warnings: list[str] = []


def read_query(source: Source) -> str:
    """A log is taken as programs wrote it, stray bytes included."""
    data = read_bytes(source, LONGEST_QUERY, "a query; send the end of the log")
    return data.decode("utf-8-sig", errors="replace")


def search(
    context: Context,
    text: str,
    server: str | None = None,
    kinds: Sequence[str] = (),
    limit: int = 5,
    semantic: bool | None = None,
    failed_on: str | None = None,
) -> SearchResult:
    """`server` leaves out what concerns other servers only. `failed_on`, if it is in the pool, ranks it lower."""
    _check(text, kinds, limit)
    memory = context.memory
    warnings: list[str] = []

    def answer(index: Index) -> Judgement:
        if not index.size:
            return Judgement("none", [])
        query = Query(text, _rarity(index))
        # A path in a traceback does not ask where that dataset is.
        wanted = kinds or (ADVICE if query.is_log or query.first_error is not None else get_args(HitKind))
        allowed = index.within(frozenset(wanted), only and only.id, only and only.provider)
        likeness = _likeness(context, index, query, semantic, warnings)
        return judge(query, candidates_for(query, index, allowed, likeness), fitted(), place, likeness is not None)

    with memory.one_look():
        state = memory.read("state")
        only = context.server(server, state) if server else None
        place = only or (state.first(Server, name=failed_on) if failed_on else None)
        try:
            verdict, found, doubt = answer(current_index(memory, state))
        except DAMAGE:
            verdict, found, doubt = answer(current_index(memory, state, afresh=True))
        # Otherwise a mistyped location would look like a memory that does not know the answer.
        if not (found or memory.warnings or memory.exists()):
            warnings.append(f"there is no gpupool memory at {memory.location} yet")
    hits = list(map(_hit, found[:limit]))
    return SearchResult(verdict=verdict, hits=hits, doubt=doubt, warnings=[*memory.warnings, *warnings])


@lru_cache(maxsize=1)
def _rarity(index: Index) -> Rarity:
    return Rarity(index, fitted().background)


def _check(text: str, kinds: Sequence[str], limit: int) -> None:
    if len(text) > LONGEST_QUERY:
        raise BadInput(_TOO_LONG)
    if not text or text.isspace():
        raise BadInput("there is nothing to search for")
    if limit < 1:
        raise BadInput(f"the limit must be at least 1, not {limit}")
    known = get_args(HitKind)
    for kind in kinds:
        if kind not in known:
            raise BadInput(f"the kinds are {', '.join(known)}, and not {kind!r}{did_you_mean(kind, known)}")


def _likeness(context: Context, index: Index, query: Query, asked: bool | None, warnings: list[str]) -> Likeness | None:
    if not (_is_semantic_by_default() if asked is None else asked):
        return None
    try:
        from .semantic.meaning import likeness_for

        return likeness_for(query, index, context.memory.cache_folder)
    except ModuleNotFoundError as error:
        failure: PoolError = BadInput(f"semantic search needs {error.name}: pip install 'gpupool[semantic]'")
    except PoolError as error:
        failure = error
    if asked:
        raise failure
    # A standing setting must not cost a failed job its advice.
    warnings.append(f"searched by words only, since {failure}")
    return None


def _is_semantic_by_default() -> bool:
    setting = os.environ.get("GPUPOOL_SEMANTIC") or "0"
    try:
        return TypeAdapter(bool).validate_python(setting)
    except ValidationError:
        raise BadInput(f"GPUPOOL_SEMANTIC must be 1 or 0, not {setting!r}") from None


def _hit(found: Scored) -> Hit:
    line = excerpt_of(found.candidate.evidence.line)
    return found.candidate.entry.hit.model_copy(update={"score": round(found.score, 3), "line": line})
