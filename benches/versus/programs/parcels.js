// Delivery times by lane, from the depots' scanner log.
import fs from "node:fs";

const SCAN = /^(\S+) \[([A-Z]{3})\/gun-\d+\] (\w+) parcel=(\w+)(?: note="([^"]*)")?$/;

/** @param {number[]} times @param {number} p @returns {number} */
function percentile(times, p) {
  return times[Math.floor((times.length - 1) * p / 100)];
}
/** @param {number} x @param {number} width @returns {string} */
const pad = (x, width) => String(x).padStart(width);

/** @type {Map<string, {origin: string, start: number, scans: number}>} */
const moving = new Map();
/** @type {Map<string, number[]>} */
const lanes = new Map();
const faults = new Map();
let skipped = 0, scans = 0;
for (const line of fs.readFileSync("parcels.log", "utf8").trimEnd().split("\n")) {
  const found = SCAN.exec(line);
  if (!found) {
    skipped++;
    continue;
  }
  const [, stamp, depot, event, id, note] = found;
  const time = Date.parse(stamp) / 1000;
  switch (event) {
    case "COLLECTED":
      moving.set(id, { origin: depot, start: time, scans: 1 });
      break;
    case "EXCEPTION": {
      const kind = note.replace(/\d+/g, "N");
      faults.set(kind, (faults.get(kind) ?? 0) + 1);
      break;
    }
    case "DELIVERED": {
      const journey = moving.get(id);
      if (!journey) continue;
      const lane = `${journey.origin}>${depot}`;
      let times = lanes.get(lane);
      if (!times) lanes.set(lane, times = []);
      times.push(Math.floor((time - journey.start) / 60));
      scans += journey.scans + 1;
      moving.delete(id);
      break;
    }
    default: {
      const journey = moving.get(id);
      if (journey) journey.scans++;
    }
  }
}
const rows = [...lanes].map(([lane, times]) => {
  times.sort((a, b) => a - b);
  const late = times.filter((m) => m > 2880).length;
  return { lane, count: times.length, p50: percentile(times, 50), p95: percentile(times, 95), late };
});
console.log(`${moving.size} undelivered, ${scans} scans of delivered parcels, ${skipped} other lines`);
for (const r of rows.sort((a, b) => b.p95 - a.p95 || a.lane.localeCompare(b.lane)).slice(0, 5)) {
  console.log(`${r.lane} ${pad(r.count, 6)} p50 ${pad(r.p50, 5)} min, p95 ${pad(r.p95, 5)} min, ${r.late} late`);
}
for (const note of [...faults.keys()].sort()) console.log(`${pad(faults.get(note), 6)} ${note}`);
