// Digest proteins with trypsin, and find the peptides that identify one protein.
import fs from "node:fs";

/** @type {Record<string, number>} */
const MASSES = {
  A: 71.03711, C: 103.00919, D: 115.02694, E: 129.04259, F: 147.06841,
  G: 57.02146, H: 137.05891, I: 113.08406, K: 128.09496, L: 113.08406,
  M: 131.04049, N: 114.04293, P: 97.05276, Q: 128.05858, R: 156.10111,
  S: 87.03203, T: 101.04768, V: 99.06841, W: 186.07931, Y: 163.06333,
};

/** @param {string} sequence @returns {string[]} */
function digest(sequence) {
  /** @type {string[]} */
  const pieces = [];
  let start = 0;
  for (let i = 0; i < sequence.length; i++) {
    const c = sequence[i];
    if ((c === "K" || c === "R") && sequence[i + 1] !== "P") {
      pieces.push(sequence.slice(start, i + 1));
      start = i + 1;
    }
  }
  if (start < sequence.length) pieces.push(sequence.slice(start));
  const missed = pieces.slice(1).map((p, i) => pieces[i] + p);
  return [...pieces, ...missed].filter((p) => p.length >= 7 && p.length <= 30);
}

/** @param {string} peptide @returns {number} */
function mass(peptide) {
  return 18.01056 + [...peptide].reduce((sum, c) => sum + (MASSES[c] ?? 0), 0);
}

/** @type {Map<string, Set<string>>} */
const owners = new Map();
for (const entry of fs.readFileSync("peptides.fasta", "utf8").split(">").slice(1)) {
  const [header, ...rows] = entry.split("\n");
  const id = header.split("|")[1];
  for (const peptide of digest(rows.join(""))) {
    let ids = owners.get(peptide);
    if (!ids) owners.set(peptide, ids = new Set());
    ids.add(id);
  }
}
const bins = new Map();
const markers = new Map();
let sugars = 0;
for (const [peptide, ids] of owners) {
  if (ids.size > 1) continue;
  const [id] = ids;
  markers.set(id, (markers.get(id) ?? 0) + 1);
  const low = Math.floor(mass(peptide) / 500) * 500;
  bins.set(low, (bins.get(low) ?? 0) + 1);
  if (/N[^P][ST]/.test(peptide)) sugars++;
}
const unique = [...markers.values()].reduce((a, b) => a + b, 0);
console.log(`${owners.size} peptides, ${unique} unique, ${sugars} with a glycosylation site`);
for (const [low, count] of [...bins].sort((a, b) => a[0] - b[0])) {
  console.log(`${String(low).padStart(5)} Da ${String(count).padStart(7)}`);
}
const best = [...markers].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, 4);
console.log("best covered:", best.map(([id, count]) => `${id} (${count})`).join(", "));
