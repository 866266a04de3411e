"""The pool as a YAML file: applying one, and writing the pool back into one."""

from __future__ import annotations

import io
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from ...module_utils.errors import BadInput, PoolError
from ..context import Context
from ..memory.records import DEFAULT_LEASE_DIR, Backup, Login, Server
from ..parallel import side_by_side
from ..reading.text import read_text
from ..reading.yaml_values import Fields, read_documents, refuse_odd_spacing
from .backup_index import ChoiceNeeded, require_choice
from .manage import ServerChange, ensure_server, remove_server
from .plan import plan_login, plan_server, settings_of
from .spec import ServerSpec

_LARGEST_BYTES = 1 << 20
_DEFAULTS = {
    "profile": "shared",
    "engine": "plain",
    "enabled": True,
    "draining": False,
    "one_job_at_a_time": False,
    "shutdown_after_evacuation": False,
    "lease_dir": DEFAULT_LEASE_DIR,
    "tags": [],
    "exclude_gpus": [],
}
_NOT_DECLARED = {
    "password": "a declaration never holds a password; name its variable with password_env",
    "repin": "a new host key is trusted once, with: gpupool server set NAME --repin",
}


class Applied(BaseModel):
    changed: bool
    servers: list[ServerChange]

    @classmethod
    def of(cls, changes: list[ServerChange]) -> Self:
        return cls(changed=any(change.changed for change in changes), servers=changes)


def apply_declaration(context: Context, path: Path) -> tuple[list[ServerChange], list[PoolError]]:
    """The whole file is checked first. After that, a host that fails does not hold up the others."""
    declared = _servers(path, _document(path, _read(path)))
    specs = [_spec(path, declared.lines[name], name, entry) for name, entry in declared.items()]
    known = {server.name: server for server in context.state().all(Server)}
    for spec in specs:
        if spec.state == "present" and spec.name not in known and spec.ssh is None and not spec.local:
            raise BadInput(f"{path}: {spec.name} is new, so it needs ssh or local")
        if spec.state == "absent" and spec.name in known:
            try:
                require_choice(known[spec.name], context.knowledge().all(Backup), spec.backups)
            except ChoiceNeeded as error:
                raise BadInput(f"{path}: {error.situation} Give it `backups: keep` or `backups: purge`") from error
    errors = []

    def apply(spec: ServerSpec) -> ServerChange:
        try:
            if spec.state == "absent":
                return remove_server(context, spec.name, backups=spec.backups)
            return ensure_server(context, spec)
        except PoolError as error:
            errors.append(error)
            return ServerChange(name=spec.name, changed=False, error=str(error))

    return side_by_side(apply, specs, most=8), errors


def export_declaration(context: Context, path: Path) -> bool:
    """Touches only the values that differ from the pool. Returns whether the file changed."""
    if not context.memory.exists():
        raise BadInput(f"there is no memory at {context.memory.location}, so there is nothing to export")
    old_text = _read(path) if path.exists() else ""
    if (declared := _document(path, old_text)) is not None:
        _servers(path, declared, may_be_empty=True)
    yaml, document = _load_for_editing(path, old_text)
    # YAML drops the comments of a file that holds nothing else.
    preamble = old_text.rstrip() + "\n" if document is None and old_text.strip() else ""
    document = {} if document is None else document
    if document.get("servers") is None:
        document["servers"] = {}
    entries = document["servers"]
    # As it is written: to the editor, a server named 010 or 1.10 is a number.
    keys = {key if isinstance(key, str) else yaml.representer.represent_data(key).value: key for key in entries}
    servers = {server.name: server for server in context.state().all(Server)}
    changed = not old_text.strip() or bool(preamble)
    for name, key in keys.items():
        if name not in servers and (entries[key] or {}).get("state") != "absent":
            # Marked and not deleted, which would lose its comments and what it would take to add it again.
            entries[key] = entries[key] or {}
            entries[key]["state"] = "absent"
            changed = True
    for name, server in servers.items():
        key = keys.get(name, name)
        entries[key] = entries.get(key) or {}
        changed |= _update_entry(context, entries[key], server)
    if changed and not context.dry_run:
        text = io.StringIO()
        yaml.dump(document, text)
        _replace(path, preamble + text.getvalue())
    return changed


def _update_entry(context: Context, entry: dict[str, Any], server: Server) -> bool:
    login = context.find_login(server)
    settings = settings_of(server, login)
    if server.retired_at:  # Written down, this would keep it disabled under a new expiry.
        del settings["enabled"]
    stale: list[str] = [
        key for key in ("ssh", "local") if login and key in entry and key not in settings and entry[key]
    ]
    stale += ["state"] if entry.get("state") == "absent" else []
    updates = {}
    for key, value in settings.items():
        if entry.get(key) is not None:
            if not _already_says(context, server, login, key, entry[key]):
                updates[key] = "none" if key == "expires" and value is None else value
        elif value not in (None, _DEFAULTS.get(key)) and not (key == "data_root" and login and value == login.home):
            updates[key] = value
    for key in stale:
        del entry[key]
    entry.update(updates)
    return bool(stale or updates)


def _already_says(context: Context, server: Server, login: Login | None, key: str, value: Any) -> bool:
    try:
        spec = ServerSpec.of(name=server.name, **{key: value})
    except BadInput:
        return False
    if key == "python" and value == "auto":
        return True
    return plan_server(server, spec, context.now()) == server and plan_login(context, login, spec) == login


def _read(path: Path) -> str:
    return read_text(path, _LARGEST_BYTES, "a declaration")


def _document(path: Path, text: str) -> Any:
    try:
        refuse_odd_spacing(text)
        documents = read_documents(text)
    except BadInput as error:
        raise BadInput(f"{path}, {error}") from None
    if len(documents) > 1:
        raise BadInput(f"{path} has several YAML documents; put all servers under one `servers:`")
    return documents[0] if documents else None


def _load_for_editing(path: Path, text: str) -> tuple[YAML, Any]:
    """With its comments and layout. The text has passed `_document`, and so its limits."""
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    try:
        document, indent, offset = load_yaml_guess_indent(text, yaml=yaml)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        problem = str(getattr(error, "problem", None) or error).partition(" with value ")[0]
        raise BadInput(f"{path}{where}: not valid YAML: {problem}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:  # As it fails on `!!int x` or 2030-13-45.
        raise BadInput(
            f"{path}: a value is not the date or the !! type that it looks like; put it in quotes"
        ) from error
    if offset is not None:
        yaml.indent(sequence=indent, offset=offset)
    yaml.explicit_start = "---" in text.splitlines()
    return yaml, document


def _servers(path: Path, document: Any, may_be_empty: bool = False) -> Fields:
    servers = document.get("servers") if isinstance(document, Fields) else ""
    if servers is None and may_be_empty:
        servers = Fields()
    if not isinstance(servers, Fields):
        raise BadInput(f"{path} must have `servers:`, a mapping from each server's name to its settings")
    for name, entry in servers.items():
        if not isinstance(entry, dict | None):
            raise BadInput(f"{path}, line {servers.lines[name]}: {name} must be a mapping, such as `ssh: user@host`")
    for key, line in document.lines.items():
        if key != "servers" and not key.startswith("x-"):
            raise BadInput(f"{path}, line {line}: {key[:80]!r} must be indented under `servers:`")
    return servers


def _spec(path: Path, line: int, name: str, entry: Fields | None) -> ServerSpec:
    fields = dict(entry or {})
    try:
        for key in fields.keys() & _NOT_DECLARED.keys():
            raise BadInput(_NOT_DECLARED[key])
        if "name" in fields:
            raise BadInput("a server is named by its key under `servers:`")
        # Finding the Python anew is a one-time request; in a file it means "whichever was found".
        if fields.get("python") == "auto":
            del fields["python"]
        return ServerSpec.of(name=name, **fields)
    except BadInput as error:
        raise BadInput(f"{path}, line {line}, server {name[:80]}: {error}") from error


def _replace(path: Path, text: str) -> None:
    target = path.resolve()
    try:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=target.parent, delete=False) as staged:
            staged.write(text)
        if target.exists():
            shutil.copymode(target, staged.name)
        os.replace(staged.name, target)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from error
