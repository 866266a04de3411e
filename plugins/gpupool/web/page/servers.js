// The pool at a glance: the totals, and a row of tiles for each server. A tile shows as much as its size allows.

import { byId, el, fill, isWall, styled, titled } from "./dom.js";
import { openServer } from "./sheet.js";
import { STATES, byName, count, gib, known, minutesUntil, owners, program, roughly, spell, stateOf, unique } from "./words.js";

const MOST_TILES_IN_A_ROW = 8;
// How many rows a wall screen holds in one, two and three columns.
const ROWS_BY_COLUMNS = [10, 22, 48];

export function showTotals(board) {
  const { totals, servers } = board;
  const down = servers.filter((server) => !server.online).length;
  const all = Object.values(totals).reduce((sum, each) => sum + each, 0);
  const total = (state, number, words) =>
    el(`li.${state}${number ? "" : ".none"}`, el("b", `${number}`), el("span", el("i", STATES[state][0]), ` ${words}`));
  fill(byId("extent"), `${count(all, "GPU")} on ${count(servers.length - down, "server")}`);
  fill(
    byId("totals"),
    total("free", totals.free, "free"),
    total("working", totals.working, "working"),
    total("idle", totals.idle, "claimed, idle"),
    total("unclaimed", totals.unclaimed, "used, no claim"),
    ["claimed", "reserved", "unavailable"].map((state) => totals[state] > 0 && total(state, totals[state], state)),
    totals.fault > 0 && total("fault", totals.fault, "faulty"),
    down > 0 && total("fault", down, down === 1 ? "server down" : "servers down"),
  );
}

export function showServers(board, now) {
  const servers = [...board.servers].sort((one, other) => byName(one.name, other.name));
  // A small pool has the room for tiles twice as wide.
  const widest = MOST_TILES_IN_A_ROW / (servers.length <= 2 && servers.every((server) => server.gpus.length <= 8) ? 2 : 1);
  const slots = Math.min(widest, Math.max(2, ...servers.map((server) => server.gpus.length)));
  const linesOf = (server) => Math.ceil(server.gpus.length / slots) || 1;
  const lines = servers.reduce((sum, server) => sum + linesOf(server), 0);
  const columns = isWall() ? ROWS_BY_COLUMNS.findIndex((rows) => lines <= rows) + 1 || 4 : 1;
  const letters = Math.max(1, ...servers.map((server) => server.name.length));
  const grid = styled(byId("servers"), { "--columns": columns, "--slots": slots, "--letters": letters });
  const focused = document.activeElement?.dataset.server;
  grid.dataset.columns = columns;
  grid.classList.toggle("tight", lines > 7);
  fill(grid, servers.map((server) => styled(row(server, now), { "--lines": linesOf(server) })));
  [...grid.children].find((each) => each.dataset.server === focused)?.focus({ preventScroll: true });
  if (!servers.length) {
    fill(grid, el("div.welcome", el("b", "No servers yet"), "Add one, and it appears here:", el("code", "gpupool server add NAME --ssh 'ssh user@host'")));
  }
}

function row(server, now) {
  const models = unique(server.gpus.map((gpu) => gpu.model).filter(Boolean)).join(", ");
  const head = el(
    "div.head",
    el("b.name", server.name),
    el("span.model", [models, server.draining && "draining", server.lockdown && "locked down"].filter(Boolean).join(" · ")),
    server.expires_at && expiry(server, now),
  );
  const tiles = server.gpus.length ? el("div.tiles", server.gpus.map((gpu) => tile(gpu, now))) : withoutGpus(server);
  const element = el(`button.server${server.online ? "" : ".offline"}`, head, tiles);
  element.dataset.server = server.name;
  element.addEventListener("click", () => openServer(server, now));
  return element;
}

function expiry(server, now) {
  const left = minutesUntil(server.expires_at, now);
  return el(`span.expiry${server.is_server_expiring_soon ? ".soon" : ""}`, left > 0 ? [el("span", "ends in "), spell(left)] : "expired");
}

function withoutGpus(server) {
  const kept = server.claims.length ? `${count(server.claims.length, "claim")} kept · ` : "";
  if (!server.online) return el("div.bare.down", el("b", "✕ offline"), el("span", kept, server.error));
  if (server.lockdown) return el("div.bare", el("b", "⊘"), el("span", server.lockdown));
  if (server.error) return el("div.bare.down", el("b", "? GPUs unknown"), el("span", kept, server.error));
  const holders = unique(server.claims.map((claim) => claim.agent)).join(", ");
  const load = `load ${server.load_1m?.toFixed(1) ?? "?"} on ${server.cpu_cores ?? "?"} cores · ${gib(server.ram_available_mib)} GiB RAM free`;
  return el("div.bare", el("b", server.engine === "slurm" ? "Slurm" : "CPU only"), el("span", holders && `claimed by ${holders} · `, load));
}

function tile(gpu, now) {
  const [who, what] = occupants(gpu);
  const isMeasured = ["working", "claimed"].includes(gpu.state) && gpu.utilization_percent !== null;
  const ends = gpu.claims.map((claim) => claim.expires_at).filter(Boolean).sort()[0];
  const left = ends && minutesUntil(ends, now);
  const memory = `${gib(gpu.memory_used_mib)}/${gib(gpu.memory_total_mib)}G`;
  // A slice's place in the row does not tell which it is, and its temperature is its card's.
  const numbers = gpu.label.includes(".") ? `${gpu.label} · ${memory}` : `${memory} · ${known(gpu.temperature_c, "°")}`;
  const brief = isMeasured ? `${gpu.utilization_percent}%` : gpu.minutes ? roughly(gpu.minutes) : "";
  const heading = isMeasured ? brief : `${STATES[gpu.state][1]} ${gpu.state === "idle" ? brief : ""}`;
  const element = el(
    `div.tile.${gpu.state}`,
    el(
      "div.inside",
      el("b.state", el("i", STATES[gpu.state][0]), el("span", heading)),
      el("b.brief", brief),
      el("b.who", who),
      el("span.what", what),
      el("span.left", ends && (left > 0 ? `${spell(left)} left` : "overdue"), gpu.state === "unclaimed" && brief && `for ${spell(gpu.minutes)}`),
      el("span.numbers", numbers),
    ),
    gpu.utilization_percent > 0 && styled(el("div.meter"), { width: `${Math.min(100, gpu.utilization_percent)}%` }),
  );
  return titled(element, [`GPU ${gpu.label}: ${stateOf(gpu)}`, who, what, numbers].filter(Boolean).join("\n"));
}

function occupants(gpu) {
  const all = (field) => unique(gpu.claims.map((claim) => claim[field])).join(", ");
  if (gpu.fault) return ["", gpu.fault];
  if (gpu.claims.length) return [all("agent"), all("task")];
  if (gpu.state === "unclaimed") return [owners(gpu), unique(gpu.processes.map(program)).join(", ")];
  return gpu.state === "reserved" ? [gpu.reservation.agent, gpu.reservation.task] : ["", ""];
}
