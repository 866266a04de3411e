"""The claims and jobs that are on a server."""

from __future__ import annotations

from ..memory.records import Claim, Run, Server
from ..memory.tables import Tables


def work_on(state: Tables, server: Server) -> list[str]:
    """A sentence for each live claim and each job that has not ended."""
    claims = [claim for claim in state.all(Claim, server_id=server.id) if claim.state != "ended"]
    runs = [run for run in state.all(Run, server_id=server.id) if not run.has_ended]
    return [
        *(f"{claim.agent} holds {claim.id} for {claim.task!r}" for claim in claims),
        *(f"the job {run.id} of {run.agent} is {run.state}" for run in runs),
    ]
