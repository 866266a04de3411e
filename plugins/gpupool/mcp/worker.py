"""An operation's process. Its argument is the descriptor of the operation's lock, and stdin has the request."""

from __future__ import annotations

import json
import math
import os
import sys
import threading
import time
from typing import Any

_SECONDS_BETWEEN_REPORTS = 1


def main() -> None:
    lock, request = int(sys.argv[1]), json.load(sys.stdin)
    os.set_inheritable(lock, False)
    if os.fork() == 0:  # Some clients end every descendant of the server when they quit.
        carry_out(request, lock)


def carry_out(request: dict[str, Any], lock: int) -> None:
    # Late, since the server waits for the fork.
    from ansible_collections.gpupool.core.plugins.module_utils.locks import unlock
    from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.secrets import mask_secrets
    from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_size

    from .operations import Operation
    from .outcome import outcome_of
    from .tools import TOOLS

    context, operation = Context(**request["settings"]), Operation.model_validate(request["operation"])
    tool, writing, last_report = TOOLS[operation.tool], threading.Lock(), -math.inf

    def report(step: str, done: int | None, total: int | None) -> None:
        nonlocal last_report
        with writing:
            if operation.state == "running" and (not done or time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS):
                sizes = " of ".join(spell_size(each) for each in (done, total) if done and each)
                operation.progress, last_report = mask_secrets(f"{step} {sizes}".strip()), time.monotonic()
                operation.save(context)

    context.on_progress = report
    outcome = outcome_of(lambda: tool.call(context, tool.check(request["arguments"])).document())
    with writing:
        operation.finish(context, outcome)
    unlock(lock)
    if tool.afterwards:
        tool.afterwards(context)


if __name__ == "__main__":
    main()
