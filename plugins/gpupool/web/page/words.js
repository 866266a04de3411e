// Each state has a sign and a word, so that none is told by colour alone.
export const STATES = {
  free: ["○", "free"],
  working: ["●", "working"],
  claimed: ["◐", "claimed"],
  idle: ["Ⅱ", "idle"],
  unclaimed: ["▲", "no claim"],
  reserved: ["◇", "reserved"],
  fault: ["✕", "fault"],
  excluded: ["–", "kept out"],
  unavailable: ["?", "unavailable"],
};

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

export function spell(minutes) {
  const [days, hours] = [Math.floor(minutes / 1440), Math.floor(minutes / 60) % 24];
  if (days) return `${days}d ${hours}h`;
  return hours ? `${hours}h ${minutes % 60}m` : `${minutes}m`;
}

export const roughly = (minutes) => spell(minutes).split(" ")[0];
export const byName = (one, other) => one.localeCompare(other, "en", { numeric: true });
export const since = (time, now) => spell(Math.max(0, Math.floor((now - Date.parse(time)) / MINUTE)));
export const minutesUntil = (time, now) => Math.ceil((Date.parse(time) - now) / MINUTE);
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const gib = (mib) => (mib === null ? "?" : (mib / 1024).toFixed(0));
export const known = (value, unit) => (value === null ? "?" : `${value}${unit}`);
export const clock = (time) => new Date(time).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
export const day = (time) => new Date(time).toLocaleDateString([], { month: "short", day: "numeric" });
export const unique = (values) => [...new Set(values)];
export const program = (process) => process.name.split("/").pop();
export const owners = (gpu) => unique(gpu.processes.map((each) => each.owner ?? "owner unknown")).join(", ") || "owner unknown";

export function stateOf(gpu) {
  return STATES[gpu.state][1] + (gpu.minutes ? ` ${spell(gpu.minutes)}` : "");
}

/** Times at round local hours, at most `most` of them. */
export function ticks(start, end, most) {
  const hours = [1, 2, 3, 4, 6, 12, 24, 48, 96, 168, 336, 720].find((each) => (end - start) / HOUR / each <= most) ?? 1440;
  const time = new Date(start);
  time.setHours(0, 0, 0, 0);
  const found = [];
  for (; time <= end; time.setHours(time.getHours() + hours)) {
    if (time >= start) found.push([+time, time.getHours() ? clock(time) : day(time)]);
  }
  return found;
}
