"""gpupool proxy."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gpupool import BadInput

from . import known
from .base import Call, Finished, command, group, warn

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.check import Reach
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.manage import ProxyView

app = group("Keep the proxies that carry SSH to servers.")


@command(app, "add", changes=True)
def add(
    call: Call,
    name: Annotated[str, Argument(help="A name for it.")],
    url: Annotated[str, Argument(help="socks5://[USER@]HOST:PORT or http://[USER@]HOST:PORT.")],
    password_env: Annotated[str | None, Option(help="The environment variable that holds the password.")] = None,
    ask_password: Annotated[
        bool, Option("--ask-password", help="Ask for the password, and keep it in a private file on this machine.")
    ] = False,
) -> None:
    """Add or change a proxy. SSH uses it where a server does not answer directly; downloads never do."""
    from getpass import getpass

    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.manage import add_proxy

    if ask_password and not sys.stdin.isatty():
        raise BadInput("--ask-password needs a terminal; use --password-env")
    password = getpass("The proxy's password: ") if ask_password else None
    change = add_proxy(call.context, name, url, password_env, password)
    outcome = "unchanged" if not change.changed else "changed" if change.before else "added"
    call.show(change, f"{name}: {outcome}" + (f", for {_users(change.after)}" if change.after else ""))


@command(app, "list")
def list_all(call: Call) -> None:
    """List the proxies."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.manage import list_proxies

    found = list_proxies(call.context)
    rows = (
        [
            each.name,
            each.url,
            f"{each.username}, ${each.password_env}" if each.password_env else each.login,
            _users(each),
        ]
        for each in found
    )
    call.show_table(found, ["NAME", "URL", "LOGIN", "FOR"], rows)


@command(app, "remove", changes=True)
def remove(call: Call, name: Annotated[str, Argument(help="Its name or id.")]) -> None:
    """Forget a proxy, and its saved login."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.manage import remove_proxy

    change = remove_proxy(call.context, name)
    warn(change.warnings)
    call.show(change, f"{change.name}: {'removed' if change.changed else 'nothing to remove'}")


@command(app, "import", changes=True)
def import_file(
    call: Call, file: Annotated[Path, Argument(help="A Clash file, a list of URIs, or a base64 subscription.")]
) -> None:
    """Add a file's SOCKS5 and HTTP proxies, and name the entries that cannot be used."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.importing import import_proxies

    result = import_proxies(call.context, file)
    outcomes = {"added": result.added, "updated": result.updated, "unchanged": result.unchanged}
    lines = [f"{outcome}: {', '.join(names)}" for outcome, names in outcomes.items() if names]
    lines += [f"skipped {each.name or 'the entry'} (line {each.line}): {each.reason}" for each in result.skipped]
    call.show(result, "\n".join(lines) or "nothing to import")
    warn(result.warnings)
    if not result.changes:
        raise Finished(1)


@command(app, "check", changes=True)
def check(
    call: Call,
    servers: Annotated[
        list[str] | None, Argument(help="The servers; else all that are enabled.", autocompletion=known.servers)
    ] = None,
) -> None:
    """Time each way to each server. Where direct fails, SSH then takes the fastest proxy."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.check import check_proxies

    found = check_proxies(call.context, servers or ())
    call.show_table(found, ["SERVER", "WAY", "RESULT"], (row for reach in found for row in _rows(reach)))


def _rows(reach: Reach) -> Iterator[list[str]]:
    if reach.skipped:
        yield [reach.server, "", f"not checked: {reach.skipped}"]
    for way in reach.ways:
        result = way.error or f"{way.milliseconds:.0f} ms" + (", chosen" if way.name == reach.via else "")
        yield [reach.server, way.name, result]


def _users(proxy: ProxyView) -> str:
    if proxy.controller:
        return "this controller only" if proxy.usable else f"{proxy.controller} only"
    return "everyone" if proxy.usable else "teammates, as your own of this name hides it"
