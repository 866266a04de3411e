"""Backing up what one session of work left on a server, where the caller knows it only by a name of its own."""

from __future__ import annotations

import posixpath
import re

from ...module_utils import evacuation
from ...module_utils.errors import PoolError
from ...module_utils.files import is_within
from ..context import Context
from ..datasets.registry import list_datasets
from ..memory.records import Claim, Run, Server
from ..names import check_text, slug
from ..runs.registry import find_run
from .create import Labels, Scope, backup_workspace
from .destinations import DRIVES
from .evacuate import Evacuation, evacuate, in_last_hour
from .targets import list_targets

_STAMP = r"_\d{8}_\d{6}"

# By path: how much of a folder is saved, and under which labels.
Folders = dict[str, tuple[Scope, Labels | None]]


def backup_session(
    context: Context, server_name: str, session: str | None, data_dir: str | None, labels: Labels, prefers_drive: bool
) -> Evacuation:
    """`data_dir` is saved whole. One folder's failure does not stop the others; failures are in the result."""
    server, extra = context.server(server_name), labels.as_item()
    result = Evacuation(server=server.name, scope="outputs", changed=False, backups=[])
    folders: Folders = {}
    if in_last_hour(context, server):
        result = evacuate(context, server, extra=extra)
    else:
        folders = _workspaces(context, server, session, labels, bool(data_dir), result.warnings)
    if data_dir:
        path = context.login(server).resolve(check_text("data folder", data_dir, 4096))
        folders[path] = "evacuation", labels
        result.warnings += [
            f"{each.path} is left out of {path}, being the {each.kind} {each.name}; to save it, name it by itself"
            for each in list_datasets(context, server.id)
            if each.path != path and is_within(each.path, path)
        ]
    drive = _drive(context, result.warnings) if prefers_drive else None
    for path in sorted(folders.keys() - {each.workspace for each in result.backups}):
        try:
            result.add(backup_workspace(context, server.id, path, None, *folders[path], drive))
        except PoolError as error:
            if len(folders) == 1 and not result.backups:
                raise
            result.failures.append(str(error))
    return result


def _workspaces(
    context: Context, server: Server, session: str | None, labels: Labels, has_data_dir: bool, warnings: list[str]
) -> Folders:
    """A name that fits none loses no work, and does not put its summary on everyone's earlier workspaces."""
    every: list[str] = context.host(server).call(evacuation.workspaces, context.login(server).data_root)
    if session and (named := _named(context, server, every, session)):
        return dict.fromkeys(named, ("outputs", labels))
    meant = _in_use(context, server, every) or ([] if has_data_dir else sorted(every, key=_made_at)[-1:])
    if session and meant:
        warnings.append(f"no workspace is named {session!r}, so that is taken for {', '.join(meant)}")
    return {path: ("outputs", labels if path in meant else None) for path in (meant if has_data_dir else every)}


def _named(context: Context, server: Server, workspaces: list[str], session: str) -> list[str]:
    state = context.state()
    records = [find_run(context, session, state), *state.all(Run, name=session), *state.all(Claim, task=session)]
    recorded = {each.workspace for each in records if each and each.server_id == server.id}
    named = re.compile(rf"{re.escape(slug(session))}({_STAMP})?")
    return [path for path in workspaces if path in recorded or named.fullmatch(posixpath.basename(path))]


def _in_use(context: Context, server: Server, workspaces: list[str]) -> list[str]:
    """Those of the agent's claims and unsaved runs, or else of anyone's: the caller may not have said who it is."""
    state = context.state()
    records: list[Claim | Run] = [*state.all(Claim, server_id=server.id), *state.all(Run, server_id=server.id)]
    own = [each for each in records if each.agent == context.agent]
    used = {each.workspace for each in own or records}
    return [path for path in workspaces if path in used]


def _made_at(workspace: str) -> str:
    stamp = re.search(f"{_STAMP}$", workspace)
    return stamp[0] if stamp else ""


def _drive(context: Context, warnings: list[str]) -> str | None:
    drives = [each for each in list_targets(context) if each.storage in DRIVES]
    if not drives:
        warnings.append("the pool has no drive, so the usual target is used; add one with: gpupool backup target add")
        return None
    return max(drives, key=lambda each: each.is_default).name
