from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gpupool import types

from .base import Methods
from .checking import checked


class DatasetMethods(Methods):
    """Datasets and models."""

    @checked
    def datasets(self, server: str | None = None) -> list[types.Dataset]:
        """List the datasets and models."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.registry import list_datasets

        return list_datasets(self._context, server)

    @checked
    def missing_datasets(self, server: str | None = None) -> list[types.MissingDataset]:
        """List those that `verify_datasets` did not find."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.registry import list_missing

        return list_missing(self._context, server)

    @checked
    def add_dataset(
        self,
        server: str,
        name: str,
        path: str | None = None,
        *,
        kind: types.DatasetKind | None = None,
        source: str | None = None,
    ) -> types.DatasetChange:
        """Check and measure a path on a server, and link it into the shared area. Nothing is copied.

        Without `path` it is where it was recorded, or in the shared area. `kind` is dataset unless told, and `source`
        is where it can be downloaded again. Raises `BadInput` if nothing is there.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.registry import add_dataset

        return add_dataset(self._context, server, name, path, kind, source)

    @checked
    def remove_dataset(self, server: str, name: str) -> types.Dataset | None:
        """Forget a dataset or model. Its files stay. One that is not on record gives None, and raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.registry import remove_dataset

        return remove_dataset(self._context, server, name)

    @checked
    def verify_datasets(
        self, server: str | None = None, name: str | None = None, *, content: bool = False
    ) -> list[types.DatasetVerdict]:
        """Check that datasets are as recorded, with `content` by hashing every file.

        One that is missing, changed or unreachable raises nothing: look at each `state`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.verify import verify_datasets

        return verify_datasets(self._context, server, name, content)

    @checked
    def scan_datasets(
        self, server: str | None = None, *, register: bool = False, caches: Sequence[str] = ()
    ) -> types.Scan:
        """Find what is in the shared area and the Hugging Face caches, and with `register` record what is new.

        `caches` are further caches to look in. A server that fails is in the result's `errors`, and raises nothing.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.scan import scan_datasets

        return scan_datasets(self._context, server, register, caches)

    @checked
    def fetch(
        self,
        server: str,
        source: str | Path | None = None,
        *,
        dataset: str | None = None,
        kind: types.DatasetKind | None = None,
        sha256: str | None = None,
        include: Sequence[str] = (),
        replace: bool = False,
        refresh: bool = False,
    ) -> types.Fetched:
        """Get a dataset or model onto a server: from the pool if it is there, else by the fastest route.

        `source` is a URL, hf://, modelscope://, github://, a local path or a name in the pool. `dataset` is its name on
        the server, and `kind` is dataset unless told. `sha256` is the hash of its one file, and `include` has patterns
        for a hub's files. `replace` deletes something else of that name; `refresh` also fetches anew from the source.
        Raises `PoolError` if no route delivers it, or its hash is wrong.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.fetch.fetching import fetch

        return fetch(self._context, server, source, dataset, kind, sha256, include, replace, refresh)
