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
    r"--password-env or --ask-password|--ask-password or --password-env": "`password` or `password_env`",
    r"--isolate or --environment NAME \(module: .*?\)": "`on_conflict`: isolate, or a named `environment`",
    r"--environment NAME \(module: .*?\)": "a named `environment`",
    r"--replace \(module: .*?\)": "`on_conflict`: replace",
    r"with --password-env$": "with `password_env`",
    r"name it with --python$": "name it with `python`",
    r"with --gpu-model\b": "with `gpu_model`",
    r"with --include$": "with `include`",
    r"or the --sha256 of one": "or the `sha256` of one",
    r"with --dataset NAME$": "with `name`",
    r"; give --for within that": "; give `duration_minutes` within that",
    r"their packages with --conda$": "their packages as `conda_packages` of ensure_environment",
    r"(forget the mount|detach it under them) with --force": r"ask the user to \1 by force",
    r"Choose another peer, or use --force": "Choose another `peer_id`",
}


def for_an_agent(message: str) -> str:
    for pattern, wording in _FOR_AN_AGENT.items():
        message = re.sub(pattern, wording, message)
    return message
