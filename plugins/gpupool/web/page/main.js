// Asks the server what it last saw, draws it, and says when that is no longer current.

import { showHistory } from "./charts.js";
import { byId, el, fill } from "./dom.js";
import { showAttention, showQueue, showTimers } from "./lists.js";
import { numberPages, turnPages } from "./paging.js";
import { showServers, showTotals } from "./servers.js";
import { openFound } from "./sheet.js";
import { showTimeline } from "./timeline.js";
import { MINUTE, clock, day, spell } from "./words.js";

const ASK_EVERY_MS = 2000;
const PATIENCE_MS = 15_000;
const PAGE_MS = 10_000;

let board = null;
let history = null;
let historyAskedAt = -Infinity;
let drawnAt = 0;
// The countdowns go by the server's clock, since a wall screen's own may be wrong.
let clockOffset = 0;
const now = () => Date.now() + clockOffset;

async function ask(path, query) {
  let response;
  try {
    response = await fetch(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.status !== 401) return await response.json();
  } catch {
    return { failed: true, error: "the dashboard's server does not answer. This page keeps trying" };
  }
  return { failed: true, error: "the dashboard has a new token. Open the link that gpupool web printed" };
}

function draw() {
  drawnAt = now();
  if (board) for (const show of [showTotals, showServers, showAttention, showTimers, showQueue, showTimeline]) show(board, drawnAt);
  if (history) showHistory(history);
  numberPages();
}

function troubleOf(answer) {
  if (answer.error) return answer.error;
  if (answer.is_stale) return "the probe of the pool is overdue";
  return board?.is_from_copy ? "the memory cannot be reached, so claims, jobs and alerts are from a copy" : null;
}

function showFreshness(answer) {
  const trouble = troubleOf(answer);
  const seconds = board && Math.max(0, Math.round((now() - Date.parse(board.time)) / 1000));
  const age = seconds < 100 ? `${seconds}s` : spell(Math.floor(seconds / 60));
  const last = board && ` Last seen ${day(board.time)} ${clock(board.time)}, ${age} ago.`;
  fill(byId("banner"), trouble && [el("b", "NOT CURRENT:"), ` ${trouble}.`, last]).hidden = !trouble;
  fill(byId("freshness"), board && `${trouble ? "✕ stale" : "● live"}, ${age} ago`);
  fill(byId("clock"), clock(now()));
  document.title = trouble ? "NOT CURRENT · gpupool" : board ? `${board.totals.free} free · gpupool` : "gpupool";
  const changed = document.body.classList.contains("stale") !== Boolean(trouble);
  document.body.classList.toggle("stale", Boolean(trouble));
  return changed;
}

function offerServers() {
  const choice = byId("history-server");
  const [chosen, names] = [choice.value, board.servers.map((server) => server.name)];
  if (names.join() === [...choice.options].slice(1).map((option) => option.value).join()) return;
  fill(choice, choice.options[0], names.map((name) => new Option(name, name)));
  choice.value = names.includes(chosen) ? chosen : "";
}

async function loadHistory() {
  const asked = (historyAskedAt = performance.now());
  const answer = await ask("api/history", { days: byId("history-days").value, server: byId("history-server").value });
  if (asked !== historyAskedAt) return;
  if (answer.failed) historyAskedAt = -Infinity;
  else showHistory((history = answer));
}

async function poll() {
  try {
    const answer = await ask("api/pool", { after: board?.time ?? "" });
    if (!answer.failed) {
      clockOffset = Date.parse(answer.now) - Date.now();
      if (performance.now() - historyAskedAt > MINUTE) loadHistory();
    }
    if (answer.board) {
      board = answer.board;
      offerServers();
    }
    if (showFreshness(answer) || answer.board || now() - drawnAt > MINUTE / 2) draw();
  } finally {
    setTimeout(poll, ASK_EVERY_MS);
  }
}

byId("search").addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = byId("query").value.trim();
  if (text) openFound(text, await ask("api/search", { q: text }));
});
byId("sheet-close").addEventListener("click", () => byId("sheet").close());
byId("history-days").addEventListener("change", loadHistory);
byId("history-server").addEventListener("change", loadHistory);
addEventListener("resize", draw);
addEventListener("scroll", numberPages, true);
setInterval(turnPages, PAGE_MS);
poll();
