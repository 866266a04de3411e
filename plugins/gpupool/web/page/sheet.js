// The sheet over the page: a server's processes, or what a search found.

import { byId, el, fill } from "./dom.js";
import { STATES, clock, gib, known, program, stateOf } from "./words.js";

// Or a wall screen would stay covered after someone has walked away.
const CLOSES_AFTER_MS = 180_000;
const VERDICTS = { match: "The memory knows this.", unsure: "One of these may fit.", none: "The memory has no match." };
let closing;

function open(title, ...content) {
  const sheet = byId("sheet");
  fill(byId("sheet-title"), title);
  fill(byId("sheet-body"), content);
  if (!sheet.open) sheet.showModal();
  clearTimeout(closing);
  closing = setTimeout(() => sheet.close(), CLOSES_AFTER_MS);
}

export function openServer(server, now) {
  const facts = `Load ${server.load_1m?.toFixed(1) ?? "?"} on ${server.cpu_cores ?? "?"} cores · ${gib(server.ram_available_mib)} of ${gib(server.ram_total_mib)} GiB RAM free · ${server.disk_free_gib?.toFixed(0) ?? "?"} GiB disk free`;
  const holder = (claim) => el("p", `Claimed by ${claim.agent} for ${claim.task}`);
  const cards = server.gpus.map((gpu) =>
    el(
      `article.${gpu.state}`,
      el("h3", el("i", STATES[gpu.state][0]), ` GPU ${gpu.label}: ${stateOf(gpu)}`),
      el("p.detail", `${gpu.name ?? "?"} · ${known(gpu.utilization_percent, "%")} · ${gib(gpu.memory_used_mib)}/${gib(gpu.memory_total_mib)} GiB · ${known(gpu.temperature_c, " °C")}`),
      gpu.fault && el("p", gpu.fault),
      gpu.claims.map(holder),
      gpu.processes.map((each) => el("p", el("code", program(each)), ` PID ${each.pid ?? "?"} of ${each.owner ?? "an unknown owner"}, ${gib(each.memory_mib)} GiB`)),
    ),
  );
  open(`${server.name} at ${clock(now)}`, server.error && el("p", server.error), server.online && el("p.detail", facts), cards.length ? cards : server.claims.map(holder));
}

export function openFound(text, found) {
  const hits = (found.hits ?? []).map((hit) =>
    el(
      "article",
      el("h3", hit.title),
      el("p.detail", [hit.kind, hit.server ?? hit.provider, hit.severity, !hit.verified && "not verified on this pool"].filter(Boolean).join(" · ")),
      el("p.workaround", hit.workaround),
    ),
  );
  const verdict = found.error ? `The search failed: ${found.error}` : VERDICTS[found.verdict];
  open(`Search: ${text}`, el("p.verdict", verdict), [found.doubt, ...(found.warnings ?? [])].map((each) => each && el("p.detail", each)), hits);
}
