from __future__ import annotations

from pathlib import Path

from gpupool import types

from .base import Methods
from .checking import checked


class NetworkMethods(Methods):
    """Proxies and mirrors."""

    @checked
    def add_proxy(
        self, name: str, url: str, *, password_env: str | None = None, password: str | None = None
    ) -> types.ProxyChange:
        """Add or change a proxy. SSH uses it where a server does not answer directly; downloads never do.

        The variable `password_env` holds its password, or else the `password` is kept in a private file of this
        account. Raises `BadInput` for a `url` that is not socks5://[USER@]HOST:PORT or http://[USER@]HOST:PORT.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.manage import add_proxy

        return add_proxy(self._context, name, url, password_env, password)

    @checked
    def proxies(self) -> list[types.ProxyView]:
        """List the proxies, without their passwords."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.manage import list_proxies

        return list_proxies(self._context)

    @checked
    def remove_proxy(self, name: str) -> types.ProxyChange:
        """Forget a proxy and its saved login. One that is not on record raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.manage import remove_proxy

        return remove_proxy(self._context, name)

    @checked
    def import_proxies(self, file: str | Path) -> types.ProxyImport:
        """Add the SOCKS5 and HTTP proxies of a Clash `file`, a list of URIs or a base64 subscription.

        Entries that cannot be used are in the result's `skipped`. Raises `BadInput` if the file cannot be read.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.importing import import_proxies

        return import_proxies(self._context, Path(file))

    @checked
    def check_proxies(self, *servers: str) -> list[types.ProxyReach]:
        """Time each way to each server. Where direct fails, SSH then takes the fastest proxy.

        A way that fails has an `error`, and raises nothing.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.check import check_proxies

        return check_proxies(self._context, servers)

    @checked
    def add_mirror(
        self,
        name: str,
        url: str | None = None,
        *,
        kind: types.MirrorKind | None = None,
        origin: str | None = None,
        tag: str | None = None,
    ) -> types.MirrorChange:
        """Add a mirror of some `kind`, which downloads or installs then race against their usual route.

        Without a `url`, `name` is a preset. `origin` is the start of the download addresses that it stands in for, and
        only servers with the `tag` use it. Raises `BadInput` for an unknown preset, or an address with credentials.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.mirrors.registry import add_mirror

        return add_mirror(self._context, name, url, kind, origin, tag)

    @checked
    def mirrors(self, server: str | None = None) -> list[types.Mirror]:
        """List the mirrors, or those that a server uses."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.mirrors.registry import list_mirrors

        return list_mirrors(self._context, server)

    @checked
    def mirror_presets(self) -> list[dict[str, str]]:
        """List the name, kind and url of the public mirrors that can be added by name."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.mirrors.registry import list_presets

        return list_presets()

    @checked
    def remove_mirror(self, name: str, *, kind: types.MirrorKind | None = None) -> types.MirrorChange:
        """Remove the mirrors of a name, or only the one of a `kind`. One that is not on record raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.mirrors.registry import remove_mirror

        return remove_mirror(self._context, name, kind)
