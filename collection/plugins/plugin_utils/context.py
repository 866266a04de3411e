"""Who acts, on which memory, and how they reach hosts: what every operation of the core starts from."""

from __future__ import annotations

import copy
import getpass
import os
import shlex
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from ..module_utils.errors import BadInput, Unreachable
from . import service
from .hosts.host import Carrier, Host
from .memory.records import Login, Server
from .memory.store import Memory, Transaction
from .memory.tables import Tables
from .names import check_text, did_you_mean
from .proxies.records import dialling_list
from .quantities import parse_duration

R = TypeVar("R")

_DEFAULT_TIMEOUT_SECONDS = 15.0


class Context:
    def __init__(
        self,
        memory: str | os.PathLike[str] | None = None,
        agent: str | None = None,
        dry_run: bool = False,
        timeout: float | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._timeout = timeout
        self.memory = Memory(memory, lambda: self.timeout)
        self.controller = service.controller() or f"{_account()}@{os.uname().nodename}"
        named = agent or os.environ.get("GPUPOOL_AGENT") or service.name()
        self.agent = check_text("agent", named or self.controller, 200)
        self.dry_run = dry_run
        self.now = clock
        # Server name -> a carrier that a face already has open to it.
        self.carriers: dict[str, Carrier] = {}
        # Set by a face that shows progress.
        self.on_progress: Callable[[str, int | None, int | None], None] | None = None
        self._last_state: Tables | None = None
        self._proxies: tuple[Tables, Path | None] | None = None

    def acting_as(self, agent: str, controller: str | None = None) -> Context:
        theirs = copy.copy(self)
        theirs.agent, theirs.controller = agent, controller or self.controller
        return theirs

    def report(self, step: str, done: int | None = None, total: int | None = None) -> None:
        """Say what is under way, with the bytes done and the bytes in all where they are known."""
        if self.on_progress:
            self.on_progress(step, done, total)

    @cached_property
    def timeout(self) -> float:
        """How long a host may take to answer a probe, in seconds."""
        limit = parse_duration(self._timeout or os.environ.get("GPUPOOL_TIMEOUT") or None, bare_unit="s")
        return limit.total_seconds() if limit else _DEFAULT_TIMEOUT_SECONDS

    def state(self) -> Tables:
        self._last_state = state = self.memory.read("state")
        return state

    def proxies(self) -> Path | None:
        """The list of proxies that SSH may fall back on. It goes by the state last read, to cost no round trip."""
        state, known = self._last_state or self.state(), self._proxies
        if known is None or known[0] is not state:
            self._proxies = known = state, dialling_list(state)
        return known[1]

    def knowledge(self) -> Tables:
        return self.memory.read("knowledge")

    def stamp(self) -> dict[str, str]:
        """What every audit line starts with."""
        return {"time": self.now().isoformat(), "agent": self.agent, "controller": self.controller}

    def change(self, edit: Callable[[Transaction], R], document: str = "state") -> R:
        return self.memory.change(document, self.stamp(), edit, commit=not self.dry_run)

    def find_server(self, name_or_id: str, state: Tables | None = None) -> Server | None:
        state = state or self.state()
        return state.first(Server, name=name_or_id) or state.first(Server, id=name_or_id)

    def server(self, name_or_id: str, state: Tables | None = None) -> Server:
        state = state or self.state()
        server = self.find_server(name_or_id, state)
        if server is None and state.stale:
            raise Unreachable(f"cannot reach the memory, and its local copy has no server named {name_or_id!r}")
        if server is None:
            hint = did_you_mean(name_or_id, (each.name for each in state.all(Server)))
            raise BadInput(f"there is no server named {name_or_id!r} in the memory at {self.memory.location}{hint}")
        return server

    def find_login(self, server: Server) -> Login | None:
        """The agent's own login, else one enrolled from this account, since its programs share its keys.

        A service has one key whoever launches its jobs, so it uses only the logins of the agent that it was told to.
        """
        if lender := service.lender_of(self.controller):
            return next(
                (login for login in reversed(server.logins) if login.agent == lender and login.route.host), None
            )
        account = self.controller.partition("@")[0]

        def closeness(login: Login) -> tuple[bool, bool, bool]:
            here = login.controller == self.controller
            # Laptops change their host name with the network.
            return login.agent == self.agent, here, login.controller.partition("@")[0] == account

        usable = [login for login in server.logins if login.route.host or login.controller == self.controller]
        best = max(usable, key=closeness, default=None)
        return best if best and any(closeness(best)) else None

    def login(self, server: Server) -> Login:
        login = self.find_login(server)
        if login is None and (lender := service.lender_of(self.controller)):
            raise BadInput(
                f"this service uses the logins of {lender} ({service.LOGIN}), who has none to {server.name}. "
                f"Add one with: gpupool server add {server.name} --ssh 'ssh USER@HOST' --agent {shlex.quote(lender)}"
            )
        if login is None:
            raise BadInput(
                f"{self.agent} has no login to {server.name}. "
                f"Add yours with: gpupool server add {server.name} --ssh 'ssh USER@HOST'"
            )
        return login

    def host(self, server: Server, own_connection: bool = False, only_looking: bool = False) -> Host:
        """`own_connection` passes over a face's carrier, for work that runs beside the face's.

        Only a caller that is `only_looking` gets a host on the word of a stale copy of the memory.
        """
        from .hosts.openssh import carrier_for  # Late: a search reaches no host.

        if not only_looking:
            self.memory.require_current()
        login = self.login(server)
        lent = None if own_connection else self.carriers.get(server.name)
        carrier = lent or carrier_for(server, login, self.timeout, self.proxies())
        return Host(server.name, carrier, login.python, 45 + self.timeout)


def _account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a uid that has no name.
        return str(os.getuid())
