import fs from "node:fs";

const n = Number(process.argv[2]);
let seed = 90210;
/** @param {number} limit @returns {number} */
function rand(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

const kinds = ["milk", "bread", "tea", "rice", "soap", "pasta", "beans", "jam", "oil", "eggs"];
const rows = ["receipt,store,product,quantity,price"];
for (let r = 0; r < n; r++) {
  const store = `S${10 + rand(40)}`;
  let item = 0;
  for (let k = 1 + rand(9); k > 0; k--) {
    item = rand(4) === 0 ? (item * 7 + 3) % 400 : rand(1 + rand(400));
    const name = `${kinds[item % 10]} no. ${item}`;
    const cell = item % 9 === 0 ? `"${name}, large"` : name;
    rows.push(`R${100000 + r},${store},${cell},${1 + rand(4)},${((79 + item * 37 % 900) / 100).toFixed(2)}`);
  }
}
fs.writeFileSync("baskets.csv", rows.join("\n") + "\n");
