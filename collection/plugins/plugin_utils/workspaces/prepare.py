"""Setting up a workspace: its folders, its links and its source."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from ...module_utils import files, pumping, workspace
from ...module_utils.errors import BadInput, PoolError
from ..claims.holding import kept_alive, own_active_claim
from ..context import Context
from ..datasets.registry import shared_path
from ..memory.records import Claim, Dataset, DatasetKind, Server
from ..memory.store import Transaction
from ..names import slug
from ..transfers.ends import call_on
from .source import source_files


class Workspace(BaseModel):
    server: str
    path: str
    src: str
    output: str
    logs: str
    links: dict[str, str]
    created: list[str]
    synced: list[str]
    resumed_from: str | None
    changed: bool
    warnings: list[str]


def prepare_workspace(
    context: Context,
    server_name: str,
    name: str | None = None,
    claim_reference: str | None = None,
    source: Path | None = None,
    exclude: Sequence[str] = (),
    datasets: Sequence[str] = (),
    models: Sequence[str] = (),
    resume_from: str | None = None,
    owner: str | None = None,
) -> Workspace:
    """An `owner` has one workspace, else a claim has, else an agent has one for each name. Nothing is ever deleted."""
    server = context.server(server_name)
    login = context.login(server)
    claim = claim_on(context, server, claim_reference)
    if not (name := name or (claim.task if claim else claim_reference)):
        raise BadInput("a workspace needs a name or a claim")
    try:
        wanted = files.describe(str(source), source_files(source, exclude)) if source else {}
    except OSError as error:
        raise BadInput(f"cannot read the source: {error}") from error
    registered = {dataset.name: dataset for dataset in context.state().all(Dataset, server_id=server.id)}
    links = {}
    asked: tuple[tuple[DatasetKind, Sequence[str]], ...] = (("dataset", datasets), ("model", models))
    for kind, names in asked:
        for each in names:
            # A teammate may have registered it, under a data root other than this login's.
            known = registered.get(each)
            links[f"{known.kind if known else kind}s/{each}"] = known.path if known else shared_path(login, kind, each)

    host = context.host(server)
    with kept_alive(context, claim):
        found = host.call(
            workspace.ensure,
            login.data_root,
            slug(name),
            f"{(claim.created_at if claim else context.now()).astimezone():%Y%m%d_%H%M%S}",
            owner or (claim.id if claim else claim_reference or f"{server.id} {context.agent}"),
            claim.workspace if claim else None,
            links,
            context.dry_run,
        )
        path = found["path"]
        src, output, logs = (posixpath.join(path, part) for part in ("src", "output", "logs"))
        resumed = None
        if resume_from:
            from ..backups.resume import resume_into  # Late, since few workspaces need the backup code.

            resumed = resume_into(context, server, resume_from, path)
        if wanted and ("src" not in found["created"] or resume_from):
            present = host.within(None).call(files.describe, src, list(wanted))
            wanted = {name: entry for name, entry in wanted.items() if present.get(name) != entry}
        if wanted and not context.dry_run:
            listing = {"root": str(source), "files": wanted, "folders": [], "stats": {}, "paths": {}}
            if wrong := pumping.pump(listing, pumping.read, call_on(host), src).wrong:
                raise PoolError(f"{wrong[0]} changed while the source was being copied; try again, or exclude it")

    def remember(transaction: Transaction) -> None:
        if current := claim and transaction.first(Claim, id=claim.id):
            transaction.save(current.model_copy(update={"workspace": path}), "workspace.create", path=path)

    context.change(remember)
    return Workspace(
        server=server.name,
        path=path,
        src=src,
        output=output,
        logs=logs,
        links=links,
        created=found["created"],
        synced=list(wanted),
        resumed_from=resumed.id if resumed else None,
        changed=bool(found["created"] or wanted or resumed),
        warnings=resumed.warnings if resumed else [],
    )


def workspace_variables(path: str) -> dict[str, str]:
    parts = ("output", "logs", "datasets", "models")
    return {f"GPUPOOL_{part.upper()}": posixpath.join(path, part) for part in parts} | {"GPUPOOL_WORKSPACE": path}


def claim_on(context: Context, server: Server, reference: str | None) -> Claim | None:
    """In a dry run, a claim that was itself only planned counts as none."""
    if not reference or (context.dry_run and not context.state().first(Claim, id=reference)):
        return None
    claim = own_active_claim(context, reference)
    if claim.server_id != server.id:
        raise BadInput(f"the claim {claim.id} is on {claim.server}, not on {server.name}")
    return claim
