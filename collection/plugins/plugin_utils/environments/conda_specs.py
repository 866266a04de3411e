"""conda's package specs, compared with what conda-meta holds. Pure."""

from __future__ import annotations

import operator
import re
from collections import deque
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import zip_longest

from packaging.utils import canonicalize_name

from ...module_utils.env_conda import Solution
from ...module_utils.env_survey import CondaPackage, Survey
from ...module_utils.errors import BadInput
from .urls import mask

_CLAUSE = r"(?:[<>=!~]=|[<>=])?[\w.*+!]+"
_SPEC = re.compile(
    rf"(?:\w[\w./-]*::)?(?P<name>\w[\w.-]*)(?:(?: |(?=[<>=!~]))(?P<version>{_CLAUSE}(?:[,|]{_CLAUSE})*)"
    r"(?:[ =](?P<build>[\w.*+]+))?)?",
    re.ASCII,
)
_LONGEST = 500
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_PIP_NAMES = {"pytorch": "torch"}
_ZERO = (2, 0, "")


@dataclass(frozen=True)
class CondaSpec:
    text: str
    name: str
    version: str = "*"
    build: str = "*"

    def matches(self, package: CondaPackage) -> bool:
        return fnmatchcase(package["build"], self.build) and any(
            all(_clause_allows(clause, package["version"]) for clause in alternative.split(","))
            for alternative in self.version.split("|")
        )


@dataclass(frozen=True)
class UnmetSpec:
    spec: CondaSpec
    installed: CondaPackage | None


def parse_conda_spec(written: str) -> CondaSpec:
    text = re.sub(r"\s*([,|])\s*|(?<=[<>=]) ", r"\1", " ".join(written.split()))
    found = _SPEC.fullmatch(text) if len(text) <= _LONGEST else None
    if not found:
        raise BadInput(
            f"{mask(written)[:200]!r} is not a conda package: write [CHANNEL::]NAME[=VERSION[=BUILD]], or a range "
            "such as 'ffmpeg>=6,<7'. A channel's URL belongs in the host's .condarc"
        )
    version = found["version"] or "*"
    if found["build"]:  # With a build, a single = is exact.
        version = re.sub(r"^=(?!=)", "", version)
    return CondaSpec(text, found["name"].lower(), version, found["build"] or "*")


def find_conda_gap(specs: list[CondaSpec], survey: Survey) -> list[UnmetSpec]:
    """Dependencies need only be there: an install that was killed can lose one, but leaves no wrong version."""
    visible = {package["name"]: package for package in survey["conda_inherited"] + survey["conda"]}
    gap, seen = [], {spec.name for spec in specs}
    queue = deque(specs)
    while queue:
        spec = queue.popleft()
        package = visible.get(spec.name)
        if package is None or not spec.matches(package):
            gap.append(UnmetSpec(spec, package))
            continue
        for name in (re.split(r"[\s<>=!~\[]", needed)[0] for needed in package["depends"]):
            if name not in seen and not name.startswith("__"):  # __glibc and the like describe the machine.
                seen.add(name)
                queue.append(CondaSpec(name, name))
    return gap


def conda_replacements(solution: Solution, gap: list[UnmetSpec], survey: Survey) -> dict[str, str]:
    """The installed versions that would be removed, hidden or overwritten, by name."""
    replaced = {package["name"]: package["version"] for package in solution["unlink"]}
    replaced |= {unmet.spec.name: unmet.installed["version"] for unmet in gap if unmet.installed}
    if survey["conda_holds_python"]:
        # conda does not see what pip installed, and would write over it.
        by_pip = {package["name"]: package["version"] for package in survey["packages"]}
        known = {package["name"] for package in survey["conda"]}
        for package in solution["link"]:
            name = _PIP_NAMES.get(package["name"], canonicalize_name(package["name"]))
            if name in by_pip and package["name"] not in known and re.search(r"py[\dh_]", package["build"]):
                replaced[package["name"]] = by_pip[name]
    return replaced


def _clause_allows(clause: str, version: str) -> bool:
    wanted = clause.lstrip("<>=!~")
    sign = clause.removesuffix(wanted)
    stem = wanted.rstrip(".*")
    if sign in _ORDERINGS:
        return bool(_ORDERINGS[sign](_compare(version, stem), 0))
    if sign == "~=":
        return _compare(version, stem) >= 0 and _starts_with(version, stem.rpartition(".")[0])
    if "*" in stem:
        equal = fnmatchcase(version, wanted)
    else:
        equal = _starts_with(version, stem) if sign == "=" or stem != wanted else _compare(version, stem) == 0
    return equal != (sign == "!=")


def _starts_with(version: str, stem: str) -> bool:
    return not stem or bool(re.match(rf"{re.escape(stem)}(?!\d)", version)) or _compare(version, stem) == 0


def _compare(left: str, right: str) -> int:
    """conda's order, which unlike PEP 440 has a place for 1.1.1w and 9e."""
    for ours, theirs in zip_longest(_components(left), _components(right), fillvalue=[_ZERO]):
        for one, other in zip_longest(ours, theirs, fillvalue=_ZERO):
            if one != other:
                return -1 if one < other else 1
    return 0


def _components(version: str) -> list[list[tuple[int, int, str]]]:
    """Within a component: dev, then other letters, then numbers, then post."""
    epoch, __, release = version.lower().partition("+")[0].rpartition("!")
    return [
        [
            (2, int(run), "") if run.isdecimal() else ({"dev": 0, "post": 3}.get(run, 1), 0, run)
            for run in re.findall(r"\d{1,100}|\D+", component if component[:1].isdigit() else f"0{component}")
        ]
        for component in [epoch or "0", *re.split(r"[._-]", release)]
    ]
