"""The files that a lockdown adds to a host."""

from __future__ import annotations

import json
import shlex

from . import lockdown_boot
from .lockdown_boot import APPLY, HEADING, PYTHON, UNLOCK
from .lockdown_consent import CONSENT
from .lockdown_hold import FOLDER, FORMAT, HOLD
from .lockdown_journal import Entry
from .roots_alone import roots_python

PROGRAM = f"{FOLDER}/program.py"
_NOTICE = f"{FOLDER}/notice"
_START = f"{HEADING}export PATH=/usr/sbin:/usr/bin:/sbin:/bin\n"

# scp, rsync and `ssh HOST COMMAND` start no interactive shell. The notice is only ever printed, never evaluated.
_PROFILE = f"{HEADING}case $- in *i*) [ ! -r {_NOTICE} ] || cat {_NOTICE} >&2 ;; esac\n"


def wanted(hold: dict[str, str], program: str) -> dict[str, Entry]:
    """In the order of writing: the operator's way out is there before anything holds."""
    python = roots_python()
    holding = {
        _NOTICE: Entry(_notice(hold)),
        "/etc/profile.d/gpupool-lockdown.sh": Entry(_PROFILE),
        # For the shells that do not read profile.d.
        "/etc/motd.d/gpupool-lockdown": Entry(f"This machine's GPUs are locked down. See {_NOTICE}\n"),
        HOLD: Entry(json.dumps({"format": FORMAT, **hold}, indent=2, sort_keys=True) + "\n"),
        **(lockdown_boot.files() if python else {}),
    }
    return {
        **({PYTHON: Entry(python, is_link=True)} if python else {}),
        PROGRAM: Entry(HEADING + program),
        UNLOCK: Entry(_unlock_script(list(holding))),
        APPLY: Entry(f"{_START}exec {PYTHON} -I -S {PROGRAM} apply\n"),
        **holding,
    }


def _unlock_script(holding: list[str]) -> str:
    """Without a Python it still takes the hold away, and leaves the journal for whoever restores the devices."""
    return f"""{_START}{PYTHON} -I -S -c 'import json' 2>/dev/null && exec {PYTHON} -I -S {PROGRAM} unlock
rm -f {shlex.join(reversed(holding))} || exit
echo "The lockdown is lifted in part, since there is no Python that only root can change.
The GPU devices open at the next reboot. To open them now, and remove what is left, run as root
with any Python 3.8 or later that you trust: python3 -I -S {PROGRAM} unlock" >&2
exit 1
"""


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
