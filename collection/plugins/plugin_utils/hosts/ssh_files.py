"""The files that OpenSSH is pointed at. They are rebuilt from the memory whenever they are missing."""

from __future__ import annotations

import hashlib
import os
import pwd
import stat
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...module_utils.errors import PoolError
from ..memory.records import Route

# Keys are pinned under this name and not under an address, which rented machines share and change.
HOST_KEY_ALIAS = "gpupool-server"
PASSWORD_VARIABLE = "GPUPOOL_SSH_PASSWORD"

# ssh names the alias in its prompt, so a jump host that asks for a password never gets this one.
_ASKPASS = f"""#!/bin/sh
case "$1" in *@{HOST_KEY_ALIAS}*) printf '%s\\n' "${PASSWORD_VARIABLE}" ;; *) exit 1 ;; esac
"""


@cache
def runtime_folder() -> Path:
    """Directly under /tmp, because a socket's path may be only about 100 bytes long."""
    folder = Path(f"/tmp/gpupool-{os.geteuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise PoolError(f"{folder} must be a folder that only this account can use; remove it")
    return folder


def known_hosts_text(host_keys: list[str], jump_host_keys: list[str]) -> str:
    return "".join(line + "\n" for line in [*(f"{HOST_KEY_ALIAS} {key}" for key in host_keys), *jump_host_keys])


def pinned_config(server_id: str, route: Route, host_keys: list[str], jump_host_keys: list[str]) -> Path:
    known_hosts = pinned_keys(host_keys, jump_host_keys)
    # A connection is shared only by calls with the same route and pins.
    socket = digest(server_id + route.model_dump_json() + known_hosts.name)
    return keep(config_text(route, known_hosts, "yes") + _sharing(f"{runtime_folder()}/{socket}"), ".conf")


def proxied_config(route: Route, known_hosts: Path, proxy_command: str, sockets: str) -> Path:
    return keep(config_text(route, known_hosts, "yes", proxy_command) + _sharing(sockets), ".conf")


def pinned_keys(host_keys: list[str], jump_host_keys: list[str]) -> Path:
    return keep(known_hosts_text(host_keys, jump_host_keys), ".keys")


def config_text(route: Route, known_hosts: Path, checking: str, proxy_command: str | None = None) -> str:
    """ssh takes the first value it finds: pins come before the user's own files, and defaults after them.

    Unlike command-line options, a config file also reaches jump hosts.
    """
    lines = [
        f'UserKnownHostsFile "{known_hosts}" ~/.ssh/known_hosts',
        f"StrictHostKeyChecking {checking}",
        "UpdateHostKeys no",
        "HashKnownHosts no",
        "CheckHostIP no",
        "RemoteCommand none",
        *(["ProxyUseFdpass no"] if proxy_command else []),
        *_includes(route.config_file),
        "Host *",
        "ServerAliveInterval 15",
        "ServerAliveCountMax 4",
        *([f"ProxyCommand {proxy_command}"] if proxy_command else []),
    ]
    if route.jump and route.key:
        lines += _identities(route.key)  # Offer the key to jump hosts too.
    return "\n".join(lines) + "\n"


def first_use_config(pins: Path) -> Path:
    """For a host that no memory vouches for: the user's own settings come first, and a new key goes into `pins`."""
    known_hosts = [str(pins), *(f"{home}/.ssh/known_hosts" for home in _homes())]
    lines = [
        "RemoteCommand none",
        *_includes(None),
        "Host *",
        f"UserKnownHostsFile {' '.join(map(_quoted, known_hosts))}",
        "StrictHostKeyChecking accept-new",
        # ssh looks for default keys in the account's home alone, and containers often set HOME to another.
        *(_identities() if len(_homes()) > 1 else []),
    ]
    text = "\n".join(lines) + "\n"
    return keep(text + _sharing(f"{runtime_folder()}/{digest(text)}"), ".conf")


def _sharing(sockets: str) -> str:
    return f"ControlMaster auto\nControlPath {sockets}-%C\nControlPersist 10m\n"


def _homes() -> list[str]:
    homes = [os.path.expanduser("~")]
    with suppress(KeyError):  # A container may run under a uid that has no name.
        homes.append(pwd.getpwuid(os.geteuid()).pw_dir)
    return list(dict.fromkeys(homes))


def _includes(config_file: str | None) -> list[str]:
    usual = [*(f"{home}/.ssh/config" for home in _homes()), "/etc/ssh/ssh_config"]
    return [f'Include "{path}"' for path in ([config_file] if config_file else usual)]


def _identities(*keys: str) -> list[str]:
    """Naming one key turns the default ones off, so those are named again."""
    defaults = [f"{home}/.ssh/id_{kind}" for home in _homes() for kind in ("ed25519", "ecdsa", "rsa")]
    return [f"IdentityFile {_quoted(key)}" for key in [*keys, *filter(os.path.exists, defaults)]]


def _quoted(path: str) -> str:
    return '"' + path.replace("%", "%%") + '"'


def password_variables(password: str) -> dict[str, str]:
    askpass = keep(_ASKPASS, ".askpass", 0o700)
    return {"SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force", PASSWORD_VARIABLE: password}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def keep(text: str, suffix: str, mode: int = 0o600) -> Path:
    path = runtime_folder() / (digest(text) + suffix)
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as staged:
            staged.write(text)
        os.chmod(staged.name, mode)
        os.replace(staged.name, path)
    return path
