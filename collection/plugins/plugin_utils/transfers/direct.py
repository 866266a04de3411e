"""Letting one host write to one folder of another, by a new key that is made on the first and never leaves it."""

from __future__ import annotations

import hashlib
import os
import posixpath
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from typing import Any

from ...module_utils import peer_keys, places, receiver
from ...module_utils.errors import PoolError
from ..context import Context
from ..hosts.bundle import as_program
from ..memory.records import Server
from ..peers.address import address_of

Way = dict[str, Any]

# A killed controller cannot revoke its key.
_LONGEST_TRANSFER = timedelta(days=2)


def way_between(context: Context, source: Server, peer: Server, key_folder: str) -> Way:
    label = hashlib.sha256(os.fsencode(source.id + key_folder)).hexdigest()[:16]
    return {"name": peer.name, "address": address_of(context, peer), "key_folder": key_folder, "label": label}


def grant(context: Context, source: Server, peer: Server, folder: str, way: Way, lasts: timedelta) -> None:
    """Raises `PoolError` where the source cannot reach the peer."""
    host, other = context.host(source), context.host(peer)
    public_key = host.call(peer_keys.new_key, way["key_folder"])
    program = as_program(receiver.serve)
    other.call(receiver.admit, way["label"], public_key, program, other.python, folder, lasts.total_seconds())
    host.call(places.reaches, way, folder)


def withdraw(context: Context, source: Server | None, peer: Server, way: Way) -> None:
    """A key that cannot be revoked now runs out by itself."""
    with suppress(PoolError):
        context.host(peer).call(peer_keys.revoke, way["label"])
    with suppress(PoolError):
        if source:
            context.host(source).call(peer_keys.drop_key, way["key_folder"])


@contextmanager
def direct_way(context: Context, source: Server, peer: Server, folder: str) -> Iterator[Way | None]:
    """None where the transfer must be relayed."""
    key_folder = posixpath.join(context.login(source).home, ".gpupool", f"transfer-{os.urandom(8).hex()}")
    with ExitStack() as cleanup:
        way: Way | None
        try:
            way = way_between(context, source, peer, key_folder)
            cleanup.callback(withdraw, context, source, peer, way)
            grant(context, source, peer, folder, way, _LONGEST_TRANSFER)
        except PoolError as error:
            context.report(f"relaying from {source.name} to {peer.name}, since {error}")
            way = None
        yield way
