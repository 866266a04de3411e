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
    from ansible_collections.gpupool.core.plugins.plugin_utils.access.grants import Grant, Grants
    from ansible_collections.gpupool.core.plugins.plugin_utils.admin.targets import Target as AffectedServer
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.check import Checked as AlertCheck
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.delivery import Delivery
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.firing import AlertView
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import RuleChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.records import Watch
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.views import RecipientView, RuleView, Undelivered
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.exporting import AuditExport
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.exporting import Format as AuditFormat
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.host_events import HostEvents, ServerEvents
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.listing import Entry as AuditEntry
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.verifying import Problem as AuditProblem
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.verifying import Verification as AuditVerdict
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.create import BackupResult, Scope
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.destinations import Target
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.evacuate import Evacuation
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.index import Reindexed
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.protection import Protected
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.restore import Restored
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.restore import Verified as BackupVerdict
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.saver import BackupChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.targets import TargetChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.published import Published
    from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.records import CardResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.running import Benchmark
    from ansible_collections.gpupool.core.plugins.plugin_utils.claims.giving_up import ReservationChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.claims.holding import ClaimChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.claims.take import ClaimResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.records import MissingDataset
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.registry import DatasetChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.scan import Found as FoundDataset
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.scan import Scan
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.verify import Verdict as DatasetVerdict
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks.find import Offer, Offers
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks.listing import MountView
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks.mount import Mounted
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks.records import DiskMount, Holder
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks.unmount import Unmounted
    from ansible_collections.gpupool.core.plugins.plugin_utils.environments.models import Environment, Versions
    from ansible_collections.gpupool.core.plugins.plugin_utils.fetch.fetching import Fetched
    from ansible_collections.gpupool.core.plugins.plugin_utils.history.series import (
        ClaimSpan,
        History,
        Series,
        ServerSeries,
    )
    from ansible_collections.gpupool.core.plugins.plugin_utils.history.views import Grouping, Report
    from ansible_collections.gpupool.core.plugins.plugin_utils.history.views import Usage as ReportUsage
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.diagnose import Diagnosis
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.errors import LogError
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.logs import Logs
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.metrics import GpuUse, Metrics
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.metrics import Summary as MetricsSummary
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.stall import Activity
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import JobView
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.exporting import ExportResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.importing import ImportResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.notes import NoteChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.record import PitfallChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.similar import Similar
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.views import NoteView, PitfallView
    from ansible_collections.gpupool.core.plugins.plugin_utils.limits.views import LimitsResult, LimitView, Standing
    from ansible_collections.gpupool.core.plugins.plugin_utils.live.service import Dashboard
    from ansible_collections.gpupool.core.plugins.plugin_utils.live.service import Settings as DashboardSettings
    from ansible_collections.gpupool.core.plugins.plugin_utils.live.views import (
        ClaimUsage,
        GpuUsage,
        ServerUsage,
        Usage,
        UserUsage,
    )
    from ansible_collections.gpupool.core.plugins.plugin_utils.lockdown.hold import Hold
    from ansible_collections.gpupool.core.plugins.plugin_utils.lockdown.manage import Lockdown, Lockdowns
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.info import MemoryInfo
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.merging.report import Conflict as MergeConflict
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.merging.report import Item as MergedItem
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.merging.report import MergeResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import (
        Backup,
        Dataset,
        DatasetKind,
        Hit,
        JobState,
        Mirror,
        Pitfall,
        SavedDataset,
        SeenOn,
    )
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.snapshots import SnapshotChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.mirrors.registry import MirrorChange, MirrorKind
    from ansible_collections.gpupool.core.plugins.plugin_utils.paths.records import SharedPath
    from ansible_collections.gpupool.core.plugins.plugin_utils.paths.registry import PathChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.planning.views import PlannedTask, PlanResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.readings import Fan, GpuPower, ServerPower
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.request import Outcome as PowerOutcome
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.request import PowerResult, Saving
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.settings import Setting as PowerSetting
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.settings import Settings as PowerSettings
    from ansible_collections.gpupool.core.plugins.plugin_utils.probe.observation import GpuProcess
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.check import Reach as ProxyReach
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.check import Way
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.importing import ProxyImport, Skipped
    from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.manage import ProxyChange, ProxyView
    from ansible_collections.gpupool.core.plugins.plugin_utils.queues.manage import QueueChange, QueueView
    from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.manage import QuotaChange, QuotaView
    from ansible_collections.gpupool.core.plugins.plugin_utils.ray.listing import ClusterView, NodeView
    from ansible_collections.gpupool.core.plugins.plugin_utils.ray.records import Cluster, ClusterChange, Node
    from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import RunResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.search.ask import SearchResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.declaration import Applied
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.listing import ServerSettings
    from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ServerChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.status.views import (
        ClaimView,
        GpuView,
        OpenRun,
        PoolStatus,
        ReservationView,
        ServerStatus,
    )
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.reach import Reach as LoginCheck
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.reach import ServerReach
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.result import Dispatch, Stopped, TickResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.result import Failure as TickFailure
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
    "Activity", "AffectedServer", "AlertCheck", "AlertView", "Applied", "AuditEntry", "AuditExport", "AuditFormat",
    "AuditProblem", "AuditVerdict", "Backup", "BackupChange", "BackupResult", "BackupVerdict", "Benchmark",
    "CardResult", "Checkup", "ClaimChange", "ClaimResult", "ClaimSpan", "ClaimUsage", "ClaimView", "Cluster",
    "ClusterChange", "ClusterView", "Dashboard", "DashboardSettings", "Dataset", "DatasetChange", "DatasetKind",
    "DatasetVerdict", "Delivery", "Diagnosis", "DiskMount", "Dispatch", "Duration", "Environment", "Evacuation",
    "Expiry", "ExportResult", "Fan", "Fetched", "Finding", "FoundDataset", "GpuPower", "GpuProcess", "GpuUsage",
    "GpuUse", "GpuView", "Grant", "Grants", "Grouping", "History", "Hit", "Hold", "Holder", "HostEvents",
    "ImportResult", "Installer", "JobState", "JobView", "LimitView", "LimitsResult", "Lockdown", "Lockdowns",
    "LogError", "LoginCheck", "Logs", "MemoryInfo", "MergeConflict", "MergeResult", "MergedItem", "Metrics",
    "MetricsSummary", "Mirror", "MirrorChange", "MirrorKind", "MissingDataset", "MountView", "Mounted", "Node",
    "NodeView", "NoteChange", "NoteView", "Offer", "Offers", "OnConflict", "OnLog", "OnProgress", "OpenRun",
    "PathChange", "Pitfall", "PitfallChange", "PitfallView", "PlanResult", "PlannedTask", "PoolStatus", "PowerOutcome",
    "PowerResult", "PowerSetting", "PowerSettings", "Protected", "ProxyChange", "ProxyImport", "ProxyReach",
    "ProxyView", "Published", "QueueChange", "QueueView", "QuotaChange", "QuotaView", "RecipientView", "Reindexed",
    "Report", "ReportUsage", "ReservationChange", "ReservationView", "Restored", "RuleChange", "RuleView", "RunResult",
    "SavedDataset", "Saving", "Scan", "Scheduler", "Scope", "SearchResult", "SeenOn", "Series", "ServerChange",
    "ServerEvents", "ServerPower", "ServerReach", "ServerSeries", "ServerSettings", "ServerStatus", "ServerUsage",
    "SharedPath", "Similar", "Size", "Skipped", "SnapshotChange", "Standing", "Stopped", "Target", "TargetChange",
    "TickFailure", "TickResult", "Timer", "TimerChange", "Undelivered", "Unmounted", "Usage", "UserUsage", "Versions",
    "Watch", "Way", "When",
]  # fmt: skip
