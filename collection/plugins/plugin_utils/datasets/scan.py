"""Finds what servers already hold, and registers it if asked to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal, cast

from pydantic import BaseModel

from ...module_utils import dataset_scan
from ...module_utils.dataset_scan import Find
from ...module_utils.errors import PoolError
from ..context import Context
from ..memory.records import Dataset, DatasetKind, Server
from ..parallel import side_by_side
from .registry import add_dataset, list_datasets


class Found(BaseModel):
    name: str
    server: str
    kind: DatasetKind
    path: str
    source: str | None
    size_bytes: int
    files: int
    state: Literal["known", "new", "registered", "incomplete", "refused"]
    detail: str | None = None


class Scan(BaseModel):
    changed: bool
    found: list[Found]
    # Server -> why it could not be scanned.
    errors: dict[str, str]


def scan_datasets(
    context: Context, server_name: str | None = None, register: bool = False, caches: Sequence[str] = ()
) -> Scan:
    """One server, or all that are enabled. `caches` are further Hugging Face caches to look in."""
    servers = [context.server(server_name)] if server_name else context.state().all(Server, enabled=True)
    registered = list_datasets(context)
    errors = {}

    def look(server: Server) -> list[Find]:
        context.report(f"scanning {server.name}")
        paths = {dataset.name: dataset.path for dataset in registered if dataset.server_id == server.id}
        try:
            login = context.login(server)
            folders = [login.resolve(cache) for cache in caches]
            return context.host(server).within(None).call(dataset_scan.scan, login.data_root, folders, paths)
        except PoolError as error:
            if server_name:
                raise
            errors[server.name] = str(error)
            return []

    finds = side_by_side(look, servers, most=16)
    found = list(_named(list(zip(servers, finds, strict=True)), registered))
    for each in found:
        if register and each.state == "new":
            try:
                add_dataset(context, each.server, each.name, each.path, each.kind, each.source, standing=True)
                each.state = "registered"
            except PoolError as error:
                each.state, each.detail = "refused", str(error)
    return Scan(changed=any(each.state == "registered" for each in found), found=found, errors=errors)


def _named(finds: list[tuple[Server, list[Find]]], registered: list[Dataset]) -> Iterator[Found]:
    """Placement takes one name for one thing, so a repository gets no name that another has anywhere in the pool."""
    origins = {each.name: origin for each in registered if (origin := _repository(each.source))}
    for server, own in finds:
        taken = {dataset.name for dataset in registered if dataset.server_id == server.id}
        for find in own:
            origin = _repository(find["source"])
            usual = [name for name, known in origins.items() if known == origin]
            names = usual + [_as_name(name) or find["kind"] for name in find["names"]]
            free = [name for name in names if name not in taken and (not origin or origins.get(name, origin) == origin)]
            found = Found(
                name=find["known_as"] or next(iter(free), names[0]),
                server=server.name,
                kind=cast(DatasetKind, find["kind"]),
                path=find["path"],
                source=find["source"],
                size_bytes=find["size_bytes"],
                files=find["files"],
                state="known" if find["known_as"] else "new",
            )
            if find["problem"]:
                found.state, found.detail = "incomplete", find["problem"]
            elif not (find["known_as"] or free):
                found.state, found.detail = "refused", "its name is taken; give it another with: gpupool dataset add"
            else:
                taken.add(found.name)
                origins |= {found.name: origin} if origin else {}
            yield found


def _as_name(folder: str) -> str:
    return re.sub(r"[^\w.-]+", "-", folder).lstrip(".-")[:64]


def _repository(source: str | None) -> str | None:
    return source.partition("@")[0] if source else None
