import fs from "node:fs";

const n = Number(process.argv[2]);
let seed = 90210;
/** @param {number} limit @returns {number} */
function rand(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

const letters = "AAACDDEEFGGHIIKKLLLMNPQRRSSTTVVWY";
/** @type {string[]} */
const proteins = [];
const lines = [];
for (let i = 0; i < n; i++) {
  let sequence = "M";
  for (let k = 80 + rand(500); k > 0; k--) sequence += letters[rand(letters.length)];
  if (i > 0 && rand(5) === 0) sequence += proteins[rand(i)].slice(10, 150);
  proteins.push(sequence);
  lines.push(`>lab|Q${10000 + i}|predicted protein, family ${rand(200)}`);
  for (let at = 0; at < sequence.length; at += 60) lines.push(sequence.slice(at, at + 60));
}
fs.writeFileSync("peptides.fasta", lines.join("\n") + "\n");
