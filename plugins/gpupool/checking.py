"""Checking the arguments of the Python API."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, Protocol, TypeVar

from pydantic import ValidationError, validate_call

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput

P = ParamSpec("P")
R = TypeVar("R")


class _Result(Protocol):
    id: str


def id_of(thing: _Result | str) -> str:
    """A claim or a job is named by an earlier result, or by text."""
    return thing if isinstance(thing, str) else thing.id


def checked(method: Callable[P, R]) -> Callable[P, R]:
    """An argument of the wrong type is bad input, like any other."""
    validated = validate_call(method)

    @wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return validated(*args, **kwargs)
        except ValidationError as error:
            first = error.errors()[0]
            raise BadInput(f"{method.__name__}, argument {first['loc'][0]}: {first['msg']}") from None

    return call
