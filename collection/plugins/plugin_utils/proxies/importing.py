"""Bringing the usable proxies of a file into the pool, and naming the others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from pydantic import BaseModel, Field

from ...module_utils.errors import BadInput
from ..context import Context
from ..names import printable, slug
from .addresses import Address
from .lists import read_file, read_list
from .manage import MOST_PROXIES, Editor, ProxyChange, edit_proxies
from .records import Proxy
from .ways import DIRECT


class Skipped(BaseModel):
    line: int
    name: str
    reason: str


class ProxyImport(BaseModel):
    changed: bool
    added: list[str]
    updated: list[str]
    unchanged: list[str]
    skipped: list[Skipped]
    warnings: list[str]
    changes: list[ProxyChange] = Field(exclude=True)


def import_proxies(context: Context, path: Path) -> ProxyImport:
    """Importing a file of the same name again updates its proxies. Those from elsewhere are never replaced."""
    return import_list(context, read_file(path), path.name, str(path))


def import_list(context: Context, data: bytes, list_name: str, what: str) -> ProxyImport:
    """By `list_name` a later import knows which proxies it may update. Messages call the list `what`."""
    entries, clash_url = read_list(data, what)
    source = _shown(list_name)
    usable: dict[Address, str] = {}
    skipped = []
    for entry in entries:
        if isinstance(entry.address, Address) and entry.address not in usable:
            usable[entry.address] = _shown(entry.name)
        else:
            reason = entry.address if isinstance(entry.address, str) else "it repeats an earlier entry"
            skipped.append(Skipped(line=entry.line, name=_shown(entry.name), reason=reason))
    if len(usable) > MOST_PROXIES:
        raise BadInput(f"{what} has {len(usable):,} proxies, and a pool holds up to {MOST_PROXIES:,}")

    def edit(editor: Editor) -> None:
        names: dict[str, Iterator[str]] = {}
        taken = {DIRECT}
        for address, label in usable.items():
            stem = slug(label if any(map(str.isalnum, label)) else f"{address.kind}-{address.host}-{address.port}")
            for name in names.setdefault(stem, _numbered(stem)):
                existing = editor.named(name)
                if name not in taken and (existing is None or existing.source == source or _is(existing, address)):
                    taken.add(name)
                    editor.put(name, address, source=(existing.source if existing else source))
                    break

    changes = edit_proxies(context, edit) if usable else []
    outcomes = defaultdict(list)
    for change in changes:
        outcomes["unchanged" if not change.changed else "updated" if change.before else "added"].append(change.name)
    warnings = [] if usable else [f"{what} has no SOCKS5 or HTTP proxy that can be used"]
    if clash_url and (skipped or not usable):
        warnings.append(f"while Clash runs here with this file, it can carry SSH: gpupool proxy add clash {clash_url}")
    return ProxyImport(
        changed=any(change.changed for change in changes),
        added=outcomes["added"],
        updated=outcomes["updated"],
        unchanged=outcomes["unchanged"],
        skipped=skipped,
        warnings=warnings,
        changes=changes,
    )


def _numbered(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))


def _is(proxy: Proxy, address: Address) -> bool:
    login = proxy.saved_login() or ("", "")
    return not proxy.password_env and address == Address(proxy.kind, proxy.host, proxy.port, *login)


def _shown(text: str) -> str:
    return " ".join(printable(text[:200]).encode(errors="replace").decode().split())
