"""Datasets, fetching and borrowed disks."""

from __future__ import annotations

import posixpath
from typing import Annotated, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.datasets import registry
from ansible_collections.gpupool.core.plugins.plugin_utils.disks import mount, unmount
from ansible_collections.gpupool.core.plugins.plugin_utils.disks.request import MountRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.fetch.fetching import fetch
from ansible_collections.gpupool.core.plugins.plugin_utils.fetch.wanted import name_in
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import DatasetKind

from ..replies import Changed, Page, page_of
from ..tool import tool
from .arguments import Gigabytes, Offset, ServerId, in_gigabytes, size
from .server_views import DatasetEntry

# Wide enough for GB taken as GiB, and for rounding.
_SIZE_TOLERANCE = 0.2

Mode = Annotated[
    Literal["auto", "sshfs", "nfs"],
    BeforeValidator(lambda mode: str(mode).strip().lower()),
    Field(description="auto is sshfs, or what is mounted there; nfs needs root on both servers"),
]


class PoolDataset(DatasetEntry):
    server: str


class Registered(Changed, PoolDataset):
    pass


class Datasets(Page):
    datasets: list[PoolDataset]


class Fetched(Changed):
    name: str
    server: str
    kind: str
    path: str
    origin: str = Field(description="present, server, peer, backup, download, controller or upload")
    came_from: str | None = None
    routes: list[str] = Field(default=[])
    size_bytes: int | None
    sha256: str | None = None


class Shared(Changed):
    server: str
    path: str
    peer: str
    folder: str = Field(description="Where the files really are, on the peer")
    method: str
    free_gb: float | None


@tool()
def register_dataset(
    context: Context,
    server_id: ServerId,
    name: str,
    path: Annotated[str, Field(description="Where it is on the server")],
    size_gb: Annotated[Gigabytes | None, Field(description="What you expect; the measured size is recorded")] = None,
    kind: DatasetKind | None = None,
) -> Registered:
    """Record data that is already on a server, so that work is placed near it. Nothing is copied."""
    added = registry.add_dataset(context, server_id, name, path, kind)
    measured = in_gigabytes(added.size_bytes)
    if size_gb and abs(measured - size_gb) > size_gb * _SIZE_TOLERANCE:
        added.warnings.append(f"it measures {added.size_bytes:,} bytes, not {size_gb:g} GB; check that it is complete")
    if added.before and added.before.path != added.path:
        added.warnings.append(f"until now {name} meant {added.before.path}, whose files stay")
    return Registered.of(added, size_gb=measured)


@tool(read_only=True)
def list_datasets(context: Context, server_id: ServerId | None = None, offset: Offset = 0) -> Datasets:
    """The registered datasets and models, of the pool or of one server."""
    known = [PoolDataset.of_dataset(each) for each in registry.list_datasets(context, server_id)]
    entries, end = page_of(known, offset)
    return Datasets(datasets=entries, total=len(known), next_offset=end)


@tool(destructive=True)
def remove_dataset(
    context: Context,
    server_id: ServerId,
    name: Annotated[str, Field(validation_alias=AliasChoices("name", "dataset_name"))],
) -> Changed:
    """Forget a dataset. Its files stay."""
    removed = registry.remove_dataset(context, server_id, name)
    return Changed(changed=bool(removed), warnings=[] if removed else [f"{server_id} has no dataset {name[:80]!r}"])


@tool(is_long=True, applies=False)
def plan_network_relay(
    context: Context,
    target_server_id: ServerId,
    resource_url: Annotated[
        str, Field(description="A URL, hf://ORG/NAME, modelscope://, github://, a local path, or a dataset's name")
    ],
    name: Annotated[str | None, Field(description="Its name on the server; else the end of the address")] = None,
    kind: DatasetKind | None = None,
    sha256: str | None = None,
    include: Annotated[tuple[str, ...], Field(description="Only a hub's files that match these patterns")] = (),
) -> Fetched:
    """Get a dataset or model onto a server and register it: from the pool if it has a copy, else by the fastest
    route, relayed through this machine where the server cannot reach the source."""
    return Fetched.of(
        fetch(context, target_server_id, resource_url, name or name_in(resource_url), kind, sha256, include)
    )


@tool(is_long=True, applies=False)
def plan_disk_share(
    context: Context,
    needy_server_id: ServerId,
    need_gb: Gigabytes,
    mode: Mode = "auto",
    path: Annotated[str | None, Field(description="Where to mount it; else `borrowed` in the data root")] = None,
    peer_id: Annotated[str | None, Field(description="Who lends; else the best peer with room")] = None,
) -> Shared:
    """Mount another server's spare disk space on one that is short of it."""
    server = context.server(needy_server_id)
    path = path or posixpath.join(context.login(server).data_root, "borrowed")
    request = MountRequest(server.id, path, peer_id, size=size(need_gb), method=None if mode == "auto" else mode)
    done = mount.mount_disk(context, request)
    free = None if done.free_bytes is None else in_gigabytes(done.free_bytes)
    if done.was and free is not None and free < need_gb:
        done.warnings.append(f"the mount that is already there has only {free:g} GB free; give another `path`")
    return Shared.of(done, free_gb=free)


@tool(destructive=True)
def unmount_disk(context: Context, server_id: ServerId, path: str) -> Changed:
    """Undo plan_disk_share. The files stay on the peer. Refused while the mount is in use."""
    return Changed.of(unmount.unmount_disk(context, server_id, path))
