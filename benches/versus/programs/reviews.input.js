import fs from "node:fs";

const n = Number(process.argv[2]);
let seed = 90210;
/** @param {number} limit @returns {number} */
function rand(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

const common = "the it was and a very for my this with after but is of".split(" ");
const good = "sturdy lovely quick perfect comfortable bargain".split(" ");
const bad = "broke flimsy late refund leaking scratched".split(" ");
const parts = "ba co den fi gar hu lin mo nes pa ri sol tu ver wi zo".split(" ");
const lines = [];
for (let i = 0; i < n; i++) {
  const stars = 1 + rand(5);
  const sentences = [];
  for (let s = 1 + rand(4); s > 0; s--) {
    const words = [];
    for (let w = 4 + rand(9); w > 0; w--) {
      const roll = rand(20), k = rand(1 + rand(4096));
      if (roll < 9) words.push(common[rand(common.length)]);
      else if (roll < 11) words.push((rand(6) < stars ? good : bad)[rand(6)]);
      else if (roll < 12) words.push(rand(2) ? "not" : "didn't");
      else words.push(parts[k & 15] + parts[k >> 4 & 15] + parts[k >> 8]);
    }
    const text = words.join(" ");
    sentences.push(text[0].toUpperCase() + text.slice(1) + ".!?"[rand(3)]);
  }
  lines.push(`${stars}\t${sentences.join(" ")}${rand(12) === 0 ? " <br/>Good café gift, 10/10" : ""}`);
}
fs.writeFileSync("reviews.tsv", lines.join("\n") + "\n");
