"""Checking the arguments of the Python API."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from pydantic import ValidationError, validate_call

from gpupool import BadInput

P = ParamSpec("P")
R = TypeVar("R")


def checked(method: Callable[P, R]) -> Callable[P, R]:
    """An argument of the wrong type is bad input, like any other."""
    # Built by the first call, since it loads the models that the method's annotations name.
    validated = cache(lambda: validate_call(method))

    @wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return validated()(*args, **kwargs)
        except ValidationError as error:
            raise BadInput(_complaint(method, error)) from None

    return call


def _complaint(method: Callable[..., object], error: ValidationError) -> str:
    """It never quotes the value, which may be a password."""
    faults = error.errors()
    place = faults[0]["loc"][:1]
    # A union has a fault for each of its members.
    said = dict.fromkeys(
        "give a list, even of one item, and not a string" if fault["type"] == "sequence_str" else fault["msg"]
        for fault in faults
        if fault["loc"][:1] == place
    )
    argument = "".join(f", argument {_name_at(method, each)}" for each in place)
    return f"{method.__name__.replace('__init__', 'Pool')}{argument}: {'; or: '.join(said)}"


def _name_at(method: Callable[..., object], place: str | int) -> str:
    if isinstance(place, str):
        return place
    spec = inspect.getfullargspec(method)
    return spec.args[place] if place < len(spec.args) else spec.varargs or str(place)
