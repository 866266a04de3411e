"""The two ends of a transfer as the controller reaches them. A server of None is the controller itself."""

from __future__ import annotations

import base64
import posixpath
from collections.abc import Callable
from functools import partial
from typing import Any

from ...module_utils import listing, pumping, saving
from ...module_utils.errors import PoolError
from ...module_utils.pumping import Call, Read
from ...module_utils.shelf import Source
from ..context import Context
from ..hosts.host import Host
from ..hosts.openssh import OpenSsh
from ..hosts.progress import progress_from
from ..memory.records import Server
from .raw import read_raw
from .rsync import download_with_rsync


def call_on(host: Host) -> Call:
    def call(function: Callable[..., Any], *arguments: Any) -> Any:
        plain = (base64.b64encode(each).decode() if isinstance(each, bytes) else each for each in arguments)
        return host.within(None).call(function, *plain)

    return call


def call_at(context: Context, server: Server | None) -> Call:
    return call_on(context.host(server)) if server else _call_here


def reader_at(context: Context, server: Server | None) -> Read:
    return partial(call_at(context, server), pumping.read_as_text) if server else pumping.read


def state_folder(context: Context, server: Server) -> str:
    """Where a host keeps its locks and the hashes that it has taken."""
    return posixpath.join(context.login(server).data_root, ".gpupool")


def source_at(context: Context, server: Server | None, item: dict[str, Any], to_controller: bool) -> Source:
    if server is None:
        look_here = partial(_call_here, listing.list_item, item, None)
        return Source(lambda with_md5: look_here(with_md5, context.report), pumping.read, is_here=True)

    def look(with_md5: bool) -> listing.Listing:
        cache_folder = None if context.dry_run else state_folder(context, server)
        with progress_from(context, server) as progress:
            return dict(call_at(context, server)(saving.look_for_controller, item, cache_folder, with_md5, progress))

    ssh = context.host(server, own_connection=True).carrier
    shortcut = partial(download_with_rsync, ssh) if to_controller and isinstance(ssh, OpenSsh) else None
    host, read = context.host(server), reader_at(context, server)
    if isinstance(host.carrier, OpenSsh):  # A face's carrier may read what this login cannot.
        return Source(look, partial(read_raw, host.carrier, host.python, read), shortcut=shortcut, is_quick=True)
    return Source(look, read, shortcut=shortcut)


def _call_here(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except OSError as error:
        raise PoolError(str(error)) from error
