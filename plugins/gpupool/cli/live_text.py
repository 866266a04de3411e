"""The lines of `gpupool top`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.text import Text

from ansible_collections.gpupool.core.plugins.plugin_utils.live.views import ClaimUsage, GpuUsage, ServerUsage, Usage
from ansible_collections.gpupool.core.plugins.plugin_utils.names import printable
from ansible_collections.gpupool.core.plugins.plugin_utils.probe.observation import GpuProcess
from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_minutes
from ansible_collections.gpupool.core.plugins.plugin_utils.wording import counted

_HEADINGS = ("GPU", "MODEL", "UTIL", "MEM GiB", "TEMP", "STATE", "USER", "TASK", "LEFT", "PROCESS")
_RIGHT_ALIGNED = {"UTIL", "MEM GiB", "TEMP"}
# As a terminal narrows, columns shrink to these widths in turn, and are left out at 0.
_SHRINKING = (
    *(("PROCESS", 34), ("TASK", 24), ("USER", 14), ("MODEL", 0), ("TEMP", 0)),
    *(("TASK", 12), ("USER", 10), ("PROCESS", 20), ("LEFT", 0), ("GPU", 12)),
)
_STYLES = {
    "working": "cyan",
    "claimed": "cyan",
    "idle": "bold yellow",
    "unclaimed": "bold magenta",
    "free": "green",
    "fault": "bold red",
}


def plain(value: object, style: str = "") -> Text:
    return Text(" ".join(printable(str(value)).split()), style)


def summary(usage: Usage) -> list[Text]:
    online = sum(server.online for server in usage.servers)
    counts = [plain(f"{n} {state}", _STYLES.get(state, "")) for state, n in usage.totals.items() if n]
    if down := len(usage.servers) - online:
        counts.append(plain(f"{counted(down, 'server')} offline", "bold red"))
    total = sum(usage.totals.values())
    head = plain(f"{usage.time.astimezone():%H:%M:%S} {counted(total, 'GPU')}", "bold")
    lines = [head + (": " if counts else "") + Text(", ").join(counts)]
    users = []
    for user in usage.users:
        parts = [f"{n} {what}" for what in ("claimed", "idle", "unclaimed") if (n := getattr(user, what))]
        users.append(f"{user.name or 'owner unknown'}: {', '.join(parts) or 'no GPU'}")
    return [*lines, plain("; ".join(users))] if users else lines


def table(usage: Usage, width: int | None) -> list[Text]:
    """Its headings come first. It is laid out here, since Rich takes too long for hundreds of rows each second."""
    if not usage.servers:
        is_narrowed = any(usage.totals.values())
        return [
            plain("No GPU matches." if is_narrowed else "No GPUs to show. Servers are added with: gpupool server add")
        ]
    headings = [plain(heading, "bold") for heading in _HEADINGS]
    rows = {server.name: list(_rows(server)) for server in usage.servers}
    every_row = [headings, *(row for own in rows.values() for row in own)]
    widths = {name: max(row[column].cell_len for row in every_row) for column, name in enumerate(_HEADINGS)}
    for name, narrowest in _SHRINKING if width else ():
        excess = sum(each + 2 for each in widths.values() if each) - 2 - (width or 0)
        if excess > 0:
            widths[name] = min(widths[name], max(narrowest, widths[name] - excess)) if narrowest else 0
    lines = [_line(headings, widths)]
    for server in usage.servers:
        lines += [_server_line(server), *(_line(row, widths) for row in rows[server.name])]
    return lines


def _line(row: Sequence[Text], widths: dict[str, int]) -> Text:
    cells = []
    for cell, (name, width) in zip(row, widths.items(), strict=True):
        if width:
            cell.truncate(width, overflow="ellipsis")
            cell.align("right" if name in _RIGHT_ALIGNED else "left", width)
            cells.append(cell)
    line = Text("  ").join(cells)
    line.rstrip()
    return line


def _server_line(server: ServerUsage) -> Text:
    facts = []
    if server.lockdown:
        facts.append(plain(server.lockdown, "bold red"))
    elif server.error:
        facts.append(plain(server.error if server.online else f"OFFLINE: {server.error}", "red"))
    if server.load_1m is not None and server.cpu_cores:
        facts.append(plain(f"load {server.load_1m:.1f} on {server.cpu_cores:g} cores", "dim"))
    if server.ram_available_mib is not None:
        facts.append(plain(f"{server.ram_available_mib / 1024:.0f} GiB RAM free", "dim"))
    if server.draining:
        facts.append(plain("draining", "yellow"))
    if (left := server.server_remaining_minutes) is not None:
        expiry = f"expires in {spell_minutes(left)}" if left else "expired"
        facts.append(plain(expiry, "bold red" if server.is_server_expiring_soon else "dim"))
    return plain(server.name, "bold") + "  " + Text(", ").join(facts)


def _rows(server: ServerUsage) -> Iterator[list[Text]]:
    for gpu in server.gpus:
        holders = [_holder(claim) for claim in gpu.claims] or [_without_claim(gpu)]
        processes = [_process(each) for each in gpu.processes] or [plain("not visible" * (gpu.state == "unclaimed"))]
        for line in range(max(len(holders), len(processes))):
            yield [
                *(_blank(6) if line else _measured(gpu)),
                *(holders[line] if holders[line:] else _blank(3)),
                *(processes[line : line + 1] or _blank(1)),
            ]
    shown = {claim.id for gpu in server.gpus for claim in gpu.claims}
    for claim in server.claims:
        if claim.id not in shown:
            held = "host" if claim.whole or not claim.gpus else f"{len(claim.gpus)}x"
            state = plain("overdue" if claim.is_task_expired else "claimed")
            yield [Text(f"  {held}"), *_blank(4), state, *_holder(claim), *_blank(1)]


def _measured(gpu: GpuUsage) -> list[Text]:
    def known(value: float | None, form: str, unit: float = 1) -> str:
        return "?" if value is None else form.format(value / unit)

    state = gpu.state.upper() if gpu.is_marked or gpu.fault else gpu.state
    return [
        Text(f"  {gpu.label}"),
        plain(gpu.model or "?"),
        plain(known(gpu.utilization_percent, "{:.0f}%")),
        plain(f"{known(gpu.memory_used_mib, '{:.1f}', 1024)}/{known(gpu.memory_total_mib, '{:.0f}', 1024)}"),
        plain(known(gpu.temperature_c, "{:.0f}°C")),
        plain(f"{state} {spell_minutes(gpu.minutes) if gpu.minutes else ''}", _STYLES.get(gpu.state, "dim")),
    ]


def _holder(claim: ClaimUsage) -> list[Text]:
    left = plain("overdue", "bold red") if claim.is_task_expired else plain(spell_minutes(claim.task_remaining_minutes))
    return [plain(claim.agent), plain(claim.task), left]


def _without_claim(gpu: GpuUsage) -> list[Text]:
    if gpu.state == "unclaimed":
        return [plain(", ".join(sorted(gpu.users)) or "unknown"), *_blank(2)]
    if gpu.reservation and not gpu.fault:
        task = f"from {gpu.reservation.starts_at.astimezone():%m-%d %H:%M}: {gpu.reservation.task}"
        return [plain(gpu.reservation.agent, "dim"), plain(task, "dim"), *_blank(1)]
    return [Text(), plain(gpu.fault or "", "red"), Text()]


def _process(process: GpuProcess) -> Text:
    memory = "" if process.memory_mib is None else f"{process.memory_mib / 1024:.1f}G"
    return plain(f"{process.pid or '?'} {process.owner or '?'} {process.name.rpartition('/')[2][:40]} {memory}")


def _blank(count: int) -> list[Text]:
    return [Text() for _ in range(count)]
