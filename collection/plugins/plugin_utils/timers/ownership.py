"""Which work a login can see, and so may act on."""

from __future__ import annotations

from pathlib import PurePosixPath

from ..memory.records import Claim, Login, Run, Server


def can_handle(login: Login, server: Server, claim: Claim, runs: list[Run]) -> bool:
    """Whoever the agent is, the claim's work must be that of the login's own account."""
    if accounts := {run.account for run in runs if run.claim_id == claim.id}:
        return accounts == {login.account}
    if accounts := {each.account for each in server.logins if each.agent == claim.agent}:
        return login.account in accounts
    # The holder borrowed a login, and the claim does not say which.
    if {each.account for each in server.logins} == {login.account}:
        return True
    return claim.workspace is not None and PurePosixPath(claim.workspace).is_relative_to(login.projects_folder)
