"""The core words a remedy for the command line. An agent is told the tool that does it, or that none does."""

from __future__ import annotations

import re

_FOR_AN_AGENT = {
    r"gpupool extend (\S+) --for DURATION": r"extend_claim with the claim_id \1",
    r"add one with: gpupool server add$": "add one with upsert_server",
    r"; give the id$": "; give claim_id",
    r"Choose another name, or add --replace to replace it": "Give another `name`",
    r"with --scope evacuation": "as remote_data_dir",
    r"or force the (release|removal)": r"or ask the user to force the \1",
    r"([Ff])orcing it is possible, and audited": r"\1orcing it is left to the user",
}


def for_an_agent(message: str) -> str:
    for pattern, wording in _FOR_AN_AGENT.items():
        message = re.sub(pattern, wording, message)
    return message
