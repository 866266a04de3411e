"""The types of what `Pool` takes and returns. Each is loaded when it is first named."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal

# Such as "90m" or "1h30m". A number counts minutes.
Duration = str | float | timedelta | None
# A duration or a date.
Expiry = Duration | datetime | date
# A date, or how long ago.
When = str | timedelta | datetime | None
# Such as "40GB" or "24000MiB". A number counts GB.
Size = str | float | None
Installer = Literal["auto", "pip", "uv"]
OnConflict = Literal["fail", "replace", "isolate"]
# Takes "stdout" or "stderr", and that stream's next bytes.
OnLog = Callable[[str, bytes], None]
# Takes a step, the bytes done and the bytes in all.
OnProgress = Callable[[str, int | None, int | None], None]

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.access.grants import Grants
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.check import Checked as AlertCheck
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.delivery import Delivery
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.firing import AlertView
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import RuleChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.views import RuleView
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.exporting import AuditExport
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.exporting import Format as AuditFormat
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.host_events import HostEvents
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.listing import Entry as AuditEntry
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.verifying import Verification as AuditVerdict
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.create import BackupResult, Scope
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.destinations import Target
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.evacuate import Evacuation
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.index import Reindexed
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.protection import Protected
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.restore import Restored
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.restore import Verified as BackupVerdict
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.targets import TargetChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.records import CardResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.running import Benchmark
    from ansible_collections.gpupool.core.plugins.plugin_utils.claims.holding import ClaimChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.claims.reserving import ReservationChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.claims.take import ClaimResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.records import MissingDataset
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.registry import DatasetChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.scan import Scan
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.verify import Verdict as DatasetVerdict
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks.find import Offers
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks.listing import MountView
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks.mount import Mounted
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks.unmount import Unmounted
    from ansible_collections.gpupool.core.plugins.plugin_utils.environments.models import Environment
    from ansible_collections.gpupool.core.plugins.plugin_utils.fetch.fetching import Fetched
    from ansible_collections.gpupool.core.plugins.plugin_utils.history.series import History
    from ansible_collections.gpupool.core.plugins.plugin_utils.history.views import Grouping, Report
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.diagnose import Diagnosis
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.logs import Logs
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.metrics import Metrics
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import JobView
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.exporting import ExportResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.importing import ImportResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.notes import NoteChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.record import PitfallChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.views import NoteView, PitfallView
    from ansible_collections.gpupool.core.plugins.plugin_utils.limits.views import LimitsResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.live.service import Dashboard
    from ansible_collections.gpupool.core.plugins.plugin_utils.live.views import Usage
    from ansible_collections.gpupool.core.plugins.plugin_utils.lockdown.manage import Lockdowns
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.info import MemoryInfo
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.merging.report import MergeResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import (
        Backup,
        Dataset,
        DatasetKind,
        JobState,
        Mirror,
    )
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.snapshots import SnapshotChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.mirrors.registry import MirrorChange, MirrorKind
    from ansible_collections.gpupool.core.plugins.plugin_utils.paths.records import SharedPath
    from ansible_collections.gpupool.core.plugins.plugin_utils.paths.registry import PathChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.planning.views import PlanResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.readings import ServerPower
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.request import PowerResult, Saving
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.settings import Settings as PowerSettings
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.check import Reach as ProxyReach
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.importing import ProxyImport
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.manage import ProxyChange, ProxyView
    from ansible_collections.gpupool.core.plugins.plugin_utils.queues.manage import QueueChange, QueueView
    from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.manage import QuotaChange, QuotaView
    from ansible_collections.gpupool.core.plugins.plugin_utils.ray.listing import ClusterView
    from ansible_collections.gpupool.core.plugins.plugin_utils.ray.records import ClusterChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import RunResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.search.ask import SearchResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.declaration import Applied
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.listing import ServerSettings
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ServerChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.status.views import (
        ClaimView,
        PoolStatus,
        ReservationView,
    )
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.reach import Reach as LoginCheck
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.result import TickResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.schedule import Scheduler, Timer, TimerChange
    from gpupool.doctor import Checkup, Finding
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, original = _origins()[name]
        return getattr(import_module(module), original)

    def __dir__() -> list[str]:
        return __all__


@cache
def _origins() -> dict[str, tuple[str | None, str]]:
    """Read from the imports above, so that a type checker and a running program go by one list."""
    import ast
    from pathlib import Path

    imports = (node for node in ast.walk(ast.parse(Path(__file__).read_bytes())) if isinstance(node, ast.ImportFrom))
    return {each.asname or each.name: (node.module, each.name) for node in imports for each in node.names}


__all__ = [
    "AlertCheck", "AlertView", "Applied", "AuditEntry", "AuditExport", "AuditFormat", "AuditVerdict", "Backup",
    "BackupResult", "BackupVerdict", "Benchmark", "CardResult", "Checkup", "ClaimChange", "ClaimResult", "ClaimView",
    "ClusterChange", "ClusterView", "Dashboard", "Dataset", "DatasetChange", "DatasetKind", "DatasetVerdict",
    "Delivery", "Diagnosis", "Duration", "Environment", "Evacuation", "Expiry", "ExportResult", "Fetched", "Finding",
    "Grants", "Grouping", "History", "HostEvents", "ImportResult", "Installer", "JobState", "JobView", "LimitsResult",
    "Lockdowns", "LoginCheck", "Logs", "MemoryInfo", "MergeResult", "Metrics", "Mirror", "MirrorChange", "MirrorKind",
    "MissingDataset", "MountView", "Mounted", "NoteChange", "NoteView", "Offers", "OnConflict", "OnLog", "OnProgress",
    "PathChange", "PitfallChange", "PitfallView", "PlanResult", "PoolStatus", "PowerResult", "PowerSettings",
    "Protected", "ProxyChange", "ProxyImport", "ProxyReach", "ProxyView", "QueueChange", "QueueView", "QuotaChange",
    "QuotaView", "Reindexed", "Report", "ReservationChange", "ReservationView", "Restored", "RuleChange", "RuleView",
    "RunResult", "Saving", "Scan", "Scheduler", "Scope", "SearchResult", "ServerChange", "ServerPower",
    "ServerSettings", "SharedPath", "Size", "SnapshotChange", "Target", "TargetChange", "TickResult", "Timer",
    "TimerChange", "Unmounted", "Usage", "When",
]  # fmt: skip
