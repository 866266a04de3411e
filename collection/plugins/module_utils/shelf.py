"""A shelf is where one server's backups lie side by side, each in a folder of its own."""

from __future__ import annotations

from typing import Any, Callable, Iterator, NamedTuple, Protocol

from .errors import PoolError
from .listing import Listing, Report, only
from .manifests import Manifest, without
from .pumping import Moved, Read


class Source(NamedTuple):
    """What is being saved. `look` lists it, with MD5 sums if asked."""

    look: Callable[[bool], Listing]
    read: Read
    is_here: bool = False
    shortcut: Callable[[str, list[str], str], None] | None = None
    # As for `pump`.
    is_quick: bool = False


class Shelf(Protocol):
    """A manifest from here has the `name` of its folder. One that is `pending` belongs to a copy that was cut off."""

    def manifests(self, item: str | None, pending: bool = False) -> list[Manifest]:
        """One that cannot be read has only an `error`."""

    def manifest(self, name: str) -> Manifest: ...

    def wants_md5(self) -> bool: ...

    def start(self, item: str, manifest: Manifest) -> Manifest:
        """Announce a copy, taking over one that was cut off unless it has a `name`. The result has the name to fill."""

    def fill(self, manifest: Manifest, source: Source, earlier: list[Manifest], report: Report) -> Moved: ...

    def finish(self, item: str, manifest: Manifest) -> dict[str, Any]:
        """Returns the index entry."""

    def damaged(self, manifest: Manifest, thorough: bool) -> list[str]: ...

    def remove(self, name: str) -> None: ...

    def measure(self) -> float:
        """Write a sample, check it and remove it. Returns bytes a second."""

    def free_bytes(self) -> int | None: ...


def readable(shelf: Shelf, item: str | None, pending: bool = False) -> list[Manifest]:
    return [manifest for manifest in shelf.manifests(item, pending) if "error" not in manifest]


def twins(manifest: Manifest, earlier: list[Manifest]) -> Iterator[tuple[Manifest, list[str]]]:
    """Earlier copies, each with the files that it is the newest to have as they are now."""
    wanted = {name: entry for name, entry in manifest["files"].items() if "link" not in entry}
    for copy in reversed(earlier):
        if names := [name for name, entry in wanted.items() if copy["files"].get(name) == entry]:
            yield copy, names
            for name in names:
                del wanted[name]


def without_links(manifest: Manifest) -> Manifest:
    """For a drive, which cannot hold links. The manifest keeps them."""
    return only(manifest, (name for name, entry in manifest["files"].items() if "link" not in entry))


def entries(shelf: Shelf) -> list[dict[str, Any]]:
    return [manifest.get("backup", manifest) for manifest in shelf.manifests(None)]


def salvage(shelf: Shelf, server_id: str | None) -> None:
    """Close each copy that was cut off with the files that did arrive, for when its server is gone."""
    for manifest in readable(shelf, None, pending=True):
        if server_id not in (None, manifest["backup"]["server_id"]):
            continue
        rescued = without(manifest, shelf.damaged(manifest, thorough=True))
        if any("size" in entry for entry in rescued["files"].values()):
            # Out of its series, or it could displace whole copies.
            rescued["backup"]["series"] = None
            shelf.finish(manifest["backup"]["item"], rescued)


def manifest_of(shelf: Shelf, name: str, backup_id: str) -> Manifest:
    manifest = shelf.manifest(name)
    if manifest["backup"]["id"] != backup_id:
        raise PoolError(f"{manifest['backup']['location']} now holds {manifest['backup']['id']}, not {backup_id}")
    return manifest


def verify(shelf: Shelf, name: str, backup_id: str) -> list[str]:
    return shelf.damaged(manifest_of(shelf, name, backup_id), thorough=True)


def assess(shelf: Shelf) -> tuple[float, int | None]:
    return shelf.measure(), shelf.free_bytes()
