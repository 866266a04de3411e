"""The Python environment of a server's login, with its changes audited."""

from __future__ import annotations

from ..claims.holding import kept_alive
from ..context import Context
from ..environments.models import Environment, EnvironmentRequest, Site
from ..mirrors.registry import list_mirrors
from .prepare import claim_on


def prepare_environment(
    context: Context, server_name: str, request: EnvironmentRequest, claim_reference: str | None = None
) -> Environment:
    from ..environments.ensure import ensure_environment  # Late: a job loads it while it waits for its host.

    server = context.server(server_name)
    login = context.login(server)
    mirrors = list_mirrors(context, server_name)
    pypi, conda = ({each.name: each.url for each in mirrors if each.kind == kind} for kind in ("pypi", "conda"))
    site = Site(login.python, login.data_root, server.profile, pypi, conda)
    with kept_alive(context, claim_on(context, server, claim_reference)):
        environment = ensure_environment(context.host(server), site, request, context.dry_run, context.report)
    if environment.changed:
        details = environment.model_dump(include={"name", "installed", "replaced", "routes"})
        context.change(lambda transaction: transaction.audit(server, "environment.install", **details))
    return environment
