"""Who has which GPUs, in words."""

from __future__ import annotations

from ..quantities import spell_minutes
from .views import ClaimView, GpuView, ReservationView


def who_holds(claim: ClaimView, gpus: list[GpuView]) -> str:
    what = (f"{spell_mib(claim.share_mib)} of " if claim.share_mib else "") + _spell_cards(claim, gpus)
    if claim.expires_at is None:
        until = "with no time limit"
    else:
        left = (
            "overdue, still working" if claim.is_task_expired else f"{spell_minutes(claim.task_remaining_minutes)} left"
        )
        until = f"until {claim.expires_at.astimezone():%Y-%m-%d %H:%M %Z} ({left})"
    return f"{claim.agent} holds {what} for {claim.task!r} {until} [{claim.id}]"


def who_reserved(reservation: ReservationView, gpus: list[GpuView]) -> str:
    what = f"{_spell_cards(reservation, gpus)} for {reservation.task!r}"
    return f"{reservation.agent} has reserved {what} {spell_window(reservation)} [{reservation.id}]"


def spell_window(reservation: ReservationView) -> str:
    starts_at, ends_at = reservation.starts_at.astimezone(), reservation.ends_at.astimezone()
    return f"from {starts_at:%Y-%m-%d %H:%M} until {ends_at:%Y-%m-%d %H:%M %Z}"


def spell_mib(mib: int) -> str:
    """Decimal, as sizes are typed."""
    size = max(0, mib) * 2**20
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _spell_cards(held: ClaimView | ReservationView, gpus: list[GpuView]) -> str:
    indexes = ",".join(gpu.label for gpu in gpus if gpu.uuid in held.gpus)
    return "the whole server" if held.whole else f"GPU {indexes}" if indexes else ", ".join(held.gpus)
