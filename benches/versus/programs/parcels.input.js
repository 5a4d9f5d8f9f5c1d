import fs from "node:fs";

const n = Number(process.argv[2]);
let seed = 90210;
/** @param {number} limit @returns {number} */
function rand(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

const depots = ["LDS", "MAN", "BHX", "GLA", "BRS", "NCL", "CWL", "SOU"];
const faults = ["label unreadable on belt #", "no answer at door #", "cage # overweight", "van # delayed"];
/** @type {[number, string][]} */
const events = [];
for (let p = 0; p < n; p++) {
  let time = 1767225600 + rand(30 * 86400);
  const steps = ["COLLECTED", ...Array(1 + rand(3)).fill("SORTED")];
  if (rand(6) === 0) steps.push("EXCEPTION");
  if (rand(25) !== 0) steps.push("DELIVERED");
  for (const step of steps) {
    time += 600 + rand(80000);
    const stamp = new Date(time * 1000).toISOString().replace(".000", "");
    const note = step === "EXCEPTION" ? ` note="${faults[rand(4)].replace("#", String(rand(300)))}"` : "";
    events.push([time, `${stamp} [${depots[rand(8)]}/gun-${rand(40)}] ${step} parcel=PX${7000000 + p}${note}`]);
    if (rand(30) === 0) events.push([time, `${stamp} scanner heartbeat, battery ${rand(100)}%`]);
  }
}
fs.writeFileSync("parcels.log", events.sort((a, b) => a[0] - b[0]).map((e) => e[1]).join("\n") + "\n");
