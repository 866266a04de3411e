"""Whether the audit log is still what its commits wrote."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, Field

from ...module_utils import memory_chain, memory_verify
from ...module_utils.errors import BadInput
from ..context import Context


class Problem(BaseModel):
    line: int = Field(description="Of audit.jsonl, from 1")
    kind: Literal["edited", "inserted", "reordered", "missing", "head"]
    message: str

    def summary(self) -> str:
        return f"line {self.line}: {self.kind}: {self.message}"


class Verification(BaseModel):
    ok: bool
    head: str | None = Field(description="To note elsewhere, and give to a later check")
    noted_head: str | None
    lines: int
    not_covered: int = Field(description="The first lines, which are from before the chain")
    later_not_covered: int = Field(description="Lines that a gpupool from before the chain has written since")
    problem_count: int
    problems: list[Problem] = Field(description="The first 100")

    def summary(self) -> str:
        if self.ok:
            checked = self.lines - self.not_covered - self.later_not_covered
            said = [f"The audit log is intact. Lines checked: {checked}." if checked else "No line can be checked yet."]
            said += [f"It holds the noted head {self.noted_head}."] if self.noted_head else []
        else:
            said = ["The audit log is NOT intact.", *(f"  {each.summary()}" for each in self.problems)]
            said += [f"  and {more} more"] if (more := self.problem_count - len(self.problems)) else []
        said += [f"Not covered: lines 1 to {self.not_covered}, which have no hash."] if self.not_covered else []
        if later := self.later_not_covered:
            said += [f"Not covered: {later} of the later lines, from an older gpupool that writes no hash; upgrade it."]
        return "\n".join([*said, f"Head: {self.head or 'none yet; the next change starts the chain'}"])


def verify_audit(context: Context, noted_head: str | None = None) -> Verification:
    """A log that was tampered with is a result, and raises nothing."""
    noted = None
    if noted_head is not None:
        found = memory_chain.HEAD.fullmatch(noted_head.strip().lower())
        if not (found and int(found[1])):
            raise BadInput(f"{noted_head[:64]!r} is not a head; give all of it, as NUMBER:HASH, as it was printed")
        noted, noted_head = [int(found[1]), found[2]], found[0]
    report = context.memory.storage.call(memory_verify.verify, noted)
    return Verification(ok=not report["problem_count"], noted_head=noted_head, **report)
