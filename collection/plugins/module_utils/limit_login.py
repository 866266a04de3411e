"""The PAM hook that puts a new login into its user's cgroups, where there is no systemd. It also outlasts a reboot."""

from __future__ import annotations

import os
import re
import signal
from contextlib import suppress

from .files import replace_file
from .kernel import has_systemd, kernel_text, stat_fields
from .limit_cgroups import trees
from .limit_direct import gather, prepare
from .limit_policy import FOLDER, Accounts, place, read_policy, uid_of
from .roots_alone import roots_python

_PROGRAM = f"{FOLDER}/login.py"
_SERVICES = ("/etc/pam.d/sshd", "/etc/pam.d/login", "/etc/pam.d/cron")
# An sshd without UsePAM never runs the hook, so only this shows that it works.
_HAS_RUN = "/run/gpupool-limits-login"
# A service without one takes the sessions of `other`. The hook would replace those, and its failure be the login's.
_SESSION_LINE = re.compile(rb"(?im)^\s*(-?session|@include)\s")
_LONGEST_SECONDS = 10


def on_login() -> None:
    """pam_exec runs this as a child of the process that is about to become the session."""
    if os.environ.get("PAM_TYPE") != "open_session" or has_systemd():
        return
    signal.alarm(_LONGEST_SECONDS)  # pam_exec would keep the login waiting for ever.
    policy, uid = read_policy(), uid_of(os.environ["PAM_USER"])
    if uid and (amounts := Accounts(policy["limits"]).amounts(uid)):
        listener = stat_fields(os.getppid())[1]
        for tree, leaf in prepare(trees(), uid, amounts, policy["devices"], {}):
            gather(tree, leaf, [os.getppid()], listener)
    if os.environ.get("PAM_SERVICE") == "sshd":
        open(_HAS_RUN, "ab").close()


def install(program: str | None) -> None:
    """None takes the hook out. It is `optional`, so a failure of it keeps nobody from logging in."""
    python = roots_python() if program else None
    if python:
        place(_PROGRAM, program)
    line = os.fsencode(f"session optional pam_exec.so quiet {python} -I -S {_PROGRAM}\n") if python else b""
    for service in filter(os.path.isfile, _SERVICES):
        with open(service, "rb") as file:
            before = file.read()
        rest = b"".join(each for each in before.splitlines(True) if _PROGRAM.encode() not in each)
        is_hooked = line and _SESSION_LINE.search(rest)
        after = rest + (b"" if rest.endswith(b"\n") else b"\n") + line if is_hooked else rest
        if after != before:
            replace_file(os.path.realpath(service), after, keep_access=True)
    if not python:
        place(_PROGRAM, None)
        with suppress(FileNotFoundError):
            os.unlink(_HAS_RUN)


def later_logins() -> str:
    """What to say of them; nothing once the hook is known to work."""
    hook = re.search(rf"(?m)^session .* (\S+) -I -S {re.escape(_PROGRAM)}$", kernel_text(_SERVICES[0]))
    if not (hook and os.path.exists(hook[1]) and os.path.exists(_PROGRAM)):
        return "new logins join only at the next tick"
    return (
        "" if os.path.exists(_HAS_RUN) else "new logins join at the next tick, until sshd is seen to run the PAM hook"
    )
