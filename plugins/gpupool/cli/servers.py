"""gpupool server, apply and export."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from gpupool import BadInput

from . import options
from .base import Call, Finished, command, group, tell, warn

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ServerChange

app = group("Add, change and remove servers.")
top = typer.Typer()


def _settings_command(name: str, description: str) -> None:
    def settings(
        call: Call,
        server: options.Server,
        ssh: Annotated[str | None, Option(help="A connect string, user@host:port, or an ssh_config alias.")] = None,
        local: Annotated[bool, Option("--local", help="This machine itself.")] = False,
        ask_password: Annotated[bool, Option("--ask-password", help="Ask for a password, to install a key.")] = False,
        password_env: Annotated[str | None, Option(help="The environment variable that holds the password.")] = None,
        install_key: Annotated[bool, Option(help="Install a key after a password login.")] = True,
        repin: Annotated[bool, Option("--repin", help="Trust the host key that it has now.")] = False,
        profile: Annotated[str | None, Option(help="shared (the default), or rented: ours to install into.")] = None,
        expires: Annotated[str | None, Option(help="6h, 2030-01-31 18:00, or none.")] = None,
        python: Annotated[str | None, Option(help="Its main Python; auto looks for it again.")] = None,
        data_root: Annotated[str | None, Option(help="Where work goes; the home folder unless given.")] = None,
        lease_dir: Annotated[str | None, Option(help="The lease folder, which all its users must share.")] = None,
        tags: Annotated[
            list[str] | None, Option("--tag", help="Repeatable; replaces its tags. '' clears them.")
        ] = None,
        provider: Annotated[str | None, Option(help="Who rents it out.")] = None,
        hourly_price: Annotated[float | None, Option(help="What it costs.")] = None,
        exclude_gpus: Annotated[
            list[str] | None, Option("--exclude-gpu", help="An index or UUID to keep out of the pool, as with --tag.")
        ] = None,
        enabled: Annotated[bool | None, Option("--enable/--disable", help="Whether it takes new claims.")] = None,
        engine: Annotated[str | None, Option(help="plain (the default), or slurm for a login node.")] = None,
        draining: Annotated[
            bool | None, Option("--drain/--no-drain", help="Let its claims and jobs finish, and take no new ones.")
        ] = None,
        one_job_at_a_time: Annotated[
            bool | None, Option("--one-job-at-a-time/--many-jobs", help="Whether a job waits while another is on it.")
        ] = None,
        shutdown_after_evacuation: Annotated[
            bool | None,
            Option("--shutdown-after-evacuation/--stay-on", help="Whether tick shuts it down once it is evacuated."),
        ] = None,
    ) -> None:
        fields = {
            key: value for key, value in locals().items() if key not in ("call", "server", "ask_password", "name")
        }
        if name == "set":
            server = call.context.server(server).name
        _ensure(call, {"name": server, **fields}, ask_password, restart_expiry=name == "set")

    settings.__doc__ = description
    command(app, name, changes=True)(settings)


_settings_command("add", "Enrol a server, or add your own login to a teammate's.")
_settings_command("set", "Change a server. Its history stays when its address changes.")


@command(app, "remove", changes=True)
def remove(
    call: Call,
    server: options.Server,
    force: options.Force = False,
    purge: Annotated[bool, Option("--purge-backups", help="Unlist its backups that are stored elsewhere.")] = False,
    keep: Annotated[bool, Option("--keep-backups", help="Keep those listed, so that they can be restored.")] = False,
) -> None:
    """Forget a server and purge its backup index. No file is touched."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.backup_index import ChoiceNeeded
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import remove_server

    if purge and keep:
        raise BadInput("give --purge-backups or --keep-backups, not both")
    try:
        change = remove_server(call.context, server, force, "purge" if purge else "keep" if keep else None)
    except ChoiceNeeded as needed:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            raise
        tell(f"{needed.situation}\nType keep or purge; anything else cancels:")
        answer = sys.stdin.readline().strip().lower()
        if answer not in ("keep", "purge"):
            raise BadInput(f"cancelled; {server} is still in the pool") from needed
        change = remove_server(call.context, server, force, "keep" if answer == "keep" else "purge")
    warn(change.warnings)
    call.show(change, _describe(change))


@command(app, "list")
def list_servers(call: Call) -> None:
    """List the servers' settings without contacting them."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.listing import settings_of_all

    servers = settings_of_all(call.context)
    rows = (
        [
            each["name"],
            each.get("ssh", "local" if each.get("local") else "no login"),
            each["profile"],
            each["expires"],
            ",".join(each["tags"]),
            _remarks(each),
        ]
        for each in servers
    )
    call.show_table(servers, ["SERVER", "CONNECTION", "PROFILE", "EXPIRES", "TAGS", ""], rows)


def _remarks(settings: dict[str, Any]) -> str:
    why_out = "retired" if settings["retired_at"] else "shut down" if settings["shut_down_at"] else "disabled"
    remarks = {
        why_out: not settings["enabled"],
        "slurm": settings["engine"] == "slurm",
        "draining": settings["draining"],
        "one job at a time": settings["one_job_at_a_time"],
        "shuts down after evacuation": settings["shutdown_after_evacuation"] and not settings["shut_down_at"],
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


@command(top, "apply", changes=True)
def apply(call: Call, file: Annotated[Path, Argument(help="A YAML declaration.")]) -> None:
    """Bring the servers to what a declaration says."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.declaration import Applied, apply_declaration

    changes, errors = apply_declaration(call.context, file)
    for change in changes:
        warn(change.warnings)
    for error in errors:
        tell(f"error: {error}")
    call.show(Applied.of(changes), "\n".join(map(_describe, changes)))
    if errors:
        raise Finished(min(error.exit_code for error in errors))


@command(top, "export", changes=True)
def export(call: Call, file: Annotated[Path, Argument(help="The declaration to write or update.")]) -> None:
    """Write the servers into a declaration, keeping its comments."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.declaration import export_declaration

    changed = export_declaration(call.context, file)
    call.show({"file": str(file), "changed": changed}, f"{file}: {'updated' if changed else 'unchanged'}")


def _ensure(call: Call, fields: dict[str, Any], ask_password: bool, restart_expiry: bool) -> None:
    from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.openssh import LoginRefused
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ensure_server
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.spec import ServerSpec

    def attempt(password: str | None) -> ServerChange:
        return ensure_server(call.context, ServerSpec.of(**fields, password=password), restart_expiry)

    try:
        change = attempt(_ask(fields["name"]) if ask_password else None)
    except LoginRefused as refusal:
        if ask_password or fields["password_env"] or not (refusal.offers_password and sys.stdin.isatty()):
            raise
        change = attempt(_ask(fields["name"]))
    warn(change.warnings)
    lines = [_describe(change)]
    if change.after["draining"]:
        lines += [f"  still on it: {work}" for work in change.remaining] or ["  drained: nothing is on it"]
    call.show(change, "\n".join(lines))


def _ask(server: str) -> str:
    import getpass

    if not sys.stdin.isatty():
        raise BadInput("there is no terminal to ask for a password; use --password-env")
    return getpass.getpass(f"Password for {server} (used once, to install a key): ")


def _describe(change: ServerChange) -> str:
    if change.error:
        return f"{change.name}: failed"
    if not change.changed:
        return f"{change.name}: {'unchanged' if change.id else 'not in the pool'}"
    if not change.after:
        index = {"purged from the index (their files stay)": change.purged_backups, "kept": change.kept_backups}
        said = (f"  backups {what}: {', '.join(ids)}" for what, ids in index.items() if ids)
        return "\n".join([f"{change.name}: {'removed' if change.id else 'not in the pool'}", *said])
    news = {
        key: value
        for key, value in change.after.items()
        if value != change.before.get(key) and (change.before or value)
    }
    spelt = {key: ", ".join(value) if isinstance(value, list) else value for key, value in news.items()}
    return "\n".join(
        [
            f"{change.name}: {'changed' if change.before else 'added'}",
            *(f"  {key}: {value}" for key, value in spelt.items()),
        ]
    )
