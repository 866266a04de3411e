"""The way to a remote memory's host: its ssh, its Python, and what is known of its being down."""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from ...module_utils.errors import BadInput, PoolError, Unreachable
from .. import service
from ..hosts.first_use import FirstUseSsh, KeyRefused
from ..hosts.host import Host, PythonGone
from ..hosts.openssh import LoginRefused
from ..hosts.ssh_files import HOST_KEY_ALIAS, first_use_config, pinned_config, runtime_folder
from ..servers.find_python import find_python
from .address import Address
from .copies import keep
from .records import Route

R = TypeVar("R")

# After a host has let a time limit run out, reads skip it, and then give it only a moment. Then the limit is back.
_SKIP_SECONDS = 5
_MOMENT_SECONDS = 2
_DOUBT_SECONDS = 60


class Link:
    def __init__(self, address: Address, cache: Path, data: Path, timeout: Callable[[], float]) -> None:
        self.name = address.url
        self.timeout = timeout
        self._route = Route(
            host=address.host, port=address.port, user=address.user, key=service.setting(service.MEMORY_KEY)
        )
        self._cache = cache
        self._data = data
        self._python: str | None = None
        self._failure: tuple[float, Unreachable] | None = None

    @cached_property
    def ssh(self) -> FirstUseSsh:
        # A long transfer has no short time limit, so these find a dead link.
        alive = (f"ServerAliveInterval={max(5, math.ceil(self.timeout() / 3))}", "ServerAliveCountMax=3")
        if given := service.setting(service.MEMORY_HOST_KEYS):
            route = self._route.model_copy(update={"options": {"hostkeyalias": HOST_KEY_ALIAS}})
            config = pinned_config("memory", route, parse_host_keys(given), [])
            return FirstUseSsh(self.name, route, config, self.timeout(), overrides=alive)
        with suppress(OSError):
            self._data.mkdir(mode=0o700, parents=True, exist_ok=True)
        pins = (self._data if os.access(self._data, os.W_OK) else runtime_folder()) / "known_hosts"
        return FirstUseSsh(self.name, self._route, first_use_config(pins), self.timeout(), overrides=alive)

    def call(self, seconds: float, operation: Callable[..., R], *args: Any) -> R:
        try:
            return self._host(seconds).call(operation, *args)
        except PythonGone:
            self._python = self._find_python(seconds)
            return self._host(seconds).call(operation, *args)

    def ask(self, has_fallback: bool, operation: Callable[..., R], *args: Any) -> R:
        """A quick call that changes nothing. One that `has_fallback` does not wait long for a host known to be down."""
        seconds = self.timeout()
        just_failed = self._failure if self._failure and time.monotonic() < self._failure[0] else None
        if just_failed and has_fallback:
            raise Unreachable(str(just_failed[1]))
        in_doubt = bool(just_failed) or (has_fallback and self._timed_out_lately())
        seconds = min(seconds, _MOMENT_SECONDS) if in_doubt else seconds
        started = time.monotonic()
        try:
            try:
                result = self.call(seconds, operation, *args)
            except Unreachable as error:
                if is_refusal(error) or time.monotonic() - started > seconds / 2:
                    raise
                result = self.call(seconds, operation, *args)  # A shared connection had just died.
        except Unreachable as error:
            slow = time.monotonic() - started > min(seconds / 2, _MOMENT_SECONDS)
            # Other failures cost nothing to meet again. Repeated bad logins get an address banned.
            if slow or isinstance(error, LoginRefused):
                self._failure = time.monotonic() + _SKIP_SECONDS, error
            if slow and not in_doubt:
                keep(self._cache / "timed-out", b"")
            raise
        self._failure = None
        with suppress(OSError):
            (self._cache / "timed-out").unlink()
        return result

    def _timed_out_lately(self) -> bool:
        """On disk, because each Ansible task is a process of its own."""
        with suppress(OSError):
            return 0 <= time.time() - (self._cache / "timed-out").stat().st_mtime < _DOUBT_SECONDS
        return False

    def _host(self, seconds: float) -> Host:
        if not self._python:
            with suppress(OSError):
                self._python = os.fsdecode((self._cache / "python").read_bytes())
        if not (self._python and self._python.startswith("/") and "\0" not in self._python):
            self._python = self._find_python(seconds)
        return Host(self.name, self.ssh, self._python, seconds)

    def _find_python(self, seconds: float) -> str:
        python = find_python(self.name, self.ssh, "", seconds, remedy="install one")
        keep(self._cache / "python", os.fsencode(python))
        return python


def parse_host_keys(text: str) -> list[str]:
    """From lines of known_hosts or ssh-keyscan, or from a list of `TYPE KEY`."""
    keys = [" ".join(key) for key in re.findall(r"((?:ssh|ecdsa|sk)-[\w@.-]+)\s+(AAAA[A-Za-z0-9+/=]+)", text)]
    if not keys:
        raise BadInput("write the memory's host key as ssh-keyscan prints it, such as `ssh-ed25519 AAAA...`")
    return keys


def is_refusal(error: PoolError) -> bool:
    """The host answered and no command was run, so trying again would not help."""
    return isinstance(error, LoginRefused | KeyRefused)
