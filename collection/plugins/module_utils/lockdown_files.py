"""The files that a lockdown adds to a host."""

from __future__ import annotations

import json
import shlex
import sys

from . import lockdown_boot
from .lockdown_boot import APPLY, HEADING, UNLOCK
from .lockdown_consent import CONSENT
from .lockdown_hold import FOLDER, FORMAT, HOLD
from .lockdown_journal import Entry

PROGRAM = f"{FOLDER}/program.py"
_NOTICE = f"{FOLDER}/notice"

# scp, rsync and `ssh HOST COMMAND` start no interactive shell. The notice is only ever printed, never evaluated.
_PROFILE = f"{HEADING}case $- in *i*) [ ! -r {_NOTICE} ] || cat {_NOTICE} >&2 ;; esac\n"


def wanted(hold: dict[str, str], program: str) -> dict[str, Entry]:
    """In the order of writing: the operator's way out is there before anything holds."""
    python = lockdown_boot.roots_python()
    run = f"{HEADING}PATH=/usr/sbin:/usr/bin:/sbin:/bin exec {shlex.quote(python or sys.executable)} -I -S {PROGRAM}"
    return {
        PROGRAM: Entry(HEADING + program),
        UNLOCK: Entry(f"{run} unlock\n"),
        APPLY: Entry(f"{run} apply\n"),
        _NOTICE: Entry(_notice(hold)),
        "/etc/profile.d/gpupool-lockdown.sh": Entry(_PROFILE),
        # For the shells that do not read profile.d.
        "/etc/motd.d/gpupool-lockdown": Entry(f"This machine's GPUs are locked down. See {_NOTICE}\n"),
        HOLD: Entry(json.dumps({"format": FORMAT, **hold}, indent=2, sort_keys=True) + "\n"),
        **(lockdown_boot.files() if python else {}),
    }


def _notice(hold: dict[str, str]) -> str:
    return f"""
This machine's GPUs are locked down, as its operator allowed in {CONSENT}.
  Owner:    {hold["owner"]}
  Reason:   {hold["reason"] or "none was given"}
  Contact:  {hold["contact"]}
  Set by:   {hold["agent"]}, at {hold["since"]}
Your files and logins are untouched. The owner lifts it with `gpupool unlock`,
and root on this machine can lift it with: sh {UNLOCK}

"""
