from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from gpupool import types
from gpupool.types import Size

from .base import Methods, id_of
from .checking import checked


class RayMethods(Methods):
    """Ray clusters."""

    @checked
    def form_cluster(
        self,
        name: str,
        claims: Sequence[types.ClaimView | str],
        *,
        environment: str | None = None,
        packages: Sequence[str] = (),
        requirements: Sequence[str | Path] = (),
        node_addresses: Mapping[str, str] | None = None,
        cpus: int | None = None,
        object_store: Size = None,
    ) -> types.ClusterChange:
        """Form a Ray cluster on the GPUs of your `claims`. A job goes to it with `submit(server=NAME)`.

        The first claim is the head's. A repeat adds new claims and restarts nodes that have died. `node_addresses`
        says by server how the other nodes reach it; `cpus` and `object_store` are each node's.
        Raises `Held` if the name or a claim serves another cluster.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.names import local_path
        from ansible_collections.gpupool.core.plugins.plugin_utils.ray.form import form_cluster
        from ansible_collections.gpupool.core.plugins.plugin_utils.ray.request import ClusterRequest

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
    ) -> types.ClusterChange:
        """Send jobs to a Ray cluster that already runs.

        `address`, its dashboard, and `token_file` are as the server, which runs the head, sees them.
        Raises `Held` if the name is taken.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.ray.attach import attach_cluster

        return attach_cluster(self._context, name, server, address, token_file, environment)

    @checked
    def take_down_cluster(self, name: str, *, force: bool = False) -> types.ClusterChange:
        """Stop a cluster's nodes, and keep its claims. An attached cluster is only forgotten.

        Raises `Held` if it still has jobs or is someone else's.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.ray.down import take_down

        return take_down(self._context, name, force)

    @checked
    def clusters(self) -> list[types.ClusterView]:
        """List the Ray clusters, with their live nodes and GPUs."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.ray.listing import list_clusters

        return list_clusters(self._context)

    @checked
    def cluster(self, name: str) -> types.ClusterView:
        """Show a cluster's nodes, its dashboard and its unfinished jobs.

        Raises `BadInput` for an unknown cluster.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.ray.listing import list_clusters

        return list_clusters(self._context, name)[0]
