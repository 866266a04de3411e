"""The part of `Pool` that limits users and jobs. Each limit is for one of `user`, `each_user` and `each_job`."""

from __future__ import annotations

from collections.abc import Sequence

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.limits import change, listing
from ansible_collections.gpupool.core.plugins.plugin_utils.limits.request import Wish, subject_of
from ansible_collections.gpupool.core.plugins.plugin_utils.limits.views import LimitsResult

from .checking import checked


class LimitsMethods:
    _context: Context

    @checked
    def set_limit(
        self,
        *servers: str,
        tags: Sequence[str] = (),
        user: str | None = None,
        each_user: bool = False,
        each_job: bool = False,
        ram: str | float | None = None,
        cores: str | float | None = None,
        gpus: str | int | None = None,
        only_gpus: Sequence[str | int] = (),
        yes: bool = False,
        force: bool = False,
    ) -> LimitsResult:
        """What is left out stays, and "none" lifts it. Going below what someone holds takes `yes`."""
        subject, wish = subject_of(user, each_user, each_job), Wish(ram, cores, gpus, only_gpus)
        return change.set_limit(self._context, subject, wish, servers, tags, yes, force)

    @checked
    def limits(self, *servers: str, tags: Sequence[str] = ()) -> LimitsResult:
        """A server that does not answer is in the result's `warnings`."""
        return listing.list_limits(self._context, servers, tags)

    @checked
    def remove_limit(
        self,
        *servers: str,
        tags: Sequence[str] = (),
        user: str | None = None,
        each_user: bool = False,
        each_job: bool = False,
        yes: bool = False,
        force: bool = False,
    ) -> LimitsResult:
        return change.remove_limit(self._context, subject_of(user, each_user, each_job), servers, tags, yes, force)
