"""What `gpupool run` shows while its playbook runs."""

from __future__ import annotations

import sys
from typing import Any

from gpupool.experiment import Observer

from .base import Call, tell, warn, write


class Progress(Observer):
    """Steps go to stderr. The job's streams go to ours, or both to stderr under --json."""

    def __init__(self, call: Call, detach: bool) -> None:
        super().__init__(call.context, None if detach else self._write)
        self._call = call

    def after(self, module: str, result: dict[str, Any]) -> None:
        if report := getattr(self, f"_after_{module}", None):
            report(result)
        super().after(module, result)
        warn(result.get("warnings", []))

    def _after_run(self, result: dict[str, Any]) -> None:
        if result["launched"]:
            self._step(f"picking up {result['id']} on {result['server']}")

    def _after_claim(self, result: dict[str, Any]) -> None:
        if "gpu_indexes" in result:
            gpus = "all" if result["whole"] else "GPU " + ",".join(map(str, result["gpu_indexes"]))
            self._step(f"{self._verb('claimed', 'would claim')} {gpus} of {result['server']} ({result['id']})")
        elif "id" in result:
            self._step(f"released {result['id']}")

    def _after_workspace(self, result: dict[str, Any]) -> None:
        self._step(f"workspace {result['path']} with {result['synced_count']} new source files")
        if result["resumed_from"]:
            self._step(f"{self._verb('restored', 'would restore')} {result['resumed_from']} into it")
        self._step("checking packages")

    def _after_python_env(self, result: dict[str, Any]) -> None:
        gap = result["installed"] or result["missing"]
        self._step(f"{self._verb('installed', 'would install')} {', '.join(gap)}" if gap else "nothing to install")
        for index, route in result["routes"].items():
            self._step(f"{index} came by: {route}")
        self._step(
            ", ".join(f"{name.replace('_', ' ')} {version}" for name, version in result["versions"].items() if version)
        )

    def _after_job(self, result: dict[str, Any]) -> None:
        if result["changed"] and not self._call.dry_run:
            self._step(f"started {result['id']}")

    def _after_backup(self, result: dict[str, Any]) -> None:
        self._step(f"saved and verified {result['files']} files ({result['id']})")
        if evacuation := result["evacuation"]:
            self._step(
                f"evacuated {evacuation['server']}, which is in its last hour: {len(evacuation['backups'])} backups"
            )

    def _write(self, stream: str, data: bytes) -> None:
        write(sys.stdout if stream == "stdout" and not self._call.as_json else sys.stderr, data)

    def _verb(self, done: str, planned: str) -> str:
        return planned if self._call.dry_run else done

    def _step(self, text: str) -> None:
        tell(f"[{'dry run' if self._call.dry_run else 'gpupool'}] {text}")
