"""What someone asks to have limited, checked."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils.errors import BadInput
from ...module_utils.limit_policy import EACH_USER
from ..memory.records import Amounts
from ..status.views import ServerStatus
from .amounts import Typed, is_lifted, parse_cores, parse_gpus, parse_ram
from .records import EACH_JOB

# Wider than useradd's rule, since directories have names such as a.b@example.org and LAB\ada.
_ACCOUNT = re.compile(r"\w[\w.@\\$-]{0,127}")


def subject_of(user: str | None, each_user: bool, each_job: bool) -> str:
    if [user is not None, each_user, each_job].count(True) != 1:
        raise BadInput("say whom the limit is for, with one of --user NAME, --each-user and --each-job")
    if user is not None and not _ACCOUNT.fullmatch(user):
        raise BadInput(f"{user[:80]!r} is no name of a Unix account")
    return user or (EACH_USER if each_user else EACH_JOB)


@dataclass(frozen=True)
class Wish:
    """What is left out stays as it is, and `none` lifts one resource's limit."""

    ram: Typed = None
    cores: Typed = None
    gpus: Typed = None
    # Indexes or UUIDs.
    only_gpus: Sequence[str | int] = ()

    def check(self, subject: str) -> None:
        if not (self._parsed() or self.only_gpus):
            raise BadInput("give at least one of --ram, --cores, --gpus and --only-gpus")
        if self.only_gpus and subject == EACH_JOB:
            raise BadInput("--only-gpus is for users; with --gpus, each job is kept to the cards that it claimed")
        if self.only_gpus and self._parsed().get("gpus") == 0:
            raise BadInput("--gpus 0 denies every card, so it does not go with --only-gpus")

    def applied_to(self, before: Amounts, subject: str, status: ServerStatus) -> Amounts:
        update = self._parsed()
        if self.only_gpus:
            words = [word.strip() for each in self.only_gpus for word in str(each).split(",")]
            update["cards"] = None if is_lifted(words) else sorted({_uuid(status, word) for word in words})
        elif "gpus" in update and subject != EACH_JOB:
            # No GPU at all is a list of cards, which a kernel can enforce.
            update |= {"gpus": None, "cards": []} if update["gpus"] == 0 else {"cards": before.cards or None}
        return before.model_copy(update=update)

    def _parsed(self) -> dict[str, Any]:
        typed = {"ram_mib": (parse_ram, self.ram), "cores": (parse_cores, self.cores), "gpus": (parse_gpus, self.gpus)}
        return {name: parse(value) for name, (parse, value) in typed.items() if value is not None}


def _uuid(status: ServerStatus, word: str) -> str:
    for gpu in status.gpus:
        if gpu.uuid and word in (gpu.uuid, gpu.label):
            return gpu.uuid
    known = ", ".join(gpu.label for gpu in status.gpus) or "none"
    raise BadInput(f"{status.name} has no GPU {word[:80]!r}; give indexes or UUIDs. It has {known}")
