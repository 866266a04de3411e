"""What a message says."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime

from ..memory.records import Hit
from ..names import printable

_LONGEST_LINE = 500
_LONGEST_TITLE = 200


def one_line(text: str, limit: int = _LONGEST_LINE) -> str:
    """For what a host or a teammate wrote, on its way to a third party."""
    from ..knowledge.secrets import mask_secrets

    line = " ".join(mask_secrets(printable(text[: 20 * limit])).encode(errors="replace").decode().split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def title_of(event: str, summary: str) -> str:
    return one_line(f"[gpupool] {event.upper()}: {summary}", _LONGEST_TITLE)


def body_of(lines: Sequence[str], rule: str, when: str, pitfalls: Sequence[Hit] = ()) -> str:
    advice = (printable(hit.advice())[: 4 * _LONGEST_LINE] for hit in pitfalls)
    return "\n".join([*filter(None, lines), *advice, f"Rule: {rule} ({when})"])


def spell_time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
