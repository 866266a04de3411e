"""The proxies that carry SSH."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

from pydantic import AliasChoices, Field, SecretStr

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.proxies import importing, manage
from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.subscription import import_subscription
from ansible_collections.gpupool.core.plugins.plugin_utils.wording import first_of
from gpupool import BadInput

from ..replies import Changed, Page, View, page_of
from ..tool import tool
from .arguments import Offset

_MOST_NAMED = 30


class Proxy(View):
    id: str
    name: str
    url: str
    login: str = Field(description="Where its login is kept: none, saved or env")
    source: str | None = None
    usable: bool = True


class Proxies(Page):
    proxies: list[Proxy]


class ProxyAdded(Changed, Proxy):
    pass


class Imported(Changed):
    added: list[str]
    updated: list[str]
    unchanged: list[str]
    skipped: list[str]


@tool(read_only=True)
def list_proxies(context: Context, offset: Offset = 0) -> Proxies:
    """The proxies that SSH falls back on where a server does not answer directly. Their logins are never shown."""
    known = list(map(Proxy.of, manage.list_proxies(context)))
    entries, end = page_of(known, offset)
    return Proxies(proxies=entries, total=len(known), next_offset=end)


@tool()
def add_proxy(
    context: Context,
    name: str,
    url: Annotated[str, Field(description="socks5://[USER@]HOST:PORT or http://[USER@]HOST:PORT, with no password")],
    password: Annotated[SecretStr | None, Field(description="Kept in a private file on this machine")] = None,
    password_env: Annotated[str | None, Field(description="Or the name of a variable that holds it")] = None,
) -> ProxyAdded:
    """Add or change a proxy for SSH. Downloads never use it."""
    change = manage.add_proxy(context, name, url, password_env, password.get_secret_value() if password else None)
    assert change.after
    if change.before and change.before.url != change.after.url:
        change.warnings.append(f"until now {name} was {change.before.url}")
    return ProxyAdded.of(change.after, changed=change.changed, warnings=change.warnings)


@tool(destructive=True)
def remove_proxy(
    context: Context,
    name: Annotated[str, Field(description="Its name or id", validation_alias=AliasChoices("name", "proxy_id", "id"))],
) -> Changed:
    """Forget a proxy and its saved login."""
    removed = manage.remove_proxy(context, name)
    if not (removed.changed or removed.warnings):
        removed.warnings.append(f"there is no proxy {name!r}")
    return Changed.of(removed)


@tool()
def import_proxy_subscription(
    context: Context,
    url: Annotated[
        str | None,
        Field(
            description="It is downloaded once, and not stored",
            validation_alias=AliasChoices("url", "subscription_url"),
        ),
    ] = None,
    path: Annotated[str | None, Field(description="Or a file on this machine")] = None,
    content: Annotated[str | None, Field(description="Or the text itself")] = None,
) -> Imported:
    """Add the SOCKS5 and HTTP proxies of a Clash file, a list of URIs or a base64 subscription, and name the entries
    that cannot be used."""
    if sum(map(bool, (url, path, content))) != 1:
        raise BadInput("give one of url, path and content")
    if path:
        # Not made absolute, or the core would not know a URL for one, and would quote its token.
        result = importing.import_proxies(context, Path(os.path.expanduser(path)))
    elif url:
        result = import_subscription(context, url)
    else:
        result = importing.import_list(context, str(content).encode(), "pasted", "the subscription")
    skipped = [f"{each.name or 'the entry'} (line {each.line}): {each.reason}" for each in result.skipped]
    lists = {"added": result.added, "updated": result.updated, "unchanged": result.unchanged, "skipped": skipped}
    return Imported.of(result, **{key: first_of(names, _MOST_NAMED) for key, names in lists.items()})
