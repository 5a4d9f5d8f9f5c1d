import fs from "node:fs";

const n = Number(process.argv[2]);
let seed = 90210;
/** @param {number} limit @returns {number} */
function rand(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

const arenas = ["harbour", "quarry", "glacier", "foundry", "orchard"];
const roles = ["tank", "scout", "medic", "sniper"];
const lines = [];
for (let id = 0; id < n; id++) {
  const first = rand(5000), step = 1 + rand(700);
  const ids = [0, 1, 2, 3].map((k) => (first + k * step) % 5000);
  const players = ids.map((p) => ({ id: `p${p}`, role: roles[rand(4)], kills: rand(5 + p % 17) }));
  const winner = players[0].kills + players[1].kills > players[2].kills + players[3].kills ? "red" : "blue";
  const game = { id, arena: arenas[rand(5)], seconds: 200 + rand(900), red: players.slice(0, 2), blue: players.slice(2) };
  const line = JSON.stringify(rand(20) === 0 ? game : { ...game, winner });
  lines.push(rand(500) === 0 ? line.slice(0, 60) : line);
}
fs.writeFileSync("ladder.jsonl", lines.join("\n") + "\n");
