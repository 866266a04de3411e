"""OpenSSH to a host whose key no memory has pinned, because it holds the memory: trusted on first use."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass

from ...module_utils.errors import Unreachable
from .. import service
from .connect_string import destination, login_arguments, route_arguments
from .openssh import LoginRefused, OpenSsh, last_words


class KeyRefused(Unreachable):
    pass


@dataclass(frozen=True)
class FirstUseSsh(OpenSsh):
    def pin_arguments(self) -> list[str]:
        return ["-F", str(self.config), *route_arguments(self.route)]

    def _explain(self, stderr: str) -> Unreachable:
        if "Host key verification failed" in stderr and "hostkeyalias" in self.route.options:
            return KeyRefused(
                f"{self.name}: its host key is not among those in {service.MEMORY_HOST_KEYS}, "
                "so the connection was refused"
            )
        changed = re.search(r"[Hh]ost key for (\S+) has changed", stderr)
        pinned_in = re.search(r"Offending \S+ key in (.+):\d+", stderr)
        if changed and pinned_in:
            return KeyRefused(
                f"{self.name}: its host key is not the pinned one, so the connection was refused. If the machine was "
                f"rebuilt, trust the new key with: {shlex.join(['ssh-keygen', '-R', changed[1], '-f', pinned_in[1]])}"
            )
        by_hand = shlex.join(["ssh", *login_arguments(self.route), destination(self.route)])
        if "Host key verification failed" in stderr:
            return KeyRefused(
                f"{self.name}: its host key is revoked, or unknown while your ssh_config accepts no new one. "
                f"Check it and accept it with: {by_hand}"
            )
        if "Permission denied" in stderr or "Too many authentication failures" in stderr:
            return LoginRefused(
                f"{self.name}: {last_words(stderr)} It needs a key: in your ssh agent, a default one in ~/.ssh, "
                f"or an IdentityFile in your ssh_config. `{by_hand}` must log in without asking anything",
                offers_password=False,
            )
        return Unreachable(f"{self.name}: {last_words(stderr) or 'the connection was closed'}")
