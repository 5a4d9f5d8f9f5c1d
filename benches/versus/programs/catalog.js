// What changed between two exports of a product catalogue.
import fs from "node:fs";

/** @typedef {{kind: string, path: string}} Change */

/** @param {unknown} value @returns {string} */
const typeOf = (value) => value === null ? "null" : Array.isArray(value) ? "array" : typeof value;

/** @param {any} old @param {any} next @param {string} path @param {Change[]} changes */
function diff(old, next, path, changes) {
  const kind = typeOf(old);
  if (kind !== typeOf(next)) {
    changes.push({ kind: "retyped", path });
  } else if (kind === "object") {
    for (const [key, value] of Object.entries(old)) {
      if (key in next) diff(value, next[key], `${path}.${key}`, changes);
      else changes.push({ kind: "removed", path: `${path}.${key}` });
    }
    for (const key of Object.keys(next)) {
      if (!(key in old)) changes.push({ kind: "added", path: `${path}.${key}` });
    }
  } else if (kind === "array") {
    if (old.length !== next.length) changes.push({ kind: "resized", path });
    for (let i = 0; i < Math.min(old.length, next.length); i++) diff(old[i], next[i], path + "[]", changes);
  } else if (old !== next) {
    changes.push({ kind: "changed", path });
  }
}

const doc = JSON.parse(fs.readFileSync("catalog.json", "utf8"));
const before = new Map();
for (const product of doc.before) before.set(product.sku, product);
const counts = new Map();
const feed = [];
let added = 0;
for (const product of doc.after) {
  const old = before.get(product.sku);
  if (!old) {
    added++;
    feed.push(product);
    continue;
  }
  before.delete(product.sku);
  /** @type {Change[]} */
  const changes = [];
  diff(old, product, "$", changes);
  for (const c of changes) {
    const what = `${c.kind} ${c.path}`;
    counts.set(what, (counts.get(what) ?? 0) + 1);
  }
  if (changes.length > 0) feed.push(product);
}
console.log(`${added} new, ${before.size} withdrawn`);
console.log(`feed: ${feed.length} products, ${JSON.stringify(feed).length} characters`);
for (const what of [...counts.keys()].sort()) console.log(`${String(counts.get(what)).padStart(7)} ${what}`);
