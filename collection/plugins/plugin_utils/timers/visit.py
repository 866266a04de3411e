"""A tick's work on one server."""

from __future__ import annotations

from ...module_utils import overdue
from ..backups.create import backup_run, backup_workspace
from ..backups.evacuate import Evacuation, evacuate_if_due, in_last_hour
from ..backups.interval import save_if_due
from ..backups.protection import follow_protection, salvage
from ..claims.reserving import activate_due
from ..context import Context
from ..disks.records import DiskMount
from ..disks.unmount import unmount_disk
from ..memory.records import Claim, Login, Run, Server
from ..memory.tables import Tables
from ..power.after_evacuation import shut_down_if_due
from ..quantities import minutes_until
from ..servers.plan import has_expired
from ..status.describe import describe_claim
from ..status.observe import Observation, last_observed
from ..status.reconcile import observe_and_reconcile
from .notices import warn_of_claims, warn_of_server
from .overdue import is_overdue, release_overdue, stop_job, why_kept
from .ownership import can_handle
from .result import TickResult
from .retire import is_given_up, retire
from .turn import turn_on


class Visit:
    def __init__(self, context: Context, server: Server, state: Tables, grace: float) -> None:
        self.context, self.server, self.grace = context, server, grace
        self.result = TickResult(time=context.now())
        self.seen = Observation()
        self._read(state)
        self._claims_at_first = self.claims
        self.login = context.find_login(server)
        self.obstacle = None if self.login else f"{context.agent} has no login to it"
        if self.login and self.login.lacks_password:
            self.obstacle = f"its password is not in ${self.login.password_env}"
        # Claim id -> why it is overdue and not released.
        self._kept: dict[str, str] = {}
        self._evacuation: Evacuation | None = None

    def carry_out(self) -> TickResult:
        with self.result.attempt(self.server.name, "ticking"):
            was_online = bool(self.server.retired_at) and last_observed(self.context, self.server).online
            has_timer = self.server.expires_at and not is_given_up(self.context, self.server)
            if (has_timer or self.claims or self.runs) and not self.obstacle:
                self._look()
                if not self.seen.online and in_last_hour(self.context, self.server):
                    self._look()  # Too much hangs on it for one try.
            with turn_on(self.context, self.server, self.seen.online) as taken:
                if taken:
                    self._act(was_online)
                else:
                    self.result.deferred.append(self.server.name)
            silence = None if self.seen.online else self.obstacle or self.seen.error
            if (self.server.expires_at or self.claims) and not self.server.shut_down_at:
                warn_of_server(self.context, self.server, silence, self.result)
            warn_of_claims(self.context, self.claims, self._kept, silence, self.result)
        return self.result

    def _act(self, was_online: bool) -> None:
        context, server, result = self.context, self.server, self.result
        is_gone = has_expired(server, context.now()) and not (self.seen.online or self.obstacle)
        is_unsettled = was_online or self.claims or self.runs or not server.retired_at
        if is_gone and is_unsettled:
            with result.attempt(server.name, "indexing the copies that its end cut off"):
                salvaged = salvage(context, server)
                result.saved(*salvaged.backups)
                result.warnings += salvaged.warnings
            for mount in context.state().all(DiskMount, server_id=server.id):
                # Its key is on a disk that has gone back to the provider.
                with result.attempt(server.name, f"withdrawing its access to {mount.peer}"):
                    unmount_disk(context, server.name, mount.path)
        with result.attempt(server.name, "following its protection"):
            result.saved(*follow_protection(context, server))
        if self.login and self.seen.online:
            self._tend(self.login)
        if not self.obstacle:
            with result.attempt(server.name, "turning reservations into claims"):
                result.claimed += [each for each in activate_due(context, server, result.warnings) if each.changed]
        if is_unsettled and has_expired(server, context.now()):
            retire(context, server, is_gone, result)

    def _tend(self, login: Login) -> None:
        if not self.context.dry_run:  # Another tick may have had its turn since the look.
            self._read(self.context.state())
        late = [claim for claim in self.claims if is_overdue(claim, self.seen)]
        handled = [claim for claim in late if can_handle(login, self.server, claim, self.runs)]
        self._kept = {each.id: "only a tick of its own account can see it" for each in late if each not in handled}
        self._stop_jobs([claim for claim in handled if claim.stop_when_overdue])
        # Before the other copies, which could use up the time that is left.
        with self.result.attempt(self.server.name, "evacuating"):
            self._evacuate()
        self._save_runs(login.account)
        self._save_displaced(login)
        for claim in handled:
            with self.result.attempt(self.server.name, f"settling the overdue claim {claim.id}"):
                self._settle(claim)
        with self.result.attempt(self.server.name, "shutting it down"):
            if shut_down_if_due(self.context, self.server, self._evacuation, self.result):
                self.result.shut_down.append(self.server.name)

    def _stop_jobs(self, claims: list[Claim]) -> None:
        for claim in claims:
            for run in (run for run in self.runs if run.claim_id == claim.id and run.state == "running"):
                with self.result.attempt(self.server.name, f"stopping {run.id}"):
                    if stopped := stop_job(self.context, self.server, claim, run, self.grace):
                        self.result.stopped.append(stopped)
        if self.result.stopped:
            self._look()

    def _evacuate(self) -> None:
        if self.server.expires_at and (evacuation := evacuate_if_due(self.context, self.server)):
            self._evacuation = evacuation
            self.result.saved(*evacuation.backups)
            self.result.warnings += evacuation.warnings
            for failure in evacuation.failures:
                self.result.fail(self.server.name, "evacuating", failure)

    def _save_runs(self, account: str) -> None:
        for run in (run for run in self.runs if run.account == account):
            with self.result.attempt(self.server.name, f"backing up {run.id}"):
                if run.has_ended:
                    self.result.saved(backup_run(self.context, run.id, scope="outputs"))
                    self.result.closed.append(run.id)
                elif run.state == "running":
                    self.result.saved(save_if_due(self.context, run))

    def _settle(self, claim: Claim) -> None:
        context, server = self.context, self.server
        was_stopped = any(stopped.claim_id == claim.id for stopped in self.result.stopped)
        # Judged before the copy too: work that ends during it may have written more than it holds.
        kept = None if was_stopped and context.dry_run else why_kept(claim, self.seen, self.runs)
        self._kept[claim.id] = "its workspace is not saved"
        if claim.run_id not in self.result.closed and (unsaved := self._save_workspace(claim)):
            kept = kept or f"{unsaved[0]} is still being written or cannot be read"
        if was_stopped and all(each.id != claim.id for each in self.claims):  # A run's lease ends with its job.
            kept, released = None, True
        else:
            if not (kept or context.dry_run):
                self._look()
                kept = why_kept(claim, self.seen, self.runs)
            released = not kept and release_overdue(context, server, claim)
        self._kept[claim.id] = kept or "it changed during this tick"
        if released:
            self.result.released.append(describe_claim(claim, server, context.now()))

    def _save_displaced(self, login: Login) -> None:
        """An idle overdue claim gives way to a new one, and may have done so since the last tick."""
        open_ids = {claim.id for claim in self.claims}
        displaced = [each for each in self._claims_at_first if each.id not in open_ids and not each.run_id]
        for claim in displaced:
            is_late = minutes_until(claim.expires_at, self.context.now()) == 0
            if is_late and can_handle(login, self.server, claim, self.runs):
                with self.result.attempt(self.server.name, f"backing up {claim.id}"):
                    self._save_workspace(claim)

    def _save_workspace(self, claim: Claim) -> list[str]:
        """Returns files that the copy lacks."""
        context, server = self.context, self.server
        if claim.workspace is None:
            return []
        if context.host(server).call(overdue.was_removed, claim.workspace):
            self.result.warnings.append(f"{claim.workspace} is no longer on {server.name}, so it was not saved")
            return []
        backup = backup_workspace(context, server.id, claim.workspace, scope="outputs", series="overdue")
        self.result.saved(backup)
        return [*backup.missing, *backup.unfinished]

    def _look(self) -> None:
        state, observations = observe_and_reconcile(self.context, self.context.state(), [self.server])
        self.seen = observations[self.server.id]
        self._read(state)

    def _read(self, state: Tables) -> None:
        self.claims = state.all(Claim, server_id=self.server.id)
        self.runs = state.all(Run, server_id=self.server.id)
