// Products that are bought together, ranked by lift.
import fs from "node:fs";

/** @param {string} line @returns {string[]} */
function cells(line) {
  const out = [];
  let cell = "", quoted = false;
  for (let i = 0; i < line.length; i++) {
    const c = line[i];
    if (c === '"') {
      if (quoted && line[i + 1] === '"') cell += line[i++];
      else quoted = !quoted;
    } else if (c === "," && !quoted) {
      out.push(cell);
      cell = "";
    } else cell += c;
  }
  out.push(cell);
  return out;
}

/** @param {string} text @returns {Record<string, string>[]} */
function records(text) {
  const [header, ...rows] = text.split("\n").filter(Boolean).map(cells);
  return rows.map((row) => {
    /** @type {Record<string, string>} */
    const record = {};
    header.forEach((name, i) => record[name] = row[i]);
    return record;
  });
}

/** @param {string} a @param {string} b @returns {number} */
const order = (a, b) => a < b ? -1 : a > b ? 1 : 0;
/** @param {number} x @returns {string} */
const commas = (x) => x.toLocaleString("en-US");

const n = Number(process.argv[2]);
/** @type {Map<string, Set<string>>} */
const baskets = new Map();
const takings = new Map();
for (const row of records(fs.readFileSync("baskets.csv", "utf8"))) {
  let basket = baskets.get(row.receipt);
  if (!basket) baskets.set(row.receipt, basket = new Set());
  basket.add(row.product);
  const cents = Number(row.quantity) * Math.round(Number(row.price) * 100);
  takings.set(row.store, (takings.get(row.store) ?? 0) + cents);
}
const singles = new Map();
const pairs = new Map();
for (const basket of baskets.values()) {
  const items = [...basket].sort();
  items.forEach((item, i) => {
    singles.set(item, (singles.get(item) ?? 0) + 1);
    for (const other of items.slice(i + 1)) {
      const key = `${item}\t${other}`;
      pairs.set(key, (pairs.get(key) ?? 0) + 1);
    }
  });
}
const support = Math.max(2, Math.floor(n / 2000));
const rules = [];
for (const [key, count] of pairs) {
  if (count < support) continue;
  const [left, right] = key.split("\t");
  rules.push({ left, right, count, lift: count * baskets.size / (singles.get(left) * singles.get(right)) });
}
rules.sort((a, b) => b.lift - a.lift || order(a.left, b.left) || order(a.right, b.right));
console.log(`${commas(baskets.size)} baskets, ${commas(pairs.size)} pairs, ${commas(rules.length)} rules`);
for (const r of rules.slice(0, 5)) {
  console.log(`${r.left.padEnd(22)} ${r.right.padEnd(22)} ${String(r.count).padStart(5)} ${r.lift.toFixed(3).padStart(8)}`);
}
for (const [store, cents] of [...takings].sort((a, b) => b[1] - a[1] || order(a[0], b[0])).slice(0, 3)) {
  console.log(`${store} ${(cents / 100).toLocaleString("en-US", { minimumFractionDigits: 2 }).padStart(14)}`);
}
