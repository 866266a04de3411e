"""Adding, listing and removing shared paths."""

from __future__ import annotations

import os
import posixpath

from pydantic import BaseModel, Field

from ...module_utils import shared_folder
from ...module_utils.errors import BadInput
from ..context import Context
from ..memory.records import new_id
from ..memory.store import Transaction
from ..names import check_text, local_path
from .records import SharedPath

_LONGEST_PATH = 4096


class PathChange(BaseModel):
    server: str
    local: str
    remote: str | None
    changed: bool
    before: str | None = Field(exclude=True)


def add_path(context: Context, server_name: str, local: str | os.PathLike[str], remote: str) -> PathChange:
    """Both folders must exist. A later call for the same local folder replaces the server's."""
    server = context.server(server_name)
    folder = _local_folder(local)
    check_text("server's folder", remote, _LONGEST_PATH)
    if not os.path.isdir(folder):
        raise BadInput(f"{folder} is not a folder on this machine; if it is a mount, mount it first")
    resolved = check_text("folder that the link leads to", os.path.realpath(folder) + "/", _LONGEST_PATH)[:-1]
    if resolved == "/":
        raise BadInput("/ cannot be shared: every absolute path, such as /bin/sh, would be translated")
    remote = _normal(context.login(server).resolve(remote))
    context.host(server).call(shared_folder.require, remote)

    def edit(transaction: Transaction) -> PathChange:
        context.server(server.id, transaction)  # It may have been removed meanwhile.
        old = _find(transaction, context, server.id, folder)
        shared = SharedPath(
            id=old.id if old else new_id("path"),
            server_id=server.id,
            server=server.name,
            controller=context.controller,
            local=folder,
            resolved=resolved,
            remote=remote,
        )
        transaction.save(shared, "path.add", local=folder, remote=remote)
        before = old.remote if old else None
        return PathChange(server=server.name, local=folder, remote=remote, changed=shared != old, before=before)

    return context.change(edit)


def remove_path(context: Context, server_name: str, local: str | os.PathLike[str]) -> PathChange:
    """Only the record goes. The folder need not exist any more."""
    server = context.server(server_name)
    folder = _local_folder(local)

    def edit(transaction: Transaction) -> PathChange:
        old = _find(transaction, context, server.id, folder)
        if old:
            transaction.delete(old, "path.remove", local=old.local, remote=old.remote)
        before = old.remote if old else None
        return PathChange(server=server.name, local=folder, remote=None, changed=old is not None, before=before)

    return context.change(edit)


def list_paths(context: Context, server_name: str | None = None, everyone: bool = False) -> list[SharedPath]:
    """This controller's, or with `everyone` those of all."""
    state = context.state()
    wanted = {"server_id": context.server(server_name, state).id} if server_name else {}
    found = state.all(SharedPath, **wanted, **({} if everyone else {"controller": context.controller}))
    return sorted(found, key=lambda each: (each.server, each.controller, each.local))


def _find(transaction: Transaction, context: Context, server_id: str, folder: str) -> SharedPath | None:
    """By either of its names, so that a folder and a link to it cannot lead to different places."""
    own = transaction.all(SharedPath, server_id=server_id, controller=context.controller)
    named = [each for each in own if each.local == folder]
    return next(iter(named or (each for each in own if each.resolved == os.path.realpath(folder))), None)


def _local_folder(local: str | os.PathLike[str]) -> str:
    check_text("local folder", os.fspath(local), _LONGEST_PATH)
    return _normal(str(local_path(local)))


def _normal(path: str) -> str:
    """`normpath` alone keeps two leading slashes."""
    return "/" + posixpath.normpath(path).lstrip("/")
