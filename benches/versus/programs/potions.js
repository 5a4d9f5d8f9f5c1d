// Deal n levels of a colour-sorting puzzle, and grade each by its shortest solution.
const DEPTH = 4;
const COLOURS = "RGBYP";

let seed = 2024;
/** @param {number} limit @returns {number} */
function roll(limit) {
  seed = seed * 48271 % 2147483647;
  return seed % limit;
}

/** @returns {string[]} */
function deal() {
  const drops = [...COLOURS.repeat(DEPTH)];
  for (let i = 1; i < drops.length; i++) {
    const j = roll(i + 1);
    [drops[i], drops[j]] = [drops[j], drops[i]];
  }
  const tubes = ["", ""];
  for (let i = 0; i < drops.length; i += DEPTH) tubes.push(drops.slice(i, i + DEPTH).join(""));
  return tubes.sort();
}

/** @param {string[]} tubes @returns {boolean} */
const solved = (tubes) => tubes.every((t) => t === t.slice(0, 1).repeat(DEPTH));

/** @param {string[]} tubes @returns {string[][]} */
function pours(tubes) {
  const results = [];
  for (let i = 0; i < tubes.length; i++) {
    if (tubes[i] === "") continue;
    const colour = tubes[i].slice(-1);
    for (let j = 0; j < tubes.length; j++) {
      const target = tubes[j];
      if (i === j || target.length === DEPTH) continue;
      if (target !== "" && !target.endsWith(colour)) continue;
      const next = [...tubes];
      while (next[i].endsWith(colour) && next[j].length < DEPTH) {
        next[i] = next[i].slice(0, -1);
        next[j] += colour;
      }
      results.push(next.sort());
    }
  }
  return results;
}

let explored = 0;

/** @param {string[]} start @returns {number | null} */
function shortest(start) {
  const seen = new Set([start.join()]);
  let frontier = [start];
  for (let moves = 0; frontier.length > 0; moves++) {
    const next = [];
    for (const tubes of frontier) {
      explored++;
      if (solved(tubes)) return moves;
      for (const after of pours(tubes)) {
        const key = after.join();
        if (!seen.has(key)) {
          seen.add(key);
          next.push(after);
        }
      }
    }
    frontier = next;
  }
  return null;
}

const n = Number(process.argv[2]);
let impossible = 0;
const grades = new Map();
for (let level = 1; level <= n; level++) {
  const moves = shortest(deal());
  if (moves === null) impossible++;
  else if (grades.has(moves)) grades.get(moves).push(level);
  else grades.set(moves, [level]);
}
console.log(`${explored} positions explored, ${impossible} levels impossible`);
for (const [moves, levels] of [...grades].sort((a, b) => a[0] - b[0])) {
  console.log(`${String(moves).padStart(2)} moves: ${levels.length} levels, such as ${levels.slice(0, 4).join(", ")}`);
}
