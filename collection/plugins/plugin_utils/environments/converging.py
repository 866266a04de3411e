"""Brings one environment up to a request: observe, resolve, check for conflicts, install, observe again."""

from __future__ import annotations

import uuid
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field

from ...module_utils import env_conda, env_journal, env_pip
from ...module_utils.env_pip import Installation, Sources
from ...module_utils.errors import PoolError
from ..hosts.host import Host
from .gap import broken_by
from .models import EnvironmentRequest
from .observation import Observation, observe
from .request import Wanted
from .resolving import CondaPlan, Outdated, Unresolvable, current, resolve_conda, resolve_packages
from .routing import Routing
from .steps import Step, describe_replacements

# A round is lost only to another install that succeeds, so this many can run at once.
_MAX_ROUNDS = 100


class Conflict(Exception):
    def __init__(self, reasons: list[str], replaceable: bool = True) -> None:
        self.reasons = reasons
        self.replaceable = replaceable


@dataclass
class Outcome:
    seen: Observation
    changed: bool = False
    missing: list[str] = field(default_factory=list)
    installed: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Convergence:
    """No lock is held between calls. The host refuses a plan that is out of date, and the round starts again."""

    def __init__(
        self, host: Host, request: EnvironmentRequest, wanted: Wanted, seen: Observation, routing: Routing, check: bool
    ) -> None:
        self._host = host
        self._patient = host.within(None)
        self._wanted = wanted
        self._may_replace = request.on_conflict == "replace"
        self._routing = routing
        self._check = check
        self._sources = Sources(
            installer=request.installer,
            options=[option.line(request.source_dir or "/") for option in wanted.options],
            credentials=wanted.secrets.credentials,
            route=None,
        )
        self._outcome = Outcome(seen)
        self._applied: set[str] = set()

    def run(self) -> Outcome:
        """Raises `Conflict` rather than replace a package unasked."""
        outcome = self._outcome
        for __ in range(_MAX_ROUNDS):
            seen = outcome.seen
            if seen.complete:
                return outcome
            with suppress(Outdated):
                if seen.survey["busy"]:
                    self._patient.call(env_journal.wait_for_install, seen.place)
                elif seen.clashes and not self._may_replace:
                    raise Conflict(seen.clashes)
                elif self._check:
                    self._preview(seen)
                    return outcome
                elif seen.survey["interrupted"]:
                    self._patient.call(env_journal.clear_interrupted, seen.place)
                elif seen.conda_gap:
                    self._install_conda(seen)
                else:
                    self._install_packages(seen)
            outcome.seen = observe(self._host, seen.place, self._wanted)
        raise PoolError(f"{self._host.name}: its packages keep changing while they are being compared; try again")

    def _preview(self, seen: Observation) -> None:
        conda = self._plan_conda(seen) if seen.conda_gap else None
        steps: list[Step] | None
        if conda and ("python" in conda.versions or not seen.gap):
            steps = None if seen.gap else []
        elif self._wanted.source_uses and not seen.survey["source_present"]:
            steps = None
        else:
            steps = self._plan_packages(seen)
        if conda:
            self._record_conda(seen, conda)
        self._record_steps(seen, steps or [])
        if steps is None or seen.survey["damaged"]:
            self._outcome.warnings.append(
                "the gap is complete, but not the list of what would be installed: that can be resolved only once "
                "the source is copied, conda's Python is there, and an interrupted install is cleared"
            )

    def _plan_packages(self, seen: Observation) -> list[Step]:
        if not seen.gap:
            return []
        with self._routing.to_index(seen, self._sources) as sources:
            steps = resolve_packages(self._patient, seen, sources, self._check)
        reasons = describe_replacements(steps, seen.survey["markers"])
        if reasons and not self._may_replace:
            raise Conflict(reasons)
        return steps

    def _plan_conda(self, seen: Observation) -> CondaPlan:
        with self._routing.to_channels(seen) as route:
            plan = resolve_conda(self._patient, seen, route, self._check)
        if "python" in plan.versions and not (seen.survey["conda_holds_python"] or seen.unmade):
            reason = f"{', '.join(plan.specs)} needs conda's own Python, which would hide this environment's packages"
            raise Conflict([reason], replaceable=False)
        if plan.replaced and not self._may_replace:
            raise Conflict(
                [
                    f"{name} {version} is installed and conda would "
                    + (f"make it {plan.versions[name]}" if name in plan.versions else "remove it")
                    for name, version in plan.replaced.items()
                ]
            )
        return plan

    def _install_conda(self, seen: Observation) -> None:
        self._refuse_repeat("conda", seen)
        plan = self._plan_conda(seen)
        if "python" not in plan.versions:
            # A conflict should stop the request before its first change. What pip lacks, conda may yet bring.
            with suppress(Unresolvable):
                self._plan_packages(seen)
        names, replaced = list(plan.versions | plan.replaced), list(plan.replaced)
        revision, operation = seen.survey["revision"], uuid.uuid4().hex
        with self._routing.to_channels(seen) as route:
            current(
                self._patient.call(
                    env_conda.install, seen.place, revision, operation, plan.specs, plan.frozen, names, replaced, route
                )
            )
        self._applied.add("conda")
        self._record_conda(seen, plan)

    def _install_packages(self, seen: Observation) -> None:
        self._refuse_repeat("packages", seen)
        steps = self._plan_packages(seen)
        lasting = [step for step in steps if not step.project]
        work = Installation(
            operation=uuid.uuid4().hex,
            lines=[step.line for step in lasting],
            names=[step.choice.name for step in lasting],
            replaced=[step.choice.name for step in lasting if step.replaces],
            projects=[step.line for step in steps if step.project],
        )
        with self._routing.to_index(seen, self._sources) if steps else nullcontext(self._sources) as sources:
            current(self._patient.call(env_pip.install, seen.place, seen.survey["revision"], sources, work))
        self._applied.add("packages")
        if any(step.choice.version is None for step in steps):
            visible = observe(self._host, seen.place, self._wanted).installed.visible
            steps = [step.with_version_of(visible.get(step.choice.name)) for step in steps]
        self._record_steps(seen, steps)

    def _refuse_repeat(self, kind: str, seen: Observation) -> None:
        if kind in self._applied:
            raise PoolError(
                f"{self._host.name}: the installer succeeded, yet these are still not met: {', '.join(seen.missing)}. "
                "Write a URL as NAME @ URL, and look for another copy of the package earlier on Python's path"
            )

    def _record(self, seen: Observation, installed: list[str], replaced: list[str]) -> None:
        outcome = self._outcome
        outcome.changed = True
        outcome.missing = outcome.missing or seen.missing
        outcome.installed += installed
        outcome.replaced += replaced

    def _record_conda(self, seen: Observation, plan: CondaPlan) -> None:
        installed, replaced = (
            [f"{name}=={version}" for name, version in sorted(versions.items())]
            for versions in (plan.versions, plan.replaced)
        )
        self._record(seen, installed, replaced)

    def _record_steps(self, seen: Observation, steps: list[Step]) -> None:
        replaced = [f"{step.replaces['name']}=={step.replaces['version']}" for step in steps if step.replaces]
        self._record(seen, [step.shown for step in steps], replaced)
        versions = {step.choice.name: step.choice.version or "" for step in steps}
        self._outcome.warnings += broken_by(versions, seen.installed, seen.survey["markers"])
