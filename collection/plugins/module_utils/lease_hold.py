"""What keeps a lease alive while its job runs."""

from __future__ import annotations

import os

from .lease_ledger import find_lease, holder_of, lease_in_force, ledger_of
from .lease_slots import Slots, locked
from .leases import amend, end, files_of, restore_share
from .locks import try_lock, unlock


class JobHold:
    """A job's shared lock on its slots. Every account can see it, and it goes when the job's processes do."""

    def __init__(self, folder: str, lease_id: str) -> None:
        self.folder = folder
        self.descriptors: list[int] = []
        with locked(folder) as slots:
            self.lease = lease_in_force(slots, lease_id)
            self._attach(slots)

    def check(self) -> None:
        """Follow the lease: write it again after a wipe, and let go after a forced release."""
        with locked(self.folder) as slots:
            if "seat" in self.lease:
                self._follow_share(slots)
                return
            contents = [slots.read(slot) for slot in self.lease["slots"]]
            if any(content and holder_of(content) != self.lease["id"] for content in contents):
                if not any("problem" in content for content in contents):
                    self._detach()
                return
            self.lease = next((content["lease"] for content in contents if content), self.lease)
            if self._was_wiped():
                self._detach()
                self._attach(slots)

    def finish(self) -> None:
        with locked(self.folder) as slots:
            self._detach()
            if self.lease["start_by"] is not None:
                end(slots, self.lease["id"], "its job ended", self.lease["slots"], "seat" in self.lease)

    def _was_wiped(self) -> bool:
        return any(os.fstat(each).st_nlink == 0 for each in self.descriptors)

    def _follow_share(self, slots: Slots) -> None:
        if not self.descriptors:
            return
        wiped = self._was_wiped()
        card = self.lease["slots"][0]
        if wiped or not slots.read(card):
            restore_share(slots, self.lease)
        found = ledger_of(slots)
        lease = find_lease(found, self.lease["id"])
        if lease:
            self.lease = lease
            if wiped:
                self._detach()
                self._attach(slots)
        elif card not in found["problems"]:
            self._detach()

    def _attach(self, slots: Slots) -> None:
        # From here on only the lock keeps a run's lease alive.
        amend(slots, self.lease, start_by=None if self.lease["start_by"] is None else 0)
        self.descriptors = [slots.open(slot) for slot in files_of(slots, self.lease["id"], self.lease["slots"])]
        for descriptor in self.descriptors:
            try_lock(descriptor, shared=True)

    def _detach(self) -> None:
        while self.descriptors:
            descriptor = self.descriptors.pop()
            unlock(descriptor)
            os.close(descriptor)
