// Train a word-count classifier for unhappy reviews, and test it on every fifth one.
import fs from "node:fs";

const STOP = new Set(["the", "it", "was", "and", "a", "for", "my", "this", "with", "is", "of"]);

/** @param {string} text @returns {string[]} */
function termsOf(text) {
  const terms = [];
  let negated = false;
  for (const word of text.replace(/<[^>]+>/g, " ").toLowerCase().match(/[a-z']+/g) ?? []) {
    if (STOP.has(word)) continue;
    if (word === "not" || word.endsWith("n't")) {
      negated = true;
    } else {
      terms.push(negated ? "not_" + word : word);
      negated = false;
    }
  }
  return terms;
}

/** @param {Map<string, number>} counts @param {string} key */
function bump(counts, key) {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}
/** @param {Map<string, number>} counts @returns {number} */
const total = (counts) => [...counts.values()].reduce((a, b) => a + b, 0);

const held = [];
const sad = new Map(), glad = new Map();
for (const [i, line] of fs.readFileSync("reviews.tsv", "utf8").trimEnd().split("\n").entries()) {
  const [stars, text] = line.split("\t");
  const review = { unhappy: Number(stars) <= 2, terms: termsOf(text) };
  if (i % 5 === 0) {
    held.push(review);
    continue;
  }
  for (const term of review.terms) bump(review.unhappy ? sad : glad, term);
}
const vocabulary = new Set([...sad.keys(), ...glad.keys()]);
const sadTotal = total(sad) + vocabulary.size, gladTotal = total(glad) + vocabulary.size;
const weights = new Map();
for (const term of vocabulary) {
  weights.set(term, Math.log((((sad.get(term) ?? 0) + 1) / sadTotal) / (((glad.get(term) ?? 0) + 1) / gladTotal)));
}
const outcomes = new Map();
for (const r of held) {
  const flagged = r.terms.reduce((sum, t) => sum + (weights.get(t) ?? 0), 0) > 0.4;
  bump(outcomes, `${r.unhappy ? "unhappy" : "happy"}, ${flagged ? "flagged" : "passed"}`);
}
console.log(`${vocabulary.size} terms, ${held.length} test reviews`);
for (const outcome of [...outcomes.keys()].sort()) {
  console.log(`${outcome.padEnd(18)} ${String(outcomes.get(outcome)).padStart(6)}`);
}
const frequent = [...weights].filter(([term]) => (sad.get(term) ?? 0) >= 30);
for (const [term, weight] of frequent.sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, 4)) {
  console.log(`${term.padEnd(18)} ${weight.toFixed(3)}`);
}
