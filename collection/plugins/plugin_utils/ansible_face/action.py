"""The base of every action plugin: arguments in, one call to the core, errors and diffs out."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from pydantic import BaseModel

from ...module_utils.errors import BadInput, PoolError, Unreachable
from .. import service
from ..context import Context
from ..hosts.host import Output
from ..memory.records import Claim, Run, Server
from ..names import local_path
from ..quantities import parse_duration
from .consoles import launcher

Arguments = dict[str, Any]
Result = dict[str, Any]

TEXT = {"type": "str"}
TEXTS = {"type": "list", "elements": "str", "default": []}
FLAG = {"type": "bool", "default": False}
RAW = {"type": "raw"}


def _warm_up() -> None:
    """Ansible imports a plugin once, then forks for each task and host. What the core puts off, each fork would do."""
    for record in (Server, Claim, Run):
        record.model_rebuild()
    parse_duration("1s")


_warm_up()


def choice(*values: str) -> dict[str, Any]:
    """The first value is the default."""
    return {"type": "str", "choices": list(values), "default": values[0]}


class AnsibleCarrier:
    """The task's own connection, so that become and vaulted credentials apply."""

    def __init__(self, name: str, execute: Callable[[str, bytes], dict[str, Any]]) -> None:
        self._name = name
        self._execute = execute
        self.link_lost = False

    def execute(self, command: str, stdin: bytes, timeout: float | None) -> Output:
        """Time limits are the connection plugin's own."""
        try:
            done = self._execute(command, stdin)
        except AnsibleConnectionFailure as error:
            self.link_lost = True
            raise Unreachable(f"{self._name}: {' '.join(str(error).split())[:400]}") from error
        self.link_lost = False
        return Output(done["rc"], done["stdout"], done["stderr"])


def _is_ours(folder: str) -> bool:
    """The collection's own playbooks and roles, beside which a user keeps nothing."""
    collection = Path(__file__).parents[3]
    return any(Path(folder).resolve().is_relative_to((collection / part).resolve()) for part in ("playbooks", "roles"))


class PoolAction(ActionBase):  # type: ignore[misc]
    argument_spec: ClassVar[dict[str, Any]]
    uses_own_server: ClassVar[bool] = True

    def perform(self, context: Context, args: Arguments) -> Result:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result: Result = super().run(tmp, task_vars)
        self._variables = task_vars or {}
        # Roles and forms pass a blank for what was not given.
        self._task.args = {name: value for name, value in self._task.args.items() if value not in (None, "")}
        try:
            __, validated = self.validate_argument_spec({"memory": TEXT, "agent": TEXT, **self.argument_spec})
        except AnsibleActionFail as error:
            # Left to Ansible, it is shown with the values of all the options, passwords included.
            return result | {"changed": False} | failed(error.message, BadInput.kind)
        # The round trip sheds Ansible's string subclasses and their licence to be templated.
        args = json.loads(json.dumps(validated, default=str))
        context = carrier = None
        try:
            launched_by = launcher(self._variables)
            context = Context(
                args.pop("memory") or self._variable("gpupool_memory"),
                args.pop("agent") or self._variable("gpupool_agent") or launched_by,
                dry_run=bool(self._task.check_mode),
            )
            self.own_server, carrier = self._lend_connection(context) if self.uses_own_server else (None, None)
            result |= {"changed": False} | self.perform(context, args)
        except PoolError as error:
            outcome = "unreachable" if carrier and carrier.link_lost and isinstance(error, Unreachable) else "failed"
            result |= {outcome: True, "msg": str(error), "error_kind": error.kind}
        if context and context.memory.warnings:
            result["warnings"] = list(dict.fromkeys([*result.get("warnings", []), *context.memory.warnings]))
        if not (self._task.diff and result.get("changed")):
            result.pop("diff", None)
        return result

    def server_name(self, args: Arguments) -> str:
        name: str | None = args["server"] or self.own_server
        if name is None:
            raise BadInput(f"{self._variables.get('inventory_hostname')} is not a server of the pool; set `server`")
        return name

    def controller_path(self, text: str) -> Path:
        """A relative path is looked for beside the playbook, as `copy` does, and then where Ansible was started."""
        if _is_ours(self._loader.get_basedir()):
            return local_path(text)
        # `.` would be found in the first of our roles.
        places = [place for place in self._task.get_search_path() if not _is_ours(place)]
        try:
            return Path(self._loader.path_dwim_relative_stack(places, "files", text)).absolute()
        except AnsibleError:
            return local_path(text)

    def controller_destination(self, text: str) -> Path:
        """A relative path starts at the playbook's folder, where `controller_path` finds it again."""
        folder = self._loader.get_basedir()
        return local_path(text) if _is_ours(folder) else Path(folder, os.path.expanduser(text))

    def _variable(self, name: str) -> str | None:
        value = self._templar.template(self._variables.get(name))
        return str(value) if value else None

    def _lend_connection(self, context: Context) -> tuple[str | None, AnsibleCarrier | None]:
        name = self._variable("gpupool_server") or str(self._variables.get("inventory_hostname"))
        server = context.state().first(Server, name=name)
        if server is None:
            return None, None
        login = context.find_login(server)
        # Under delegation or `connection: local` the task's connection leads to another machine.
        is_local = self._connection.transport == "local"
        if self._task.delegate_to or login is None or is_local != (login.route.host is None):
            return server.name, None
        # A service's inventory was made at another time, in another container, so it serves only where it is needed.
        if service.name() and not (self._connection.become or any(self._task.environment or ())):
            return server.name, None
        context.carriers[server.name] = carrier = AnsibleCarrier(server.name, self._execute_on_host)
        return server.name, carrier

    def _execute_on_host(self, command: str, stdin: bytes) -> dict[str, Any]:
        become = self._connection.become
        if become and not become.pipelining:
            raise BadInput(f"the become method {become.name} cannot pass input to a command; use sudo")
        line = f"{self._compute_environment_string()} {command}".strip()
        return dict(self._low_level_execute_command(line, in_data=stdin))


def orphan_test() -> Callable[[], bool]:
    """Ansible's worker outlives a playbook that is killed; it should not wait on for days."""
    parent = os.getppid()
    return lambda: os.getppid() != parent


def fields_of(model: BaseModel) -> Result:
    return model.model_dump(mode="json")


def diff(before: object, after: object) -> Result:
    return {"diff": {"before": before, "after": after}}


def failed(message: str, kind: str = PoolError.kind) -> Result:
    """For a task that fails and still has a result to show."""
    return {"failed": True, "msg": message, "error_kind": kind}


def lines(items: list[str]) -> str:
    return "".join(item + "\n" for item in items)


def command_words(command: object) -> list[str]:
    """A list is taken as it is; a string is split as `ansible.builtin.command` splits it, with no shell."""
    if isinstance(command, list):
        for word in command:
            if isinstance(word, bool) or not isinstance(word, str | int):
                raise BadInput(
                    f"YAML read a word of the command as {word!r}, which may not be how you wrote it; quote it"
                )
        return [str(word) for word in command]
    if isinstance(command, dict):
        raise BadInput("YAML read the command as a mapping; give a list of words, or quote it")
    try:
        return [] if command is None else shlex.split(str(command))
    except ValueError as error:
        raise BadInput(f"cannot split the command: {error}") from error
