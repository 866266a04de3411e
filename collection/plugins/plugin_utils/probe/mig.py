"""A card with MIG enabled, as the slices that it is cut into."""

from __future__ import annotations

import re

from ...module_utils.gpu_variables import slice_id
from .nvidia_formats import CardReading, Cells
from .observation import Gpu
from .untrusted import number

# An idle slice shows more than an idle card, and the more the bigger it is.
IDLE_MEMORY_MIB = 256

_LISTED_CARD = re.compile(r"GPU [0-9]+: .*\(UUID: (\S+)\)")
_LISTED_SLICE = re.compile(
    r"MIG +([\w.+-]{1,30}) +Device +([0-9]{1,2}): \(UUID: (MIG-[0-9A-Za-z-]{1,64}(?:/[0-9]{1,3}/[0-9]{1,3})?)\)",
    re.ASCII,
)


def slices_of(card: Gpu, reading: CardReading, listing: str) -> list[Gpu]:
    """`listing` is `nvidia-smi -L`, and `card.processes` are in the order of the reading's."""
    slices = []
    for profile, position, name in _listed(listing, card.uuid):
        cells = next((each for each in reading.slices if each["index"] == position), {})
        rows = list(zip(reading.processes or [], card.processes, strict=True))
        own = [process for row, process in rows if _may_be_in(row, cells, "gpu_instance_id", "compute_instance_id")]
        # Compute instances share the memory of their GPU instance.
        explained = sum(process.memory_mib or 0 for row, process in rows if _may_be_in(row, cells, "gpu_instance_id"))
        used = number(cells.get("memory.used"))
        slices.append(
            Gpu(
                index=card.index,
                slice_index=int(position),
                uuid=slice_id(name),
                parent_uuid=card.uuid,
                name=f"{card.name or 'NVIDIA'} MIG {profile}",
                memory_total_mib=number(cells.get("memory.total")),
                memory_used_mib=used,
                temperature_c=card.temperature_c,
                processes=own,
                fault=card.fault,
                busy=bool(own) or used is None or used - explained > IDLE_MEMORY_MIB,
            )
        )
    return slices


def _listed(listing: str, card_uuid: str | None) -> list[tuple[str, ...]]:
    found, current = [], None
    for line in map(str.strip, listing.split("\n")):
        if card := _LISTED_CARD.fullmatch(line):
            current = card[1]
        elif card_uuid and current == card_uuid and (listed := _LISTED_SLICE.fullmatch(line)):
            found.append(listed.groups())
    return found


def _may_be_in(process: Cells, cells: Cells, *ids: str) -> bool:
    """A process that the driver places nowhere could be in any slice."""
    pairs = ((number(process.get(name)), number(cells.get(name))) for name in ids)
    return all(None in pair or pair[0] == pair[1] for pair in pairs)
