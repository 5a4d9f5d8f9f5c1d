// Elo ratings and role balance from a season of team games.
import fs from "node:fs";

/** @typedef {{id: string, role: string, kills: number}} Player */
/** @typedef {{arena: string, seconds: number, red: Player[], blue: Player[], winner?: string}} Game */
/** @typedef {{rating: number, games: number, kills: number}} Standing */
/** @typedef {Record<string, Record<string, number>>} Tally */

/** @param {Player[]} team @param {Map<string, Standing>} table @returns {number} */
function strength(team, table) {
  return team.reduce((sum, p) => sum + (table.get(p.id)?.rating ?? 1500), 0) / team.length;
}

/** @param {Tally} tally @param {string} arena @param {string} role */
function bump(tally, arena, role) {
  const roles = tally[arena] ??= {};
  roles[role] = (roles[role] ?? 0) + 1;
}

/** @type {Map<string, Standing>} */
const table = new Map();
/** @type {Tally} */
const picks = {};
/** @type {Tally} */
const wins = {};
let broken = 0, abandoned = 0;
for (const line of fs.readFileSync("ladder.jsonl", "utf8").trimEnd().split("\n")) {
  /** @type {Game} */
  let game;
  try {
    game = JSON.parse(line);
  } catch {
    broken++;
    continue;
  }
  if (!game.winner) {
    abandoned++;
    continue;
  }
  const [won, lost] = game.winner === "red" ? [game.red, game.blue] : [game.blue, game.red];
  const change = 24 / (1 + Math.exp((strength(won, table) - strength(lost, table)) / 173.7));
  for (const { team, delta } of [{ team: won, delta: change }, { team: lost, delta: -change }]) {
    for (const p of team) {
      let s = table.get(p.id);
      if (!s) table.set(p.id, s = { rating: 1500, games: 0, kills: 0 });
      s.rating += delta;
      s.games++;
      s.kills += p.kills;
      bump(picks, game.arena, p.role);
    }
  }
  for (const p of won) bump(wins, game.arena, p.role);
}
console.log(`${table.size} players, ${abandoned} abandoned games, ${broken} broken lines`);
[...table].sort((a, b) => b[1].rating - a[1].rating).slice(0, 5).forEach(([id, s], i) => {
  console.log(`${i + 1}. ${id.padEnd(6)} ${s.rating.toFixed(1)} after ${s.games} games, ${s.kills} kills`);
});
for (const arena of Object.keys(picks).sort()) {
  const cells = Object.keys(picks[arena]).sort()
    .map((role) => `${role} ${(100 * (wins[arena]?.[role] ?? 0) / picks[arena][role]).toFixed(2)}%`);
  console.log(`${arena.padEnd(8)} ${cells.join(", ")}`);
}
