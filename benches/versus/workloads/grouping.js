const n = Number(Deno.args[0]);
const groups = new Map();
for (let id = 0; id < n; id++) {
  const team = "team-" + (id * 7919) % 1000;
  if (!groups.has(team)) groups.set(team, []);
  groups.get(team).push(id);
}
let largest = 0;
for (const ids of groups.values()) {
  largest = Math.max(largest, ids.reduce((sum, id) => sum + id, 0));
}
console.log(`${groups.size} ${largest}`);
