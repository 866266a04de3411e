"""The PAM hook that puts a new login into its user's cgroups, where there is no systemd. It also outlasts a reboot."""

from __future__ import annotations

import os
import subprocess
import sys
from contextlib import suppress

from .files import replace_file
from .job_state import kernel_text
from .limit_cgroups import has_systemd, trees
from .limit_direct import gather, prepare
from .limit_policy import FOLDER, Accounts, place, read_policy, uid_of

_PROGRAM = f"{FOLDER}/login.py"
_SERVICES = ("/etc/pam.d/sshd", "/etc/pam.d/login", "/etc/pam.d/cron")
# An sshd without UsePAM never runs the hook, so only this shows that it works.
_HAS_RUN = "/run/gpupool-limits-login"


def on_login() -> None:
    """pam_exec runs this as a child of the process that is about to become the session."""
    if os.environ.get("PAM_TYPE") != "open_session" or has_systemd():
        return
    policy, uid = read_policy(), uid_of(os.environ["PAM_USER"])
    if uid and (amounts := Accounts(policy["limits"]).amounts(uid)):
        listener = kernel_text(f"/proc/{os.getppid()}/stat").rpartition(")")[2].split()[1]
        for tree, leaf in prepare(trees(), uid, amounts, policy["devices"], {}):
            gather(tree, leaf, [os.getppid()], listener)
    if os.environ.get("PAM_SERVICE") == "sshd":
        open(_HAS_RUN, "ab").close()


def install(program: str | None) -> None:
    """None takes the hook out. It is `optional`, so a failure of it keeps nobody from logging in."""
    python = _roots_python() if program else None
    if python:
        place(_PROGRAM, program)
    line = os.fsencode(f"session optional pam_exec.so quiet {python} -I -S {_PROGRAM}\n") if python else b""
    for service in filter(os.path.isfile, _SERVICES):
        with open(service, "rb") as file:
            before = file.read()
        rest = b"".join(each for each in before.splitlines(True) if _PROGRAM.encode() not in each)
        after = rest + (b"\n" if line and rest and not rest.endswith(b"\n") else b"") + line
        if after != before:
            replace_file(os.path.realpath(service), after, keep_access=True)
    if not python:
        place(_PROGRAM, None)
        with suppress(FileNotFoundError):
            os.unlink(_HAS_RUN)


def later_logins() -> str:
    """What to say of them; nothing once the hook is known to work."""
    if not os.path.exists(_PROGRAM):
        return "new logins join only at the next tick"
    return (
        "" if os.path.exists(_HAS_RUN) else "new logins join at the next tick, until sshd is seen to run the PAM hook"
    )


def _roots_python() -> str | None:
    """Root runs it at every login, so no other account may be able to replace it."""
    for candidate in ("/usr/bin/python3", "/usr/local/bin/python3", sys.executable):
        real = os.path.realpath(candidate)
        if os.path.isfile(real) and _is_roots(real) and _is_roots(os.path.dirname(candidate)) and " " not in candidate:
            trial = [candidate, "-I", "-S", "-c", "import sys; sys.exit(sys.version_info < (3, 8))"]
            if not subprocess.run(trial, input=b"", capture_output=True).returncode:
                return candidate
    return None


def _is_roots(path: str) -> bool:
    found = os.stat(path)
    return found.st_uid == 0 and not found.st_mode & 0o022 and (path == "/" or _is_roots(os.path.dirname(path)))
