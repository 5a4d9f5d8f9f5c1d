// Parse damage formulas in dice notation, and sample each n times.
/**
 * @typedef {{kind: "number", value: number} | {kind: "stat", name: string}
 *   | {kind: "dice", count: number, sides: number, keep: number}
 *   | {kind: "binary", op: string, left: Expr, right: Expr}} Expr
 * @typedef {{tokens: string[], at: number}} Parser
 */
const FORMULAS = [
  "2d6 + might", "4d6k3 + level / 2", "(1d20 + skill > armour) * (2d8 + might)",
  "(2d20k1 + skill > armour) * (1d12 + 3d6 + might * 2)", "8d6 / (1 + (1d20 + 3 > 10 + skill))",
  "(level - 2) * (1d4 + 1) - armour / 5",
];
const LEVELS = [[">"], ["+", "-"], ["*", "/"]];

let seed = 2024;
/** @param {number} limit @returns {number} */
function roll(limit) {
  seed = seed * 48271 % 2147483647;
  return seed % limit;
}

/** @param {Parser} p @returns {Expr} */
function parseAtom(p) {
  const token = p.tokens[p.at++] ?? "";
  if (token === "(") {
    const inner = parseLevel(p, 0);
    if (p.tokens[p.at++] !== ")") throw new Error("expected )");
    return inner;
  }
  const dice = /^(\d+)d(\d+)(?:k(\d+))?$/.exec(token);
  if (dice) return { kind: "dice", count: Number(dice[1]), sides: Number(dice[2]), keep: Number(dice[3] ?? dice[1]) };
  if (/^\d+$/.test(token)) return { kind: "number", value: Number(token) };
  return { kind: "stat", name: token };
}

/** @param {Parser} p @param {number} level @returns {Expr} */
function parseLevel(p, level) {
  if (level === LEVELS.length) return parseAtom(p);
  let left = parseLevel(p, level + 1);
  while (LEVELS[level].includes(p.tokens[p.at])) {
    const op = p.tokens[p.at++];
    left = { kind: "binary", op, left, right: parseLevel(p, level + 1) };
  }
  return left;
}

/** @param {Expr} expr @param {Record<string, number>} stats @returns {number} */
function evaluate(expr, stats) {
  switch (expr.kind) {
    case "number":
      return expr.value;
    case "stat":
      if (!(expr.name in stats)) throw new Error(`unknown stat ${expr.name}`);
      return stats[expr.name];
    case "dice": {
      let rolls = [];
      for (let i = 0; i < expr.count; i++) rolls.push(1 + roll(expr.sides));
      if (expr.keep < expr.count) rolls = rolls.sort((a, b) => a - b).slice(expr.count - expr.keep);
      return rolls.reduce((a, b) => a + b, 0);
    }
    case "binary": {
      const a = evaluate(expr.left, stats), b = evaluate(expr.right, stats);
      switch (expr.op) {
        case "+": return a + b;
        case "-": return a - b;
        case "*": return a * b;
        case "/": return Math.floor(a / b);
        default: return a > b ? 1 : 0;
      }
    }
  }
}

const n = Number(process.argv[2]);
const stats = { might: 4, skill: 6, level: 9, armour: 16 };
for (const formula of FORMULAS) {
  const expr = parseLevel({ tokens: formula.match(/\w+|\S/g) ?? [], at: 0 }, 0);
  const seen = new Map();
  for (let i = 0; i < n; i++) {
    const damage = evaluate(expr, stats);
    seen.set(damage, (seen.get(damage) ?? 0) + 1);
  }
  const counts = [...seen].sort((a, b) => a[0] - b[0]);
  const average = counts.reduce((sum, [damage, times]) => sum + damage * times, 0) / n;
  console.log(`${formula.padEnd(54)} mean ${average.toFixed(3).padStart(7)}, ${counts[0][0]} to ${counts[counts.length - 1][0]}`);
}
