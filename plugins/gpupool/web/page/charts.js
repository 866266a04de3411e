// The history. A step without a sample breaks each line, and is shaded.

import { byId, el, fill, rem, svg } from "./dom.js";
import { ticks } from "./words.js";

export function showHistory(history) {
  const box = byId("history");
  if (history.error) return fill(box, el("p.nothing", `The history cannot be read: ${history.error}`));
  const { series } = history;
  if (series.gpus.every((value) => value === null)) {
    return fill(box, el("p.nothing", "No samples in this time. Each ", el("code", "gpupool tick"), " records one."));
  }
  const memory = series.memory_used_mib.map((used, step) => (used === null || !series.memory_total_mib[step] ? null : (100 * used) / series.memory_total_mib[step]));
  const most = 2 * Math.ceil(Math.max(1, ...series.gpus) / 2);
  const charts = [
    [most, "", [["area", "working", series.working], ["line", "claimed", series.claimed], ["dotted", "all GPUs", series.gpus]]],
    [100, "%", [["area", "utilisation", series.utilization_percent], ["line", "memory", memory]]],
  ];
  const plots = charts.map(() => el("div.plot"));
  const key = ([kind, name]) => el(`span.key.${kind}`, name);
  fill(box, charts.map(([, , lines], place) => el("figure", el("figcaption", lines.map(key)), plots[place])));
  const drawn = charts.map((chart, place) => draw(plots[place], history, ...chart));
  return drawn.forEach((chart, place) => fill(plots[place], chart));
}

/** The first and last step of each stretch that passes the test. */
function stretches(values, test) {
  const found = [];
  values.forEach((value, step) => {
    if (!test(value)) return;
    if (found.at(-1)?.[1] === step - 1) found.at(-1)[1] = step;
    else found.push([step, step]);
  });
  return found;
}

function draw(plot, history, most, unit, lines) {
  const [width, height, em] = [plot.clientWidth, plot.clientHeight, rem()];
  const [left, right, top, bottom] = [(`${most}${unit}`.length * 0.7 + 0.6) * em, width - 2, 0.6 * em, height - 1.5 * em];
  if (right <= left || bottom <= top) return null;
  const [start, stepMs, steps] = [Date.parse(history.start), history.step_seconds * 1000, history.series.gpus.length];
  const x = (step) => left + ((right - left) * step) / steps;
  const y = (value) => bottom - ((bottom - top) * value) / most;

  // The last step is under way, and its first sample may be still to come.
  const gaps = stretches(history.series.gpus, (value) => value === null).filter(([first]) => first < steps - 1).map(([first, last]) => {
    const [from, to] = [x(first), x(last + 1)];
    return [
      svg("rect", { class: "gap", x: from, y: top, width: to - from, height: bottom - top }),
      to - from > 1.1 * em && svg("text", { class: "gap-name", transform: `translate(${(from + to) / 2} ${(top + bottom) / 2}) rotate(${to - from > 5 * em ? 0 : -90})` }, "no data"),
    ];
  });
  const levels = [0, most / 2, most].map((value) => [
    svg("line", { class: "level", x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { class: "value", x: left - 0.4 * em, y: y(value) }, `${value}${unit}`),
  ]);
  const times = ticks(start, start + steps * stepMs, (right - left) / (3.5 * em))
    .map(([time, text]) => [x((time - start) / stepMs), text])
    .filter(([at]) => at < right - 1.7 * em)
    .map(([at, text]) => svg("text", { class: "time", x: at, y: height - 0.2 * em }, text));
  const paths = lines.map(([kind, , values]) =>
    stretches(values, (value) => value !== null).map(([first, last]) => {
      const middles = values.slice(first, last + 1).map((value, step) => `${x(first + step + 0.5)},${y(value)}`);
      const points = [`${x(first)},${y(values[first])}`, ...middles, `${x(last + 1)},${y(values[last])}`];
      const base = kind === "area" ? [`${x(last + 1)},${bottom}`, `${x(first)},${bottom}`] : [];
      return svg("polyline", { class: kind, points: [...points, ...base].join(" ") });
    }),
  );
  const name = `${lines.map((line) => line[1]).join(", ")} over time`;
  return svg("svg", { width, height, role: "img", "aria-label": name }, gaps, levels, times, paths);
}
