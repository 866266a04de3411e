"""A Ray node's address and ports."""

from __future__ import annotations

import random
import socket
import subprocess
from contextlib import suppress

from .errors import BadInput, PoolError

# Above Ray's usual worker ports, and below those that the kernel hands out while Ray is starting.
_PORTS = range(20000, 32768)


def own_address(chosen: str | None, dialled: str | None, towards: list[str]) -> str:
    """`dialled` is where the controller finds this host, which behind NAT is none of its own addresses."""
    if chosen:
        if address := _usable(chosen):
            return address
        raise BadInput(f"{chosen} is not an IPv4 address of this server that other nodes could reach")
    for candidate in [dialled, *map(_source_towards, towards)]:
        if address := _usable(candidate):
            return address
    with suppress(OSError):
        for candidate in subprocess.run(["hostname", "-I"], capture_output=True, text=True, check=False).stdout.split():
            if address := _usable(candidate):
                return address
    raise PoolError("cannot tell at which address other Ray nodes reach it; give one with --node-address")


def is_own(address: str) -> bool:
    with suppress(OSError), socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as probe:
        probe.bind((address, 0))
        return True
    return False


def free_ports(count: int) -> list[int]:
    found = []
    for port in random.sample(_PORTS, len(_PORTS)):
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("", port))
            found.append(port)
        if len(found) == count:
            return found
    raise PoolError(f"too few ports are free between {_PORTS.start} and {_PORTS.stop}")


def check_reach(address: str, port: int) -> None:
    """Ray itself would retry for minutes."""
    try:
        socket.create_connection((address, port), timeout=10).close()
    except OSError as error:
        raise PoolError(
            f"cannot reach Ray's head at {address}:{port} ({error}). Nodes must reach each other on all TCP ports; "
            "choose other addresses with --node-address"
        ) from None


def _usable(name: str | None) -> str | None:
    with suppress(OSError, UnicodeError):
        address = socket.gethostbyname(name or "")
        if is_own(address) and not address.startswith(("127.", "0.")):
            return address
    return None


def _source_towards(peer: str) -> str | None:
    """Connecting a datagram socket asks the routing table and sends nothing."""
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((peer, 9))
        return str(probe.getsockname()[0])
    return None
