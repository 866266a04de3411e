"""Claims and reservations along time."""

from __future__ import annotations

from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from pydantic import BaseModel, Field

from ..claims.reservations import standing
from ..memory.records import Claim
from ..memory.store import archive_of
from .look import Look

LOOKS_BACK = timedelta(hours=12)
_MOST_ENDED = 300


class Span(BaseModel):
    id: str
    kind: Literal["claim", "ended", "reservation"]
    server: str
    agent: str
    task: str
    gpus: int
    starts_at: datetime | None = Field(description="Unknown for a claim that was made in another memory")
    ends_at: datetime | None


class Timeline:
    def __init__(self) -> None:
        self._version: str | None = None
        self._ended: list[Span] = []

    def update(self, look: Look) -> list[Span]:
        now, recorded = look.context.now(), {claim.id: claim for claim in look.state.all(Claim)}
        spans = [
            Span(
                **claim.model_dump(include={"id", "server", "agent", "task"}),
                kind="claim",
                gpus=len(claim.gpus),
                starts_at=recorded[claim.id].created_at if claim.id in recorded else None,
                ends_at=claim.expires_at,
            )
            for server in look.servers
            for claim in server.claims
        ]
        for reservation in standing(look.state, now):
            fields = reservation.model_dump(include=set(Span.model_fields)) | {"gpus": len(reservation.gpus)}
            spans.append(Span(**fields, kind="reservation"))
        # The log of ended claims only grows, so it is read again only after the memory has changed.
        if (version := look.context.memory.version("state")) != self._version:
            self._ended, self._version = _lately_ended(look, now), version
        return [*(span for span in self._ended if span.id not in recorded), *spans]


def _lately_ended(look: Look, now: datetime) -> list[Span]:
    latest = list(islice(look.context.memory.latest(archive_of(Claim)), _MOST_ENDED))
    claims = map(Claim.model_validate, reversed(latest))
    return [
        Span(
            **claim.model_dump(include={"id", "server", "agent", "task"}),
            kind="ended",
            gpus=len(claim.gpus),
            starts_at=claim.created_at,
            ends_at=claim.ended_at,
        )
        for claim in claims
        if claim.ended_at and now - claim.ended_at < LOOKS_BACK and (claim.gpus or claim.whole)
    ]
