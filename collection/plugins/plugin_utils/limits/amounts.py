"""Limits as people type and read them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...module_utils.errors import BadInput
from ..quantities import parse_mib, spell_size

Typed = str | float | None

# Less would not hold a login and the Python that could raise the limit again.
_LEAST_MIB = 64
_MOST_MIB = 1 << 30
_MOST = 4096
_LIFTED = ("none", "unlimited", "all")


def is_lifted(value: Typed | Sequence[str]) -> bool:
    words = [value] if isinstance(value, str | float | int) else list(value or ())
    return len(words) == 1 and str(words[0]).strip().lower() in _LIFTED


def parse_ram(value: Typed) -> int | None:
    if value is None or is_lifted(value):
        return None
    mib = parse_mib(value)
    if mib is None or not _LEAST_MIB <= mib <= _MOST_MIB:
        raise BadInput(f"a limit on RAM is from {_LEAST_MIB}MiB to 1PiB, such as 100GB, or none")
    return int(mib)


def parse_cores(value: Typed) -> float | None:
    if value is None or is_lifted(value):
        return None
    text = str(value).strip()
    if not (re.fullmatch(r"[0-9]{0,4}\.?[0-9]{1,20}", text) and 0.01 <= float(text) <= _MOST):
        raise BadInput(f"a limit on CPU is a number of cores from 0.01 to {_MOST}, such as 8 or 0.5, or none")
    return round(float(text), 2)


def parse_gpus(value: Typed) -> int | None:
    if value is None or is_lifted(value):
        return None
    if not (re.fullmatch(r"[0-9]{1,4}", str(value).strip()) and int(value) <= _MOST):
        raise BadInput(f"a limit on GPUs is a whole number from 0 to {_MOST}, or none")
    return int(value)


def spell(resource: str, amount: float | list[str]) -> str:
    if isinstance(amount, list):
        return ", ".join(uuid[:12] for uuid in amount) or "no GPU"
    if resource == "ram_mib":
        return spell_size(int(amount) << 20)
    unit = "core" if resource == "cores" else "GPU"
    return f"{amount:g} {unit}{'' if amount == 1 else 's'}"
