"""The action behind gpupool.core.server_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import FLAG, RAW, TEXT, TEXTS, Arguments, PoolAction, Result, fields_of
from ..plugin_utils.context import Context
from ..plugin_utils.status.filters import Filter
from ..plugin_utils.status.report import pool_status


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "names": TEXTS,
        "gpu_model": TEXT,
        "min_gpu_memory": RAW,
        "min_ram": RAW,
        "min_cores": {"type": "float"},
        "tags": TEXTS,
        "where": TEXT,
        "include_disabled": FLAG,
        "cached": FLAG,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        names, include_disabled, cached = (args.pop(key) for key in ("names", "include_disabled", "cached"))
        with context.memory.one_look():
            pool = pool_status(context, names, Filter.of(**args), include_disabled, cached)
            if not context.memory.exists():
                pool.warnings.append(f"there is no memory at {context.memory.location} yet")
        return fields_of(pool)
