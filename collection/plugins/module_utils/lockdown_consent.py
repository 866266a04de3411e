"""The operator's consent to lockdowns. This only reads it: the operator writes it by hand."""

from __future__ import annotations

import os
import stat

from .errors import PoolError
from .roots_alone import why_not_roots_alone

CONSENT = "/etc/gpupool/lockdown-consent"
_FIELDS = ("owner", "contact")
_LARGEST = 8192
_LONGEST_VALUE = 200


class NoConsent(PoolError):
    pass


def read() -> dict[str, str]:
    """Its `owner` and `contact`. An account that may not read it gets `PermissionError`."""
    try:
        if doubt := why_not_roots_alone(CONSENT):
            raise NoConsent(doubt)
        found = os.lstat(CONSENT)
    except (FileNotFoundError, NotADirectoryError):
        raise NoConsent(f"there is no {CONSENT}") from None
    if not stat.S_ISREG(found.st_mode) or found.st_nlink != 1:
        raise NoConsent(f"{CONSENT} is not a regular file with one name")
    with open(CONSENT, "rb") as file:
        return _parse(file.read(_LARGEST + 1))


def _parse(data: bytes) -> dict[str, str]:
    if len(data) > _LARGEST:
        raise NoConsent(f"{CONSENT} is longer than {_LARGEST} bytes")
    try:
        lines = data.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise NoConsent(f"{CONSENT} is not UTF-8 text") from None
    fields: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        key, __, value = (" ".join(part.split()) for part in line.partition(":"))
        if not line.strip() or key.startswith("#"):
            continue
        # A line that is not understood may be a condition, which must not be passed over.
        if key.lower() not in _FIELDS or key.lower() in fields:
            raise NoConsent(f"line {number} of {CONSENT} is not a comment, nor the one `owner:` or `contact:` line")
        if len(value) > _LONGEST_VALUE or not value.isprintable():
            raise NoConsent(f"line {number} of {CONSENT} is not plain text of up to {_LONGEST_VALUE} characters")
        fields[key.lower()] = value
    if missing := [key for key in _FIELDS if not fields.get(key)]:
        raise NoConsent(f"{CONSENT} names no {' and no '.join(missing)}")
    return fields
