"""What the memory knows about the things to be saved, in the form that a host takes."""

from __future__ import annotations

import posixpath
import shlex
from typing import Any

from ...module_utils.files import is_within
from ..context import Context
from ..datasets.records import Registered
from ..disks.records import DiskMount
from ..knowledge.secrets import mask_secrets
from ..memory.records import Backup, Claim, Dataset, Run, Server
from ..memory.tables import Tables
from ..peers.room import objection

_LONGEST_COMMAND = 200


def workspace_item(context: Context, server: Server, path: str, scope: str) -> dict[str, Any]:
    state = context.state()
    skip = [dataset.path for dataset in state.all(Dataset, server_id=server.id)] + _borrowed(context, state, server)
    known = _stories(context, state, server, path).get(path, {})
    return known | {"path": path, "name": posixpath.basename(path), "scope": scope, "skip": skip}


def stock_of(context: Context, server: Server) -> dict[str, Any]:
    """For `evacuation.plan`."""
    state = context.state()
    datasets = state.all(Registered)
    account = context.login(server).account
    lasting = {each.id for each in state.all(Server) if each.enabled and not each.expires_at}
    elsewhere = {(each.name, each.size_bytes) for each in datasets if each.server_id in lasting - {server.id}}
    data_roots = sorted({login.data_root for login in server.logins if login.account == account})
    held = context.knowledge().all(Backup, holder_id=server.id)
    backup_roots = {posixpath.dirname(posixpath.dirname(backup.location)) for backup in held}
    borrowed = _borrowed(context, state, server)
    return {
        "borrowed": borrowed,
        "data_roots": data_roots,
        "backup_roots": sorted(backup_roots.union(posixpath.join(root, "backups") for root in data_roots)),
        "workspaces": _stories(context, state, server),
        "datasets": [
            {
                "path": dataset.path,
                "name": f"{dataset.kind}-{dataset.name}",
                "scope": "evacuation",
                "task": f"the {dataset.kind} {dataset.name}",
                "dataset": dataset.model_dump(include={"name", "kind", "source", "sha256"}),
                "listing_sha256": dataset.listing_sha256,
                "is_elsewhere": (dataset.name, dataset.size_bytes) in elsewhere
                or any(is_within(dataset.path, point) for point in borrowed),
            }
            for dataset in datasets
            if dataset.server_id == server.id
        ],
    }


def _borrowed(context: Context, state: Tables, server: Server) -> list[str]:
    """Where it has mounted the disks of peers that outlast it."""
    mounts = ((mount, state.first(Server, id=mount.peer_id)) for mount in state.all(DiskMount, server_id=server.id))
    return [mount.mount_point for mount, peer in mounts if peer and not objection(peer, server, context.now())]


def _stories(context: Context, state: Tables, server: Server, path: str | None = None) -> dict[str, dict[str, Any]]:
    """By workspace: the `task` that it is for, and the `story` and `run_id` of its last job."""
    claims = [*context.memory.archived(Claim, containing=path or server.id), *state.all(Claim)]
    runs = [*context.memory.archived(Run, containing=path or server.id), *state.all(Run, server_id=server.id)]
    stories: dict[str, dict[str, Any]] = {}
    for claim in claims:
        if claim.server_id == server.id and claim.workspace:
            stories[claim.workspace] = {"task": claim.task}
    for run in sorted(runs, key=lambda run: run.created_at):
        if run.server_id == server.id and run.workspace:
            command = mask_secrets(shlex.join(run.command))[:_LONGEST_COMMAND]
            outcome = f"failed with exit code {run.exit_code}" if run.state == "failed" else run.state
            story = f"`{command}` {outcome if run.has_ended else 'was started'}"
            stories[run.workspace] = {"task": run.name, "run_id": run.id, "story": story}
    return stories
