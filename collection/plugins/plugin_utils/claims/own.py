"""Which of its claims an agent means, where it names only a server or nothing."""

from __future__ import annotations

from ...module_utils.errors import BadInput, Held
from ..context import Context
from ..memory.records import Claim, Server
from .holding import NoSuchClaim, find_claim


def claim_on(context: Context, server: Server, claim_id: str | None = None) -> Claim | None:
    """None if nobody has a claim there, and `Held` if only others have."""
    try:
        claim = find_claim(context, claim_id or server.name, on_server=server.name)
    except NoSuchClaim:
        if claim_id:
            raise
        claims = context.state().all(Claim, server_id=server.id)
        if holders := sorted({each.agent for each in claims if each.state != "ended"}):
            raise Held(f"{context.agent} has no claim on {server.name}; {', '.join(holders)} has") from None
        return None
    if claim.server_id != server.id:
        raise BadInput(f"the claim {claim.id} is on {claim.server}, not on {server.name}")
    return claim


def claim_to_run_in(context: Context, server: str | None, gpus: int | None) -> str | None:
    """A job that took a claim of its own might wait for ever behind its agent's."""
    held = context.state().all(Claim, agent=context.agent, state="active")
    own = [each for each in held if not each.run_id and server in (None, each.server)]
    if gpus is not None:
        if gpus and server and any(each.whole for each in own):
            raise BadInput(f"you hold all of {server}; leave out `gpus` to run in that claim")
        return None
    if len(own) > 1:
        raise BadInput(f"you hold {', '.join(f'{each.id} on {each.server}' for each in own)}; give the id")
    return own[0].id if own else None
