const n = Number(Deno.args[0]);
const players = [];
let seed = 1;
for (let id = 0; id < n; id++) {
  seed = (seed * 48271) % 2147483647;
  players.push({ name: "player" + id, score: seed });
}
const ranked = players.toSorted((a, b) => a.score - b.score);
console.log(`${ranked[0].name} ${ranked.at(-1).name}`);
