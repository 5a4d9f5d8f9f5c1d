import fs from "node:fs";

const n = Number(process.argv[2]);
let seed = 90210;
/** @param {number} limit @returns {number} */
function rand(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

const colours = ["black", "sand", "crème", "navy", "moss"];
const before = [], after = [];
for (let i = 0; i < n; i++) {
  const product = {
    sku: `K${100000 + i}`,
    title: `Jacket model ${rand(9000)}`,
    active: rand(10) > 0,
    shipping: { grams: 100 + rand(3000), box: { w: 10 + rand(50), h: 5 + rand(30) } },
    tags: ["outdoor", `season-${rand(4)}`],
    variants: Array.from({ length: 1 + rand(3) }, () => ({ colour: colours[rand(5)], cents: 999 + rand(9000), stock: rand(80) })),
  };
  const next = JSON.parse(JSON.stringify(product));
  if (rand(3) === 0) next.variants[0].stock = rand(80);
  if (rand(8) === 0) next.variants.at(-1).cents += 100;
  if (rand(15) === 0) next.tags.push("sale");
  if (rand(20) === 0) next.shipping.fragile = true;
  if (rand(40) === 0) delete next.shipping.box;
  if (rand(30) === 0) next.active = !next.active;
  if (rand(50) > 0) before.push(product);
  if (rand(50) > 0) after.push(next);
}
fs.writeFileSync("catalog.json", JSON.stringify({ before, after }));
