"""Ansible ignores a variable that a role does not know, so a slip in its name would pass unseen."""

from __future__ import annotations

from collections.abc import Iterable

from ..names import nearest


def misspellings(prefix: str, given: Iterable[str], known: Iterable[str]) -> list[str]:
    """A name that is like no known one may be the play's own, and is let be."""
    endings = [name.removeprefix(prefix) for name in known]
    return [
        f"{name} is not a variable of this role, and is ignored; did you mean {prefix}{meant}?"
        for name in sorted(given)
        if name.startswith(prefix)
        and (ending := name.removeprefix(prefix)) not in endings
        and (meant := nearest(ending, endings))
    ]
