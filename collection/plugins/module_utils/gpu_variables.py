"""The variables that keep a program to its GPUs."""

from __future__ import annotations

from typing import Mapping, Sequence

# How the ids of each kind begin. NVIDIA's are the driver's UUIDs.
CARD, SLICE, AMD, APPLE = "GPU-", "MIG-", "AMD-", "APPLE-"
# An AMD card without a unique id is named by its place on the bus.
AMD_BY_BUS = AMD + "pci-"
SELECTORS = ("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL")


def gpu_variables(uuids: Sequence[str], runtime_indexes: Mapping[str, int] | None = None) -> dict[str, str]:
    """`runtime_indexes` are those of a host with AMD cards. Without them, cards with no unique id stay hidden.

    On the host, `gpu_pinning.variables_here` looks them up.
    """
    if not uuids:
        # Some releases of Ray refuse to load beside ROCr's variable, so it is set only where there are AMD cards.
        return dict.fromkeys(SELECTORS[:1] if runtime_indexes is None else SELECTORS, "")
    if uuids[0].startswith(APPLE):  # Metal has one device and no such variable.
        return {}
    if uuids[0].startswith(AMD):
        # The others count within what ROCr leaves. They are set, since a login's own would hide cards.
        left = ",".join(map(str, range(len(uuids))))
        chosen = ",".join(_rocr_name(uuid, runtime_indexes or {}) for uuid in uuids)
        return {**dict.fromkeys(SELECTORS, left), "ROCR_VISIBLE_DEVICES": chosen}
    # UUIDs, because CUDA's order of mixed cards differs from nvidia-smi's.
    variables = {"CUDA_VISIBLE_DEVICES": ",".join(map(cuda_name, visible(uuids)))}
    slices = [cuda_name(uuid) for uuid in uuids if uuid.startswith(SLICE)]
    return {**variables, "GPUPOOL_SLICES": ",".join(slices)} if slices else variables


def visible(uuids: Sequence[str]) -> list[str]:
    """A CUDA process uses whole cards or one slice, so a slice in the list would cost it the cards."""
    return [uuid for uuid in uuids if not uuid.startswith(SLICE)] or list(uuids)


def slice_id(name: str) -> str:
    """Drivers before 470 say MIG-GPU-<uuid>/<instance>/<instance>, and an id must be fit for a file name."""
    return name.replace("/", "_")


def cuda_name(uuid: str) -> str:
    return uuid.replace("_", "/")


def _rocr_name(uuid: str, runtime_indexes: Mapping[str, int]) -> str:
    if uuid.startswith(AMD_BY_BUS):
        return str(runtime_indexes.get(uuid, -1))
    return CARD + uuid[len(AMD) :]
