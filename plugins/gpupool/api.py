"""The pool from Python. Results are models with the fields of the commands' JSON."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.claims import asking, holding, reserving, take
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest, parse_share
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import exporting, find, importing, record
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.draft import Draft
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.notes import NoteChange, list_notes, set_note
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.views import NoteView, PitfallView
from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import parse_duration
from ansible_collections.gpupool.core.plugins.plugin_utils.search.ask import SearchResult, search
from ansible_collections.gpupool.core.plugins.plugin_utils.status.filters import Filter
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from ansible_collections.gpupool.core.plugins.plugin_utils.status.views import ClaimView, PoolStatus, ReservationView

from .api_access import AccessMethods
from .api_alerts import AlertsMethods
from .api_audit import AuditMethods
from .api_benchmark import BenchmarkMethods
from .api_data import DataMethods
from .api_history import HistoryMethods
from .api_jobs import JobMethods
from .api_limits import LimitsMethods
from .api_live import LiveMethods
from .api_lockdown import LockdownMethods
from .api_power import PowerMethods
from .api_queues import QueueMethods
from .api_ray import RayMethods
from .checking import checked, id_of

# A number counts minutes.
Duration = str | float | timedelta | None
# A number counts GB.
Size = str | float | None


class Pool(
    DataMethods,
    JobMethods,
    QueueMethods,
    RayMethods,
    AccessMethods,
    AlertsMethods,
    AuditMethods,
    BenchmarkMethods,
    HistoryMethods,
    LimitsMethods,
    LiveMethods,
    LockdownMethods,
    PowerMethods,
):
    def __init__(self, memory: str | os.PathLike[str] | None = None, agent: str | None = None) -> None:
        """The defaults are GPUPOOL_MEMORY and GPUPOOL_AGENT."""
        self._context = Context(memory, agent)

    @property
    def warnings(self) -> list[str]:
        """What the command line would print about the memory, such as the age of the copy that was last read."""
        return list(self._context.memory.warnings)

    @checked
    def status(
        self,
        *servers: str,
        gpu_model: str | None = None,
        min_gpu_memory: Size = None,
        min_ram: Size = None,
        min_cores: float | None = None,
        tags: Sequence[str] = (),
        where: str | None = None,
        include_disabled: bool = False,
        cached: bool = False,
    ) -> PoolStatus:
        wanted = Filter.of(gpu_model, min_gpu_memory, min_ram, min_cores, tags, where)
        return pool_status(self._context, servers, wanted, include_disabled, cached)

    @checked
    def claim(
        self,
        server: str | None = None,
        *,
        task: str,
        gpus: int | None = None,
        whole: bool = False,
        duration: Duration = None,
        gpu_model: str | None = None,
        min_gpu_memory: Size = None,
        min_ram: Size = None,
        min_cores: float | None = None,
        tags: Sequence[str] = (),
        datasets: Sequence[str] = (),
        min_disk: Size = None,
        stop_when_overdue: bool = False,
        share: Size = None,
        start: Duration | datetime = None,
        wait: bool = False,
        wait_for: Duration = None,
    ) -> take.ClaimResult | reserving.ReservationChange:
        """Raises `Held` when not enough is free. With a `start` that is still to come it returns a reservation."""
        wanted = Filter.of(gpu_model, min_gpu_memory, min_ram, min_cores, tags, min_disk=min_disk)
        terms = gpus, whole, parse_duration(duration), wanted, tuple(datasets)
        request = ClaimRequest(task, server, None, *terms, None, stop_when_overdue, share_mib=parse_share(share))
        return asking.ask(self._context, request, start, wait, wait_for)

    @checked
    def reservations(self, server: str | None = None) -> list[ReservationView]:
        return reserving.list_reservations(self._context, server)

    @checked
    def extend(self, claim: ClaimView | str, duration: Duration, *, force: bool = False) -> holding.ClaimChange:
        return holding.extend(self._context, id_of(claim), parse_duration(duration), force)

    @checked
    def release(
        self, claim: ClaimView | ReservationView | str, *, force: bool = False
    ) -> holding.ClaimChange | reserving.ReservationChange:
        return asking.give_up(self._context, id_of(claim), force)

    @checked
    def search(
        self,
        text: str,
        *,
        server: str | None = None,
        kinds: Sequence[str] = (),
        limit: int = 5,
        semantic: bool | None = None,
    ) -> SearchResult:
        return search(self._context, text, server, kinds, limit, semantic)

    @checked
    def record_pitfall(
        self,
        title: str,
        description: str,
        workaround: str,
        *,
        severity: str | None = None,
        server: str | None = None,
        provider: str | None = None,
        tags: Sequence[str] = (),
        source: str | None = None,
        seen_on: str | None = None,
        driver: str | None = None,
        cuda: str | None = None,
        gpu: str | None = None,
    ) -> record.PitfallChange:
        details = Draft(tags=tags, source=source, seen_on=seen_on, driver=driver, cuda=cuda, gpu=gpu)
        return record.record_pitfall(self._context, title, description, workaround, severity, server, provider, details)

    @checked
    def pitfall(self, key: str) -> PitfallView:
        """Here and below, a title does for the key."""
        return find.show_pitfall(self._context, key)

    @checked
    def pitfalls(
        self,
        *,
        server: str | None = None,
        provider: str | None = None,
        tags: Sequence[str] = (),
        severity: str | None = None,
    ) -> list[PitfallView]:
        return record.list_pitfalls(self._context, server, provider, tags, severity)

    @checked
    def edit_pitfall(
        self,
        key: str,
        *,
        title: str | None = None,
        description: str | None = None,
        workaround: str | None = None,
        severity: str | None = None,
        server: str | None = None,
        provider: str | None = None,
        pool_wide: bool = False,
        tags: Sequence[str] | None = None,
        source: str | None = None,
        seen_on: str | None = None,
        driver: str | None = None,
        cuda: str | None = None,
        gpu: str | None = None,
        reset_votes: bool = False,
    ) -> record.PitfallChange:
        """None keeps a field, and an empty value clears an optional one."""
        draft = Draft(title, description, workaround, severity, tags, source, seen_on, driver, cuda, gpu)
        return record.edit_pitfall(self._context, key, draft, server, provider, pool_wide, reset_votes)

    @checked
    def remove_pitfall(self, key: str) -> record.PitfallChange | None:
        """None if it was not on record."""
        return record.remove_pitfall(self._context, key)

    @checked
    def pitfall_worked(self, key: str) -> record.PitfallChange:
        return record.vote(self._context, key, worked=True)

    @checked
    def pitfall_failed(self, key: str) -> record.PitfallChange:
        return record.vote(self._context, key, worked=False)

    @checked
    def import_pitfalls(
        self, path: str | Path, *, format: str | None = None, unverified: bool = False
    ) -> importing.ImportResult:
        return importing.import_pitfalls(self._context, Path(path), format, unverified)

    @checked
    def import_starter(self, *, restore: bool = False) -> importing.ImportResult:
        return importing.import_starter(self._context, restore)

    @checked
    def export_pitfalls(
        self,
        path: str | Path,
        *,
        format: str | None = None,
        server: str | None = None,
        provider: str | None = None,
        tags: Sequence[str] = (),
        severity: str | None = None,
    ) -> exporting.ExportResult:
        selection = find.Selection(server, provider, tags, severity)
        return exporting.export_pitfalls(self._context, Path(path), format, selection)

    @checked
    def set_note(self, server: str, topic: str, text: str) -> NoteChange:
        return set_note(self._context, server, topic, text)

    @checked
    def remove_note(self, server: str, topic: str) -> NoteChange:
        return set_note(self._context, server, topic, None)

    @checked
    def notes(self, server: str | None = None) -> list[NoteView]:
        return list_notes(self._context, server)
