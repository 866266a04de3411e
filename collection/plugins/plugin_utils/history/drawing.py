"""A report as one SVG picture or one HTML page, with no script and nothing from outside."""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape

from .bars import MOST_BARS, PARTS, over_time, stack, tallest
from .tables import USUAL, hours, label, money, summary, table
from .views import Grouping, Report, Usage

_WIDTH, _MARGIN, _LINE, _PLOT = 960, 24, 22, 200
_FILLS = ("#1f6fb5", "#f0a83c", "url(#gap)", "#e6e9ee")
_HATCHING = (
    '<defs><pattern id="gap" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">'
    '<rect width="6" height="6" fill="#fff"/><rect width="2" height="6" fill="#7b8494"/></pattern></defs>'
)
_STYLE = (
    f"body{{font:14px system-ui,sans-serif;color:#1d2430;background:#fff;max-width:{_WIDTH}px;margin:1em auto}}"
    "svg{width:100%;height:auto}"
    f"table{{border-collapse:collapse;width:calc(100% - {2 * _MARGIN}px);margin:2em {_MARGIN}px}}"
    f"p{{margin:1em {_MARGIN}px}}"
    "th,td{padding:.3em .5em;text-align:right;border-bottom:1px solid #e6e9ee;font-variant-numeric:tabular-nums}"
    "th{font-size:12px;color:#566070}tr>:first-child{text-align:left;overflow-wrap:anywhere}"
    "table.trend tr>:last-child{text-align:left;color:#1f6fb5;white-space:nowrap}"
)


class _Picture:
    """Grows downwards."""

    def __init__(self) -> None:
        self.shapes: list[str] = []
        self.y: float = _MARGIN

    def text(self, x: float, y: float, text: str, anchor: str = "start", size: int = 12, weight: int = 400) -> None:
        self.shapes.append(
            f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}" font-weight="{weight}">'
            f"{_escaped(text)}</text>"
        )

    def line(self, text: str, size: int = 13, weight: int = 400, above: int = 0) -> None:
        self.y += above + size + 8
        self.text(_MARGIN, self.y - 6, text, size=size, weight=weight)

    def box(self, x: float, y: float, width: float, height: float, fill: str, tip: str = "") -> None:
        if width > 0 and height > 0:
            title = f"<title>{_escaped(tip)}</title>" if tip else ""
            self.shapes.append(
                f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}">{title}</rect>'
            )


def as_svg(report: Report, groupings: Sequence[Grouping] = USUAL) -> str:
    picture = _Picture()
    picture.line(f"GPU-hours from {report.period()}", 20, 700)
    for line in summary(report) if report.days else ["The pool has no record of that time."]:
        picture.line(line)
    if report.days:
        picture.y += 8
        for place, (fill, part) in enumerate(zip(_FILLS, PARTS, strict=True)):
            picture.box(_MARGIN + 170 * place, picture.y, 14, 14, fill)
            picture.text(_MARGIN + 170 * place + 20, picture.y + 11, part)
        picture.y += 14
        _draw_columns(picture, report)
    for grouping in groupings:
        if report.by(grouping):
            _draw_bars(picture, report, grouping)
    height = round(picture.y + _MARGIN)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" viewBox="0 0 {_WIDTH} {height}" '
        f'role="img" font-family="system-ui,sans-serif" fill="#1d2430"><title>GPU-hours</title>{_HATCHING}'
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(picture.shapes) + "\n</svg>\n"
    )


def as_html(report: Report, groupings: Sequence[Grouping] = USUAL) -> str:
    def line(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{_escaped(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    def tabled(head: list[str], *rows: list[str]) -> str:
        opening = '<table class="trend">' if head[-1] == "TREND" else "<table>"
        return opening + line(head, "th") + "".join(line(each, "td") for each in rows) + "</table>"

    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>GPU-hours from {report.period()}</title><style>{_STYLE}</style>\n"
        + as_svg(report, groupings)
        + "".join(tabled(*table(report, grouping)) for grouping in groupings if report.by(grouping))
        + "".join(f"<p>Warning: {_escaped(warning)}</p>\n" for warning in report.warnings)
        + "<p>? is unknown, and + an amount that leaves out time without a price.</p></html>\n"
    )


def _draw_columns(picture: _Picture, report: Report) -> None:
    grouping, rows = over_time(report, 190)
    picture.line(f"Each {grouping}", 15, 700, above=16)
    left, bottom, gap = _MARGIN + 50, picture.y + 12 + _PLOT, _round_step(tallest(rows) / 4)
    marks = math.ceil(tallest(rows) / gap)
    scale, pitch = _PLOT / (marks * gap), min(60, (_WIDTH - _MARGIN - left) / len(rows))
    for mark in range(marks + 1):
        picture.box(left, bottom - mark * gap * scale, _WIDTH - _MARGIN - left, 0.5, "#c5cbd5")
        picture.text(left - 6, bottom - mark * gap * scale + 4, f"{mark * gap:,g}", "end")
    for place, row in enumerate(rows):
        x = left + pitch * place
        for fill, start, end in _parts(row):
            picture.box(x, bottom - end * scale, pitch * 0.85, (end - start) * scale, fill, _tip(row))
        if place % math.ceil(90 / pitch) == 0 and x < _WIDTH - _MARGIN - 36:
            picture.box(x + pitch * 0.425, bottom, 1, 4, "#566070")
            picture.text(x + pitch * 0.425, bottom + 17, str(row.start), "middle", 11)
    picture.y = bottom + 20


def _draw_bars(picture: _Picture, report: Report, grouping: Grouping) -> None:
    every = report.by(grouping)
    rows = every[-MOST_BARS:] if grouping in ("week", "day") else every[:MOST_BARS]
    part = f" ({len(rows)} of {len(every)})" if len(rows) < len(every) else ""
    picture.line(f"By {grouping.replace('-', ' and ')}{part}", 15, 700, above=16)
    has_cost = any(row.cost is not None for row in rows)
    places = [_WIDTH - _MARGIN - 80 * each for each in reversed(range(2 + has_cost))]
    for x, heading in zip(places, ("claimed", "used", "cost"), strict=False):
        picture.text(x, picture.y - 6, heading, "end", weight=700)
    left = _MARGIN + 190
    scale = (places[0] - 70 - left) / tallest(rows)
    for row in rows:
        name = label(row, grouping)
        name = (name[:15] + f" {row.start}") if "-" in grouping else name if len(name) <= 26 else name[:25] + "…"
        picture.text(_MARGIN, picture.y + 15, name)
        for fill, start, end in _parts(row):
            picture.box(left + start * scale, picture.y + 3, (end - start) * scale, _LINE - 6, fill, _tip(row))
        figures = hours(row.claimed_gpu_hours), hours(row.used_gpu_hours), money(row.cost, row)
        for x, figure in zip(places, figures, strict=False):
            picture.text(x, picture.y + 15, figure, "end")
        picture.y += _LINE


def _parts(row: Usage) -> list[tuple[str, float, float]]:
    ends = stack(row)
    return list(zip(_FILLS, [0, *ends], ends, strict=False))


def _tip(row: Usage) -> str:
    return (
        f"{label(row, 'agent')}: {hours(row.claimed_gpu_hours)} claimed, {hours(row.sampled_gpu_hours)} sampled, "
        f"{hours(row.used_gpu_hours)} used"
    )


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * each for each in (1, 2, 5, 10) if power * each >= least)


def _escaped(text: str) -> str:
    # XML has no way to write these two.
    return escape(text).replace("\ufffe", "").replace("\uffff", "")
