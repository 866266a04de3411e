"""A submitted job's workspace, environment and paths on one server."""

from __future__ import annotations

import posixpath
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ..claims.holding import own_active_claim
from ..context import Context
from ..environments.models import Environment, EnvironmentRequest
from ..memory.records import Run, Server
from ..paths.translate import translator
from ..ray.jobs import default_environment
from ..runs.launch import Site
from ..workspaces.environment import prepare_environment
from ..workspaces.prepare import prepare_workspace
from .needs import spec_of
from .own_environment import own_environment
from .spool import Spool


class SetUp:
    """Make it before the claim: an environment into which nothing is installed is looked at in the meantime."""

    def __init__(self, context: Context, job: Run, server: Server) -> None:
        self._context, self._job, self._server = context, job, server
        self._spec, self._spool = spec_of(job), Spool(context, job.id)
        self._paths = translator(context, server, str(job.controller))
        self._source = self._spool.as_submitted(self._spec.src, self._spec) if self._spec.src else None
        self._looking: Future[Environment] | None = None
        if not (self._spec.installs or self._spec.claim):  # A claim's workspace may have packages of its own.
            worker = ThreadPoolExecutor(1)
            self._looking = worker.submit(self._environment, None, None)
            worker.shutdown(wait=False)

    def carry_out(self, claim_id: str | None) -> Site:
        context, job, spec = self._context, self._job, self._spec
        context.report(f"{self._server.name}: setting up {job.id}")
        contents = self._source, spec.exclude, spec.datasets, spec.models
        workspace = prepare_workspace(
            context, self._server.name, job.name, claim_id, *contents, owner=spec.workspace_owner
        )
        environment = self._looking.result() if self._looking else self._environment(claim_id, workspace.src)
        claim = own_active_claim(context, claim_id) if claim_id else None
        command = self._paths.words(job.command) if spec.translate else job.command
        return Site(self._server, claim, workspace.path, environment, command, self._folder(workspace.src))

    def _folder(self, src: str) -> str | None:
        cwd, origin = self._spec.cwd, self._spec.submitted_from
        if not cwd:
            return self._paths.to_host(origin) if origin and not self._source else None
        if cwd.startswith("~"):
            return self._context.login(self._server).resolve(cwd)
        return posixpath.normpath(posixpath.join(src, self._paths.to_host(cwd) or cwd))

    def _environment(self, claim_id: str | None, source_dir: str | None) -> Environment:
        context, spec = self._context, self._spec
        name = spec.environment or (default_environment(context, spec.cluster) if spec.cluster else None)
        if name and "/" in name:
            return own_environment(context, self._server, self._paths.to_host(name) or name)
        request = EnvironmentRequest(
            **spec.model_dump(include={"packages", "extras", "conda_packages", "installer", "on_conflict"}),
            requirements=[self._spool.as_submitted(path, spec) for path in spec.requirements],
            name=name,
            source_root=self._source,
            copied_from=Path(spec.src) if spec.src else None,
            source_dir=source_dir if self._source else None,
        )
        return prepare_environment(context, self._server.name, request, claim_id)
