"""What an evacuation saves, in what order, and how it falls from one target to the next."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from collections import Counter
from contextlib import suppress
from typing import Any, Callable, Iterable, Tuple

from . import dataset_measure, job_state, shelf_files
from .errors import PoolError
from .files import is_within
from .manifests import time_of
from .trees import RESULTS, Tree

# A target's name, and the function that saves an item there. That returns None for an item that it does not take.
Target = Tuple[str, Callable[..., Any]]

LAST_HOUR = 3600

# With more than this beside them, a workspace's results are saved ahead of it.
_BULK_BYTES = 256 << 20
_FAILURES_BEFORE_PASSED_OVER = 2


def workspaces(data_root: str) -> list[str]:
    """Other folders under `projects` are the user's own."""
    paths = sorted(glob.glob(os.path.join(glob.escape(data_root), "projects", "*", "")))
    return [path[:-1] for path in paths if re.search(r"_\d{8}_\d{6}/$", path) or os.path.isdir(path + ".gpupool")]


def jobs_in(workspace: str) -> dict[str, dict[str, Any]]:
    """Oldest first."""
    found = {}
    with suppress(OSError, ValueError):
        for job_id in os.listdir(job_state.folder_of(workspace, "")):
            if status := job_state.status(workspace, job_id):
                found[job_id] = status
    return dict(sorted(found.items(), key=lambda pair: pair[1].get("started_at") or 0))


def plan(stock: dict[str, Any]) -> dict[str, Any]:
    """The `items`, irreplaceable and newest first, the `problems` with others, and the datasets that are `gone`.

    `stock` has the `data_roots`, what is known of `workspaces` by their paths, the `datasets` as items,
    the mount points of `borrowed` disks, and the `backup_roots` under which this host stores other servers' backups.
    """
    skip = [item["path"] for item in stock["datasets"]] + stock["borrowed"]
    ranked, problems, gone = [], [], []
    for path in dict.fromkeys(path for root in stock["data_roots"] for path in workspaces(root)):
        known = stock["workspaces"].get(path) or {"run_id": next(reversed(jobs_in(path)), None)}
        item = {**known, "path": path, "name": os.path.basename(path), "scope": "evacuation", "skip": skip}
        try:
            tree = Tree(item)
        except (PoolError, OSError) as error:
            problems.append(f"{item['name']}: {error}")
            continue
        results = {name: found for name, found in tree.files.items() if name.partition("/")[0] in RESULTS}
        whole, ahead = _measured(item, tree.files), _measured({**item, "scope": "outputs"}, results)
        if results and whole["size_bytes"] - ahead["size_bytes"] > _BULK_BYTES:
            ranked += [(0, ahead), (1, whole)]
        elif tree.files:
            ranked.append((0, whole))
    for item in stock["datasets"]:
        if not os.path.lexists(item["path"]):
            gone.append(f"{item['name']} is no longer in {item['path']}")
            continue
        try:
            item = _measured(item, Tree(item).files)
            if not _is_as_registered(item):
                item.update(dataset={**item["dataset"], "source": None, "sha256": None}, is_elsewhere=False)
        except (PoolError, OSError) as error:
            problems.append(f"{item['name']}: {error}")
            continue
        ranked.append((3 if item["dataset"]["source"] or item["is_elsewhere"] else 2, item))
    ranked += [(2, item) for item in _held_copies(stock, skip)]
    ranked.sort(key=lambda pair: (pair[0], -pair[1]["changed_at"]))
    return {"items": [item for __, item in ranked], "problems": problems, "gone": gone}


def carry_out(items: list[dict[str, Any]], targets: Callable[[], Iterable[Target]]) -> dict[str, Any]:
    """Each item goes to the first target that works. Returns what was `saved` and `left_out`, and why not."""
    outcome: dict[str, Any] = {"saved": [], "left_out": [], "failures": [], "warnings": []}
    in_a_row: Counter[str] = Counter()
    for item in items:
        reasons = []
        for name, save in _working_first(targets(), in_a_row):
            try:
                result = save(item)
            except (PoolError, OSError) as error:
                in_a_row[name] += 1
                reasons.append(f"{name}: {error}")
                continue
            if result is None:
                outcome["left_out"].append(item["name"])
            else:
                in_a_row[name] = 0
                outcome["saved"].append(result)
                if result["backup"]["missing"] and not item.get("held"):
                    lacking = ", ".join(result["backup"]["missing"])
                    outcome["failures"].append(f"{item['name']} is saved without {lacking}: unreadable or changing")
            outcome["warnings"] += [f"{item['name']} could not go to {reason}" for reason in reasons]
            break
        else:
            outcome["failures"].append(f"{item['name']} is not saved: {'; '.join(reasons) or 'there is no target'}")
    return outcome


def lead_seconds(size_bytes: float, bytes_per_second: float) -> float:
    """How long before the expiry to start: an hour, or more if the data needs it, with a margin."""
    return max(LAST_HOUR, 1.5 * size_bytes / bytes_per_second + 900)


def _working_first(targets: Iterable[Target], in_a_row: Counter[str]) -> Iterable[Target]:
    """A dead target would cost its time limit for every item."""
    failing = []
    for target in targets:
        if in_a_row[target[0]] >= _FAILURES_BEFORE_PASSED_OVER:
            failing.append(target)
        else:
            yield target
    yield from failing


def _held_copies(stock: dict[str, Any], datasets: list[str]) -> list[dict[str, Any]]:
    """Not a copy that is in use as a dataset, since that is saved as one."""
    copies = []
    for root in stock["backup_roots"]:
        for shelf in glob.glob(os.path.join(glob.escape(root), "*", "")):
            with suppress(OSError):
                copies += [each for each in shelf_files.read_all(shelf[:-1], None, False) if "error" not in each]
    items = []
    counted: set[tuple[str, ...]] = set()
    for copy in sorted(copies, key=time_of, reverse=True):
        backup = copy["backup"]
        if not any(is_within(path, backup["location"]) for path in datasets):
            # Copies of one workspace get one name, so that they go on sharing their files.
            name = "held-" + hashlib.sha256(os.fsencode(backup["server_id"] + backup["workspace"])).hexdigest()[:10]
            sizes = {(name, path, entry.get("sha256")): entry.get("size", 0) for path, entry in copy["files"].items()}
            size = sum(sizes[key] for key in sizes.keys() - counted)
            counted.update(sizes)
            item = {"held": True, "name": name, "path": backup["location"], "scope": backup["scope"]}
            items.append({**item, "size_bytes": size, "changed_at": time_of(copy)})
    return items


def _is_as_registered(item: dict[str, Any]) -> bool:
    """One that has been written to since cannot be had again from where it came."""
    found = dataset_measure.measure(item["path"], content=False)
    return bool(found and item["listing_sha256"] in (None, found["listing_sha256"]))


def _measured(item: dict[str, Any], files: dict[str, os.stat_result]) -> dict[str, Any]:
    return {
        **item,
        "size_bytes": sum(found.st_size for found in files.values()),
        "changed_at": max((found.st_mtime for found in files.values()), default=0),
    }
