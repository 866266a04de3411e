// Claims and reservations as bars around the present, in lanes for each server.

import { byId, el, fill, rem, styled, titled } from "./dom.js";
import { HOUR, byName, clock, count, day, ticks, unique } from "./words.js";

const BACK = 6 * HOUR;
const [LEAST_AHEAD, MOST_AHEAD] = [12 * HOUR, 42 * HOUR];
const SIGNS = { reservation: "◇ ", ended: "✓ ", claim: "" };

export function showTimeline(board, now) {
  const ends = board.timeline.filter((span) => span.kind === "reservation").map((span) => Date.parse(span.ends_at));
  const [start, end] = [now - BACK, Math.min(now + MOST_AHEAD, Math.max(now + LEAST_AHEAD, ...ends))];
  const place = (time) => (100 * (Math.min(end, Math.max(start, time)) - start)) / (end - start);
  const spans = board.timeline.map((span) => measured(span, start, end, now)).filter((span) => span.to > start);
  const near = spans.filter((span) => span.from < end).sort((one, other) => one.from - other.from);

  const axis = byId("timeline-axis");
  const room = (4 * rem() * 100) / axis.clientWidth;
  const marks = ticks(start, end, 100 / room / 1.2).filter(([time]) => Math.abs(place(time) - place(now)) > room * 0.8 && place(time) < 100 - room / 2);
  const label = (name, time, text) => styled(el(name, text), { left: `${place(time)}%` });
  fill(axis, spans.length > 0 && [marks.map(([time, text]) => label("span", time, text)), label("b", now, "now")]);

  const timeForLetter = (0.55 * rem() * (end - start)) / axis.clientWidth;
  const rows = unique(near.map((span) => span.server)).sort(byName).map((server) => {
    const lanes = lanesOf(near.filter((span) => span.server === server), timeForLetter);
    return el("div.track", el("b", server), el("div.lanes", lanes.map((lane) => el("div.lane", lane.map((span) => bar(span, place))))));
  });
  const later = spans.filter((span) => span.from >= end).map((span) => el("p.later", `◇ ${describe(span)}`));
  const timeline = styled(byId("timeline"), { "--now": `${place(now)}%` });
  fill(timeline, spans.length ? [rows, later] : el("p.nothing", "Nothing is claimed or reserved"));
}

function measured(span, start, end, now) {
  const [from, to] = [span.starts_at ? Date.parse(span.starts_at) : start, span.ends_at ? Date.parse(span.ends_at) : end];
  const isOverdue = span.kind === "claim" && to < now;
  return { ...span, from: Math.max(from, start), to: isOverdue ? now : to, isOverdue };
}

/** The words of a short bar run on past its end, unless it is over. */
function lanesOf(spans, timeForLetter) {
  const reach = (span) => Math.max(span.to, span.kind === "ended" ? 0 : span.from + wordsOf(span).length * timeForLetter);
  const lanes = [];
  for (const span of spans) {
    const lane = lanes.find((each) => reach(each.at(-1)) <= span.from);
    if (lane) lane.push(span);
    else lanes.push([span]);
  }
  return lanes;
}

function wordsOf(span) {
  return `${span.isOverdue ? "overdue: " : SIGNS[span.kind]}${span.agent} · ${span.task}${span.gpus > 1 ? ` ×${span.gpus}` : ""}`;
}

function bar(span, place) {
  const element = el(`div.bar.${span.kind}${span.isOverdue ? ".overdue" : ""}${span.ends_at ? "" : ".endless"}`, wordsOf(span));
  return styled(titled(element, describe(span)), { left: `${place(span.from)}%`, width: `${place(span.to) - place(span.from)}%` });
}

function describe(span) {
  const when = (time) => `${day(time)} ${clock(time)}`;
  const period = `${span.starts_at ? `from ${when(span.starts_at)} ` : ""}${span.ends_at ? `until ${when(span.ends_at)}` : "with no limit"}`;
  return `${span.server}: ${span.agent} · ${span.task}, ${count(span.gpus, "GPU")} ${period}`;
}
