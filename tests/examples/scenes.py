"""Which examples run together, in their order. A new plugin or role goes into one of these."""


def _named(kind, names):
    return [f"{kind}/{name}" for name in names.split()]


KNOWLEDGE = [
    *_named("module", "pitfall pitfall_import pitfall_info pitfall_export note search_info"),
    *("lookup/search", "lookup/survey", "filter/search", "callback/pitfalls"),
    *_named("module", "audit_info audit_export memory"),
]
SETTINGS = [
    *_named("module", "queue queue_info quota quota_info mirror mirror_info shared_path access"),
    *_named("role", "access mirror timer dashboard"),
    *_named("module", "access_info timer timer_info dashboard alert alert_info proxy proxy_info"),
    *_named("role", "alert proxy audit"),
]
WORK = [
    *_named("module", "server_info dataset fetch dataset_info workspace python_env run backup run_info"),
    *_named("module", "job job_info job_metrics_info job_diagnosis_info claim plan usage_info tick"),
    *_named("module", "metrics_info report_info backup_target protection backup_info"),
]
ROLES = [
    *_named("role", "dataset fetch workspace python_env backup plan claim release job experiment restore submit"),
    *_named("role", "extend cancel job_report pitfall search status tick report backup_target protection"),
]
BENCHMARKS = ["module/benchmark", "role/benchmark", "module/benchmark_info"]
DISKS = ["module/disk", "role/disk", "module/disk_info"]
ADMINISTRATION = [
    *_named("role", "limits lockdown"),
    *_named("module", "server audit limit limit_info lockdown lockdown_info"),
]
POWER = [*_named("role", "power_cap fan_policy power"), *_named("module", "power_info power_cap fan_policy power")]
# In tests/engines, which has the namespaces that Ray needs.
RAY = ["role/ray", "module/ray_cluster_info", "module/ray_cluster"]

EVERY_SCENE = [*KNOWLEDGE, *SETTINGS, *WORK, *ROLES, *BENCHMARKS, *DISKS, *ADMINISTRATION, *POWER, *RAY]
EVERY_SCENE += ["inventory/pool"]  # It is the inventory of each.
