from __future__ import annotations

from collections.abc import Sequence

from gpupool import types

from .base import Methods
from .checking import checked


class LimitMethods(Methods):
    """Limits on users and jobs."""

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
    ) -> types.LimitsResult:
        """Limit a Unix `user`, `each_user` or `each_job`. It is enforced where the host allows, and otherwise watched.

        `ram`, `cores` or `gpus` stays if it is left out, and "none" lifts it. `only_gpus` are the cards that a user may
        open. Without `yes` it raises `BadInput` for a limit below what someone holds.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.limits.change import set_limit
        from ansible_collections.gpupool.core.plugins.plugin_utils.limits.request import Wish, subject_of

        subject, wish = subject_of(user, each_user, each_job), Wish(ram, cores, gpus, only_gpus)
        return set_limit(self._context, subject, wish, servers, tags, yes, force)

    @checked
    def limits(self, *servers: str, tags: Sequence[str] = ()) -> types.LimitsResult:
        """List each limit, what is used of it, and whether the kernel enforces it.

        A server that does not answer is in the result's `warnings`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.limits.listing import list_limits

        return list_limits(self._context, servers, tags)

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
    ) -> types.LimitsResult:
        """Remove a limit, and undo what it set up on the hosts. Running jobs keep theirs.

        Raises `BadInput` unless it is given just one of `user`, `each_user` and `each_job`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.limits.change import remove_limit
        from ansible_collections.gpupool.core.plugins.plugin_utils.limits.request import subject_of

        return remove_limit(self._context, subject_of(user, each_user, each_job), servers, tags, yes, force)
