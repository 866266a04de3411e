// What needs attention, both timers, and the queue.

import { byId, el, fill, titled } from "./dom.js";
import { STATES, count, minutesUntil, owners, program, since, spell, unique } from "./words.js";

const SOON_MINUTES = 15;
// A claim pauses between epochs; its tiles show that at once, and this list only after a while.
const IDLE_MINUTES = 5;

function entry(kind, sign, title, detail, figure) {
  const row = el(`li.${kind}`, el("i", sign), el("b.title", title), el("b.figure", figure), el("span.detail", detail));
  return titled(row, [title, detail].filter(Boolean).join("\n"));
}

const show = (id, rows, otherwise) => fill(byId(id), rows.length ? rows : el("li.nothing", otherwise));

export function showAttention(board, now) {
  const alerts = board.alerts.map((alert) => {
    const advice = alert.pitfalls.length ? `Try: ${alert.pitfalls[0].workaround}` : `alert ${alert.rule}`;
    return entry("fault.alert", "!", alert.summary, advice, since(alert.since, now));
  });
  // What an alert says of a server is not said twice.
  const without = (...whens) => board.servers.filter((server) => !board.alerts.some((alert) => alert.server === server.name && whens.includes(alert.when)));
  const rows = [
    alerts,
    without("host_down", "gpu_fault").map(faults),
    without("unclaimed_use").map(unclaimed),
    without("idle_claim").flatMap((server) => server.claims).filter((claim) => claim.idle_minutes >= IDLE_MINUTES)
      .sort((one, other) => other.idle_minutes - one.idle_minutes).map(idle),
    board.warnings.map((warning) => entry("warning", "i", warning, "", "")),
  ].flat(Infinity).filter(Boolean);
  fill(byId("attention-count"), rows.length ? `${rows.length}` : "");
  show("attention", rows, "✓ Nothing");
}

function faults(server) {
  if (server.lockdown) return entry("warning", "⊘", `${server.name} is locked down`, server.lockdown, "");
  const faulty = server.gpus.filter((gpu) => gpu.fault);
  const title = `${server.name} ${server.online ? "has an error" : "is offline"}`;
  return [
    server.error && !faulty.length && entry("fault", "✕", title, server.error, ""),
    faulty.map((gpu) => entry("fault", "✕", `${server.name} GPU ${gpu.label} is faulty`, gpu.fault, "")),
  ];
}

function unclaimed(server) {
  const gpus = server.gpus.filter((gpu) => gpu.state === "unclaimed");
  return unique(gpus.map(owners)).map((owner) => {
    const theirs = gpus.filter((gpu) => owners(gpu) === owner);
    const minutes = Math.max(...theirs.map((gpu) => gpu.minutes));
    const detail = [owner, ...unique(theirs.flatMap((gpu) => gpu.processes.map(program)))].join(" · ");
    const title = `No claim on ${server.name} GPU ${theirs.map((gpu) => gpu.label).join(", ")}`;
    return entry("unclaimed", STATES.unclaimed[0], title, detail, minutes ? spell(minutes) : "");
  });
}

function idle(claim) {
  const title = `${count(claim.gpus.length, "GPU")} idle on ${claim.server}`;
  return entry("idle", STATES.idle[0], title, `${claim.agent} · ${claim.task}`, spell(claim.idle_minutes));
}

export function showTimers(board, now) {
  const timers = [];
  const add = (ends, kind, title, over, isSoon) => {
    const left = minutesUntil(ends, now);
    const urgency = left <= 0 ? ".over" : isSoon || left <= SOON_MINUTES ? ".soon" : "";
    const row = el(`li.timer${urgency}`, el("span.kind", kind), el("span.title", title), el("b.figure", left > 0 ? spell(left) : over));
    timers.push([left, titled(row, row.children[1].textContent)]);
  };
  for (const server of board.servers) {
    if (server.expires_at) add(server.expires_at, "server", el("b", server.name), "expired", server.is_server_expiring_soon);
    for (const claim of server.claims.filter((each) => each.expires_at)) {
      add(claim.expires_at, "task", [el("b", claim.task), ` ${claim.agent} on ${server.name}`], "overdue");
    }
  }
  show("timers", timers.sort(([one], [other]) => one - other).map(([, row]) => row), "No claim or server has a time limit");
}

export function showQueue(board, now) {
  const rows = board.queue.map((job) => {
    const wants = job.whole ? "a whole server" : job.gpus === null ? "" : count(job.gpus, "GPU");
    const title = [job.name, job.agent, wants].filter(Boolean).join(" · ");
    return entry("job", `${job.position}`, title, job.reason, since(job.submitted_at, now));
  });
  if (board.jobs_waiting > rows.length) rows.push(el("li.nothing", `and ${board.jobs_waiting - rows.length} more`));
  fill(byId("queue-count"), `${board.jobs_waiting} waiting, ${board.jobs_running} running`);
  show("queue", rows, "No job waits");
}
