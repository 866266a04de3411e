"""nvidia-smi's CSV and XML, read into one shape. Cells stay text, under their CSV field names."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_XML_PATHS = {
    "uuid": "uuid",
    "name": "product_name",
    "memory.total": "fb_memory_usage/total",
    "memory.used": "fb_memory_usage/used",
    "utilization.gpu": "utilization/gpu_util",
    "temperature.gpu": "temperature/gpu_temp",
    "compute_mode": "compute_mode",
    "mig.mode.current": "mig_mode/current_mig",
}
_SLICE_PATHS = {
    **{name: name for name in ("index", "gpu_instance_id", "compute_instance_id")},
    **{name: _XML_PATHS[name] for name in ("memory.total", "memory.used")},
}
_SPELLINGS = {"used_gpu_memory": "used_memory"}

Cells = dict[str, str]


@dataclass
class CardReading:
    cells: Cells
    processes: list[Cells] | None = None  # None where the driver gave no list, which is not an empty one
    slices: list[Cells] = field(default_factory=list)


def read_gpu_csv(output: str) -> list[CardReading]:
    return [CardReading(row) for row in _read_csv(output, key="uuid", free_text="name") or []]


def read_process_csv(output: str) -> list[Cells] | None:
    return _read_csv(output, key="gpu_uuid", free_text="process_name")


def read_xml(output: str, first_index: int = 0) -> list[CardReading]:
    # Starting at the root element skips warnings, and the DOCTYPE in which entities could be defined.
    from xml.etree import ElementTree  # Late: only MIG and old drivers need it.

    __, start, rest = output.partition("<nvidia_smi_log>")
    body, end, __ = rest.rpartition("</nvidia_smi_log>")
    try:
        root = ElementTree.fromstring(start + body + end)
    except (ElementTree.ParseError, ValueError):
        return []
    driver = root.findtext("driver_version", "")
    return [
        CardReading(
            _cells(gpu, _XML_PATHS)
            | {"index": str(index), "driver_version": driver},  # the minor number is not the index
            _read_xml_processes(gpu.find("processes")),
            [_cells(each, _SLICE_PATHS) for each in gpu.findall("mig_devices/mig_device")],
        )
        for index, gpu in enumerate(root.findall("gpu"), first_index)
    ]


def _cells(element: Element, paths: dict[str, str]) -> Cells:
    return {name: element.findtext(path, "").strip() for name, path in paths.items()}


def _read_xml_processes(listing: Element | None) -> list[Cells] | None:
    if listing is None or (listing.text or "").strip():
        return None
    return [{cell.tag: (cell.text or "").strip() for cell in process} for process in listing.findall("process_info")]


def _read_csv(output: str, key: str, free_text: str) -> list[Cells] | None:
    """The rows under the header that has `key`, or None without one. Messages between the rows are skipped."""
    lines = iter(output.split("\n"))
    for line in lines:
        names = [cell.partition("[")[0].strip() for cell in line.split(",")]
        if key in names and free_text in names:
            break
    else:
        return None
    names = [_SPELLINGS.get(name, name) for name in names]
    at = names.index(free_text)
    rows = []
    for line in lines:
        cells = line.split(",")
        if (surplus := len(cells) - len(names)) >= 0:
            # Nothing is quoted, so extra commas belong to the one column of free text.
            cells[at : at + surplus + 1] = [",".join(cells[at : at + surplus + 1])]
            rows.append({name: cell.strip() for name, cell in zip(names, cells, strict=True)})
    return rows
