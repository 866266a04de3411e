"""The errors that users see. They cross from host to controller by name."""

from __future__ import annotations

from typing import TypeVar

_Value = TypeVar("_Value")


class PoolError(Exception):
    """An operation failed; the message names the cause and, where there is one, the remedy."""

    exit_code = 1
    kind = "failed"


class BadInput(PoolError):
    exit_code = 2
    kind = "bad_input"


class Held(PoolError):
    """Someone else holds it, or not enough is free."""

    exit_code = 3
    kind = "held"


class Unreachable(PoolError):
    """No answer came, so the operation may or may not have happened."""

    exit_code = 4
    kind = "unreachable"


class Busy(PoolError):
    """A lock was not free in time. Nothing was done, and a later try may work."""

    kind = "busy"


BY_KIND = {error.kind: error for error in (PoolError, BadInput, Held, Unreachable, Busy)}


def too_new(path: object, found: object, known: int) -> str:
    return f"{path} has format {found} and this gpupool reads up to {known}; upgrade gpupool"


def certain(value: _Value | None) -> _Value:
    """A value that the caller has made sure of; None is a bug here, and not the user's."""
    if value is None:
        raise AssertionError("a value is missing")
    return value
