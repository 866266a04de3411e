"""A server as an inventory host: its connection, its facts and its groups."""

from __future__ import annotations

import re
import shlex
from pathlib import Path
from typing import Any

from ansible.template import trust_as_template

from .. import service
from ..hosts.connect_string import route_arguments
from ..hosts.openssh import ssh_for
from ..hosts.ssh_files import HOST_KEY_ALIAS
from ..memory.records import Login, Route, Server
from ..names import check_variable
from ..probe.models import model_slug

# `ansible-inventory` prints every untrusted string as an object, which other programs choke on.
# Text made only of these characters cannot start a template, so it is safe to trust.
_INERT = re.compile(r"[A-Za-z0-9_.:/@=+,()%~'\[\] -]*")

_FLEETING = {
    f"gpupool_{name}" for name in ("memory", "ssh_command", "claims", "reservations", "runs", "pitfalls", "notes")
}


def connection_variables(server: Server, login: Login, proxies: Path | None = None) -> dict[str, Any]:
    variables: dict[str, Any] = {"ansible_python_interpreter": login.python, "ansible_pipelining": True}
    ssh = ssh_for(server, login, proxies=proxies)
    if ssh is None:
        return variables | {"ansible_connection": "local"}
    route = ssh.route
    pins = _pins_without_files(server, route) if service.name() else ssh.pin_arguments()
    variables |= {
        "ansible_connection": "ssh",
        "ansible_host": route.host,
        "ansible_port": route.port,
        "ansible_user": route.user,
        "ansible_ssh_private_key_file": route.key,
        # In place of Ansible's default, so that both carriers share one master; first, so that the pin wins.
        "ansible_ssh_args": shlex.join(["-o", "StrictHostKeyChecking=yes", *pins]),
    }
    if login.password_env:
        lookup = f"{{{{ lookup('ansible.builtin.env', '{check_variable(login.password_env)}') }}}}"
        variables["ansible_password"] = trust_as_template(lookup)
    return {name: value for name, value in variables.items() if value is not None}


def _pins_without_files(server: Server, route: Route) -> list[str]:
    """AWX stores the variables, and uses them in containers that have none of this one's files."""
    options = [f"HostKeyAlias={HOST_KEY_ALIAS}", "UserKnownHostsFile=/dev/null"]
    options += [f"KnownHostsCommand=/bin/echo {HOST_KEY_ALIAS} {key}" for key in server.host_keys[:1]]
    return [*(word for option in options for word in ("-o", option)), *route_arguments(route)]


def lasting(variables: dict[str, Any]) -> dict[str, Any]:
    """For a service, which stores its inventory: no users' text, and nothing that is true only in this container."""
    return {name: value for name, value in variables.items() if name not in _FLEETING and _is_inert(value)}


def _is_inert(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_inert, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, str) or bool(_INERT.fullmatch(value))


def groups_of(status: dict[str, Any]) -> list[str]:
    pooled = [gpu for gpu in status["gpus"] if not gpu["excluded"]]
    has_job = any(run["state"] in ("pending", "running") for run in status["runs"])
    in_use = status["claims"] or has_job or any(gpu["busy"] for gpu in pooled)
    flags = {
        "online": status["online"],
        "offline": not status["online"],
        "idle": status["online"] and not (status["error"] or in_use or status.get("lockdown")),
        "cpu_only": status["online"] and not (status["error"] or status["gpus"]),
        "claimed": status["claims"],
        "expiring": status["is_server_expiring_soon"],
        # A status that an earlier release cached has neither.
        "draining": status.get("draining"),
        "engine_slurm": status.get("engine") == "slurm",
    }
    groups = [name for name, applies in flags.items() if applies]
    groups += [f"gpu_{model_slug(gpu['name'])}" for gpu in pooled if gpu["name"]]
    groups += [f"tag_{tag}" for tag in status["tags"]]
    groups += [f"dataset_{dataset['name']}" for dataset in status["datasets"]]
    groups += [f"agent_{claim['agent']}" for claim in status["claims"]]
    return list(dict.fromkeys(re.sub(r"\W", "_", group) for group in groups))


def trust_inert(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: trust_inert(item) for key, item in value.items()}
    if isinstance(value, list):
        return [trust_inert(item) for item in value]
    return trust_as_template(value) if isinstance(value, str) and _INERT.fullmatch(value) else value
