"""An environment that the user made on a host: used as it is, or refused."""

from __future__ import annotations

from ...module_utils import env_own
from ...module_utils.errors import BadInput
from ..context import Context
from ..environments.models import Environment, EnvironmentRequest, Versions
from ..memory.records import Server
from ..workspaces.environment import prepare_environment


def check_folder(folder: str) -> None:
    if not folder.startswith(("/", "~/")):  # It would be looked for in the home, where another may have its name.
        raise BadInput(f"give the environment {folder} by its full path, or as '~/...' for the home on the host")


def own_environment(context: Context, server: Server, folder: str) -> Environment:
    """`folder` is a path on the host, where `~` is the login's home."""
    check_folder(folder)
    folder = context.login(server).resolve(folder)
    found = context.host(server).call(env_own.activation, folder)
    versions = Versions(python=found.pop("interpreter")["markers"]["python_full_version"].rstrip("+"))
    return Environment(changed=False, name=folder, prefix=folder, use_lock=None, versions=versions, **found)


def find_environment(context: Context, server: Server, name: str | None, claim: str | None = None) -> Environment:
    """The one that jobs get, a named one, or a folder. With no requirements, nothing is installed."""
    if name and "/" in name:
        return own_environment(context, server, name)
    return prepare_environment(context, server.name, EnvironmentRequest(name=name), claim)
