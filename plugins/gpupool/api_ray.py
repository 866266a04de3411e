"""The part of `Pool` that keeps Ray clusters. A job goes to one with `submit(server=NAME)`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import Size
from ansible_collections.gpupool.core.plugins.plugin_utils.names import local_path
from ansible_collections.gpupool.core.plugins.plugin_utils.ray.attach import attach_cluster
from ansible_collections.gpupool.core.plugins.plugin_utils.ray.down import take_down
from ansible_collections.gpupool.core.plugins.plugin_utils.ray.form import form_cluster
from ansible_collections.gpupool.core.plugins.plugin_utils.ray.listing import ClusterView, list_clusters
from ansible_collections.gpupool.core.plugins.plugin_utils.ray.records import ClusterChange
from ansible_collections.gpupool.core.plugins.plugin_utils.ray.request import ClusterRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.status.views import ClaimView

from .checking import checked, id_of


class RayMethods:
    _context: Context

    @checked
    def form_cluster(
        self,
        name: str,
        claims: Sequence[ClaimView | str],
        *,
        environment: str | None = None,
        packages: Sequence[str] = (),
        requirements: Sequence[str | Path] = (),
        node_addresses: Mapping[str, str] | None = None,
        cpus: int | None = None,
        object_store: Size = None,
    ) -> ClusterChange:
        """The first claim is the head's. A repeat adds new claims and restarts nodes that have died."""
        request = ClusterRequest(
            name=name,
            claims=list(map(id_of, claims)),
            environment=environment,
            packages=packages,
            requirements=list(map(local_path, requirements)),
            addresses=dict(node_addresses or {}),
            cpus=cpus,
            object_store=object_store,
        )
        return form_cluster(self._context, request)

    @checked
    def attach_cluster(
        self,
        name: str,
        server: str,
        *,
        address: str | None = None,
        token_file: str | None = None,
        environment: str | None = None,
    ) -> ClusterChange:
        """`address` and `token_file` are as the server, which runs the head, sees them."""
        return attach_cluster(self._context, name, server, address, token_file, environment)

    @checked
    def take_down_cluster(self, name: str, *, force: bool = False) -> ClusterChange:
        """Its claims are kept. An attached cluster is only forgotten."""
        return take_down(self._context, name, force)

    @checked
    def clusters(self) -> list[ClusterView]:
        return list_clusters(self._context)

    @checked
    def cluster(self, name: str) -> ClusterView:
        return list_clusters(self._context, name)[0]
