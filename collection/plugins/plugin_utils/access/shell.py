"""A shell or command by hand, in the workspace of a claim or job and on its GPUs, with ports forwarded."""

from __future__ import annotations

import posixpath
import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from ...module_utils import leases, shell_setting
from ...module_utils.errors import BadInput
from ..admin.targets import audit
from ..claims.holding import own_active_claim
from ..context import Context
from ..hosts.connect_string import destination
from ..hosts.openssh import OpenSsh, ssh_for
from ..hosts.ssh_files import runtime_folder
from ..jobs.own_environment import find_environment
from ..jobs.request import OWN_SHELL
from ..jobs.terminal import hand_terminal_to
from ..memory.records import Claim, Server
from ..runs.registry import find_run
from ..status.observe import Ledger
from ..status.reconcile import observe_and_reconcile
from ..workspaces.prepare import prepare_workspace, workspace_variables

_ENTER = 'cd "$0" && exec env "$@"'
_PORTS = re.compile(r"(?:(\d{1,5}):)?(\d{1,5})", re.ASCII)


class Forward(BaseModel):
    local_port: int
    remote_port: int


class Shell(BaseModel):
    server: str
    claim_id: str | None
    gpus: list[str]
    folder: str
    variables: dict[str, str]
    forwards: list[Forward]
    warnings: list[str] = Field(default_factory=list)


def prepare_shell(
    context: Context, reference: str, forwards: Sequence[str] = (), environment: str | None = None
) -> Shell:
    """`reference` names a job, a claim of the agent's or a server. A claim with no workspace gets one."""
    ports = list(map(_forward, dict.fromkeys(forwards)))
    server, claim, workspace, usual = _place(context, reference)
    if claim and not _is_in_force(context, server, claim):
        observe_and_reconcile(context, context.state(), [server])
        server, claim, workspace, usual = _place(context, reference if workspace else claim.id)
    login = context.login(server)
    if ports and login.route.host is None:
        raise BadInput(f"{server.name} is this machine, so its ports need no forwarding")
    if claim and not workspace:
        workspace = claim.workspace or prepare_workspace(context, server.name, claim_reference=claim.id).path
    claim_id = claim.id if claim else None
    python = find_environment(context, server, environment or usual, claim_id)
    folder = posixpath.join(workspace, "src") if workspace else login.home
    present = login.home if context.dry_run else folder
    gpus = claim.gpus if claim else []
    setting = present, login.data_root, python.bin, python.variables, gpus
    variables = context.host(server).call(shell_setting.variables, *setting)
    variables |= workspace_variables(workspace) if workspace else {}
    if claim and claim.share_mib:
        variables["GPUPOOL_SHARE_MIB"] = str(claim.share_mib)
    warning = f"you hold no GPU here, so programs see none; claim one with: gpupool claim {server.name} --task TEXT"
    return Shell(
        server=server.name,
        claim_id=claim_id,
        gpus=gpus,
        folder=folder,
        variables=variables,
        forwards=ports,
        warnings=[] if claim else [warning],
    )


def open_shell(context: Context, shell: Shell, command: Sequence[str], terminal: bool, only_ports: bool = False) -> int:
    """Returns the command's exit code, or ssh's 255. With `only_ports` it runs nothing and waits for Ctrl-C."""
    server = context.server(shell.server)
    ssh = ssh_for(server, context.login(server), context.timeout, context.proxies())
    audit(context, server, "access.shell", claim=shell.claim_id, ports=[each.remote_port for each in shell.forwards])
    # `env` would take a first word with = in it for a variable, so a shell starts the command.
    program = ["sh", "-c", 'exec "$0" "$@"', *command] if command else OWN_SHELL
    argv = ["sh", "-c", _ENTER, shell.folder, *(f"{name}={value}" for name, value in shell.variables.items()), *program]
    if ssh is None:
        return hand_terminal_to(argv, {})
    flags = [f"-L127.0.0.1:{each.local_port}:localhost:{each.remote_port}" for each in shell.forwards]
    borrows_master = bool(flags) and _has_own_master(ssh)
    if flags:
        # A forward that is asked of a shared connection outlives the shell.
        sharing = () if borrows_master else ("ControlPath=none",)
        ssh = replace(ssh, overrides=("ClearAllForwardings=no", "ExitOnForwardFailure=yes", *sharing))
    start, host = [*ssh.batch_command(), *flags], ["--", destination(ssh.route)]
    # ssh -N returns at once from a shared connection, and `cat` ends with the link.
    line = "exec " + shlex.join(["cat"] if only_ports else argv)
    try:
        return hand_terminal_to([*start, *(["-tt"] if terminal else []), *host, line], ssh.variables(), only_ports)
    finally:
        if borrows_master:
            subprocess.run([*start, "-O", "cancel", *host], input=b"", capture_output=True, check=False)


def _place(context: Context, reference: str) -> tuple[Server, Claim | None, str | None, str | None]:
    """The server, the claim whose GPUs are set, and a job's workspace and environment."""
    state = context.state()
    own = state.all(Claim, agent=context.agent, state="active")
    if not any(reference in (claim.id, claim.task, claim.server) for claim in own):
        if server := state.first(Server, name=reference):
            return server, None, None, None
        if job := find_run(context, reference, state):
            if not (job.workspace and job.server_id):
                raise BadInput(f"the job {job.id} has not started, so it has no workspace yet")
            claim = next((each for each in own if each.id == job.claim_id), None)
            environment = job.spec.environment if job.spec else None
            return context.server(job.server_id, state), claim, job.workspace, environment
    claim = own_active_claim(context, reference)
    return context.server(claim.server_id, state), claim, None, None


def _is_in_force(context: Context, server: Server, claim: Claim) -> bool:
    """The memory learns only at its next look that a job has ended, or that an overdue claim has given way."""
    lease = Ledger(**context.host(server).call(leases.look, server.lease_dir)).find(claim.id)
    return lease is not None and not lease.lapsed


def _forward(text: str) -> Forward:
    found = _PORTS.fullmatch(text.strip())
    if not (found and all(0 < int(port) < 65536 for port in found.groups("1"))):
        raise BadInput(f"cannot forward {text[:40]!r}; give a port of the host, as 6006, or HERE:THERE, as 16006:6006")
    return Forward(local_port=int(found[1] or found[2]), remote_port=int(found[2]))


def _has_own_master(ssh: OpenSsh) -> bool:
    """Such as one that the user has opened with a second factor."""
    socket = ssh.settings().get("controlpath", "none")
    return socket != "none" and not socket.startswith(str(runtime_folder()))
