"""Where the sweep expects something else than a refusal or the exact text, and why. Names are those of any face."""

# A path here or on the user's own host goes where it says, `..` included.
PATHS = {"to", "dest", "data_root", "local", "path", "folder", "file", "output", "token_file", "lease_dir"}
# Shell by contract. Only the samples that do nothing in a shell go in.
SHELL = {"wrap"}

_ONE_LINE = "it is kept as one line"
# Fields that change the memory without the exact text being in it: why, and for which samples if not all.
CHANGED = {
    "password": ("it is a secret", None),
    "variables": ("values are kept out of the memory; test_run.py shows that the job gets them", None),
    **dict.fromkeys(PATHS, ("a path is made absolute", ["path"])),
    **dict.fromkeys(("title", "provider", "source", "driver", "cuda", "gpu"), (_ONE_LINE, ["controls"])),
    "tags": ("a pitfall's are kept in lower case", None),
}

_RAY = "the host has no Ray; tests/engines has"
_CONTAINER = "the host has no init, fans or power limits; tests/power has stand-ins"
# Their good call gets past the checks on text, and then fails on this host.
CANNOT_SUCCEED = {
    **dict.fromkeys(
        ("attach_cluster", "form_cluster", "cluster", "ray attach", "ray up", "ray show", "ray_cluster"), _RAY
    ),
    **dict.fromkeys(("reboot", "shutdown", "set_fans", "set_power_cap", "reset_power_cap"), _CONTAINER),
    **dict.fromkeys(("power reboot", "power shutdown", "power fan", "power cap"), _CONTAINER),
    **dict.fromkeys(("power", "fan_policy", "power_cap"), _CONTAINER),
    **dict.fromkeys(("mount_disk", "disk mount", "disk find", "disk", "plan_disk_share"), "the pool has no peer"),
    **dict.fromkeys(("protect", "server protect", "protection"), "the host does not expire"),
    "benchmark": "the host has no PyTorch",
    "remove_server": "ada has a claim on it, which an agent cannot force",
    "get_operation": "no operation is started",
}


def may_change(field, sample):
    return field in CHANGED and sample in (CHANGED[field][1] or [sample])
