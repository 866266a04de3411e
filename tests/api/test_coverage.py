"""Each command has its methods, or a reason to have none."""

import typer

from gpupool.cli.tree import app_for
from tests.api.manual import PAGE
from tests.api.surface import METHODS

SAME_NAME = "status run claim extend release plan fetch search tick top report benchmark unlock apply export doctor"
# A command that stands alone, or a group with the methods of each of its commands.
TABLE = {
    "": {name: name for name in SAME_NAME.split()}
    | {"metrics": "prometheus_metrics", "web": "start_dashboard stop_dashboard history"}
    | {"benchmark": "benchmark benchmarks", "lockdown": "lockdown lockdowns"},
    "job": {name: name for name in ("submit", "resubmit", "wait", "logs", "cancel", "diagnose")}
    | dict.fromkeys(("hold", "release", "priority", "move"), "amend")
    | {"list": "jobs", "show": "job", "metrics": "metrics follow_metrics"},
    "queue": {"set": "set_queue", "list": "queues", "remove": "remove_queue"},
    "reservation": {"list": "reservations"},
    "quota": {"set": "set_quota", "list": "quotas", "remove": "remove_quota"},
    "ray": {"up": "form_cluster", "attach": "attach_cluster", "down": "take_down_cluster"}
    | {"list": "clusters", "show": "cluster"},
    "path": {"add": "add_path", "list": "paths", "remove": "remove_path"},
    "server": {"add": "add_server", "set": "set_server", "remove": "remove_server", "list": "servers"}
    | {"protect": "protect", "unprotect": "unprotect"},
    "env": {"ensure": "ensure_environment"},
    "dataset": {"add": "add_dataset", "list": "datasets missing_datasets", "verify": "verify_datasets"}
    | {"scan": "scan_datasets", "remove": "remove_dataset", "forget": "remove_dataset"},
    "backup": {"create": "backup backup_run backup_server", "evacuate": "evacuate", "list": "backups"}
    | {"restore": "restore", "verify": "verify_backup", "reindex": "reindex_backups", "skip": "skip_backup"},
    "backup target": {"add": "add_target", "list": "targets", "remove": "remove_target"},
    "timer": {"install": "install_timer", "remove": "remove_timer", "status": "timer", "check": "check_logins"},
    "disk": {"find": "find_disks", "mount": "mount_disk", "unmount": "unmount_disk", "list": "disks"},
    "mirror": {"add": "add_mirror", "list": "mirrors mirror_presets", "remove": "remove_mirror"},
    "proxy": {"add": "add_proxy", "list": "proxies", "remove": "remove_proxy"}
    | {"import": "import_proxies", "check": "check_proxies"},
    "pitfall": {"add": "record_pitfall", "show": "pitfall", "list": "pitfalls", "edit": "edit_pitfall"}
    | {"remove": "remove_pitfall", "worked": "pitfall_worked", "failed": "pitfall_failed"}
    | {"import": "import_pitfalls import_starter", "export": "export_pitfalls"},
    "note": {"set": "set_note", "remove": "remove_note", "list": "notes"},
    "memory": {"info": "memory_info", "snapshot": "snapshot_memory"}
    | {"restore": "restore_memory", "merge": "merge_memory"},
    "alert": {"add": "add_alert", "list": "alerts firing_alerts", "remove": "remove_alert"}
    | {"test": "test_alert", "check": "check_alerts"},
    "limit": {"set": "set_limit", "list": "limits", "remove": "remove_limit"},
    "power": {"reboot": "reboot", "shutdown": "shutdown", "status": "power_status"}
    | {"cap": "set_power_cap reset_power_cap", "fan": "set_fans reset_fans"},
    "access": {"grant": "grant_access", "list": "grants", "revoke": "revoke_access"},
    "audit": {"list": "audit", "export": "export_audit", "verify": "verify_audit", "collect": "collect_audit"},
}
REASONS = {
    "ssh": "it hands over the terminal",
    "watch": "it is `tick` in a loop, which takes over the process's signals",
    "mcp": "it takes over stdin and stdout",
    "demo": "it is a tour of the commands, on a pool of its own",
    "completion": "it prints a shell's script",
    "awx": "it writes another program's configuration, and uses no pool",
    "semaphore": "it writes another program's configuration, and uses no pool",
}


def commands(command, *words):
    if hasattr(command, "commands"):
        return {each for name, child in command.commands.items() for each in commands(child, *words, name)}
    return set() if command.hidden else {words}


def test_each_command_has_a_method_or_a_reason():
    methods_of = {(*group.split(), name): names.split() for group in TABLE for name, names in TABLE[group].items()}
    every = commands(typer.main.get_command(app_for(None)))
    assert {words for words in every if words[0] not in REASONS} == set(methods_of)
    assert {name for names in methods_of.values() for name in names} == set(METHODS)
    assert set(REASONS) <= {words[0] for words in every}
    assert [name for name in REASONS if f"`{name}`" not in PAGE.partition("without a method")[2]] == []
