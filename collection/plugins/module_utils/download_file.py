"""One file, from the race to the check of its content."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Callable

from .download_aria2 import pull_with_aria2
from .download_http import Client, RouteError
from .download_offers import Changed, Offer, survey
from .download_part import AND, Part
from .download_place import require_room
from .download_ranges import RangePull, pull_whole
from .download_source import Entry, Network, OutOfReach
from .errors import PoolError

_CONNECTIONS = 4
_SAMPLES, _SAMPLE_BYTES = 16, 16 << 10
_TICK_SECONDS = 0.05


class WrongContent(PoolError):
    pass


@dataclass
class FileDownload:
    """`watch` is told how many bytes are there, and may raise to stop the download."""

    network: Network
    entry: Entry
    path: str
    watch: Callable[[int], None]
    size: int | None = None
    sha256: str = ""
    routes: set[str] = field(default_factory=set)
    used_aria2: bool = False
    warnings: list[str] = field(default_factory=list)
    _ticked: float = 0.0
    _resumed: bool = False

    def run(self, offers: list[Offer]) -> None:
        """A second try follows a change at the source. The third is one stream, which cannot mix versions."""
        for in_one_stream in (False, False, True):
            try:
                return self._try_each_place(offers, in_one_stream)
            except Changed:
                offers = survey(self.network, self.entry)
        raise PoolError(f"{self.entry.path} keeps changing at its source")

    def _try_each_place(self, offers: list[Offer], in_one_stream: bool) -> None:
        """All routes together. If the result is wrong, each place alone, keeping the bytes that came from it."""
        places: dict[str, list[Offer]] = {}
        for offer in sorted(offers, key=lambda offer: (bool(offer.error), offer.route.is_mirror)):
            places.setdefault(offer.route.url, []).append(offer)
        trusted = next(iter(places.values()))
        alone = list(places.values()) if self.entry.digest else [trusted]
        if not self.entry.digest and (in_one_stream or (trusted[0].size or 0) <= _SAMPLES * _SAMPLE_BYTES):
            offers = trusted
        self._resumed = False
        if self._attempt(offers, trusted[0], in_one_stream):
            return
        suspects = self.routes
        for place in alone if len(offers) > len(trusted) else []:
            with suppress(OutOfReach):
                if self._attempt(place, place[0], in_one_stream):
                    others = ", ".join(sorted(suspects - self.routes))
                    self.warnings.append(f"{self.entry.path}: other content came by {others}, and was replaced")
                    return
        os.unlink(self.path)
        if not self.entry.digest or (self._resumed and len(places) == 1):
            raise Changed
        expected = self.entry.sha256 or f"that of the git object {self.entry.git_sha1}"
        raise WrongContent(f"{self.entry.path} has the SHA-256 {self.sha256}, not {expected}; it was not kept")

    def _attempt(self, offers: list[Offer], reference: Offer, in_one_stream: bool) -> bool:
        # What is made anew for each request may have another size each time.
        size = reference.size if self.entry.size is None and not in_one_stream else self.entry.size
        for offer in offers:
            if None not in (size, offer.size) and offer.size != size:
                offer.given_up, offer.error = True, f"its file has {offer.size:,} bytes, not {size:,}"
        offers = [replace(offer, size=size, stamp="" if in_one_stream else offer.stamp) for offer in offers]
        with Part(self.path, self.entry.digest or reference.stamp, size) as part:
            part.keep_only(set() if in_one_stream else {offer.route.name for offer in offers})
            self._resumed |= part.held > 0
            require_room(self.path, (size or 0) - part.held)
            one_answer = self._fill(part, offers, in_one_stream)
            self.routes = {name for span in part.spans() for name in span[2].split(AND)}
            self.size, self.sha256 = part.held, part.sha256()
            if self.entry.digest:
                return self.entry.digest == (self.sha256 if self.entry.sha256 else part.git_sha1())
            if reference.is_page and not self.entry.path.endswith((".html", ".htm")):
                self.warnings.append(f"{self.entry.path} is a web page; a direct link to the file may be needed")
            mirrors = sorted(offer.route.name for offer in offers if offer.route.is_mirror)
            mirrors = [name for name in mirrors if name in self.routes]
            is_trusted = one_answer and (not mirrors or mirrors == [reference.route.name])
            if not is_trusted and not self._samples_agree(part, reference):
                return False
            if mirrors:
                self.warnings.append(
                    f"{self.entry.path} came by {', '.join(mirrors)} and has no hash to check it in full; "
                    "give its SHA-256 to be sure"
                )
            return True

    def _fill(self, part: Part, offers: list[Offer], in_one_stream: bool) -> bool:
        """Goes round the routes until the part is whole. Returns whether it all came in one answer."""
        timeout = self.network.request["timeout"]
        is_big = (part.size or 0) > self.network.request["split_bytes"] and not in_one_stream

        def tick() -> None:
            if time.monotonic() - self._ticked > _TICK_SECONDS:
                part.tend()
                self.watch(part.held)
                self._ticked = time.monotonic()

        if is_big and part.gaps():
            fit = [offer for offer in offers if not offer.error]
            self.used_aria2 |= pull_with_aria2(part, fit, _CONNECTIONS, timeout, tick)
        part.forget_aria2()
        most, progressed, pause = part.held, time.monotonic(), 0.2
        while part.gaps() or not part.size:
            usable = [offer for offer in offers if not offer.given_up]
            ranged = [offer for offer in usable if offer.has_ranges and part.size and not in_one_stream]
            if is_big and ranged:
                RangePull(part, timeout).run(ranged, _CONNECTIONS, tick)
            for offer in usable:
                if part.size and not part.gaps():
                    return False
                if offer not in ranged or not (is_big or part.held):
                    try:
                        if not pull_whole(part, offer, timeout, tick) and not self.entry.digest:
                            self.warnings.append(f"{self.entry.path} came with no length or hash, so it may be cut")
                        return True
                    except RouteError as error:
                        offer.failed(error)
                elif not is_big:
                    RangePull(part, timeout).run([offer], 1, tick)
            if part.held > most:
                most, progressed, pause = part.held, time.monotonic(), 0.2
            elif not usable or (pause > 1 and time.monotonic() - progressed > 2 * timeout):
                raise OutOfReach(self.entry.path, ((offer.route.name, offer.error) for offer in offers))
            else:
                tick()
                time.sleep(pause)
                pause = min(2 * pause, 5)
        return False

    def _samples_agree(self, part: Part, reference: Offer) -> bool:
        """For want of a hash, compare the file with the source at even steps and where each route's bytes begin."""
        size = part.held
        starts = {step * max(0, size - _SAMPLE_BYTES) // (_SAMPLES - 1) for step in range(_SAMPLES)}
        starts |= set({route: start for start, __, route in part.spans()}.values())
        with suppress(RouteError), Client(reference.route, self.network.request["timeout"]) as client:
            for start in sorted(starts):
                end = min(size, start + _SAMPLE_BYTES)
                # The first is asked for plainly, which even a server without ranges answers.
                reply, end = reference.open_range(client, start, end) if start else (reference.open_whole(client), end)
                while start < end and (block := reply.read(end - start)):
                    if block != os.pread(part.descriptor, len(block), start):
                        return False
                    start += len(block)
        return True
