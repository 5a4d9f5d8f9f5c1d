// The best opening discount for n clearance lines, by dynamic programming over weeks and stock.
const WEEKS = 12;
const DISCOUNTS = [0, 10, 20, 30, 50, 70];
/** @typedef {{sku: string, price: number, stock: number, demand: number, elasticity: number}} Line */
/** @typedef {{line: Line, discount: number, revenue: number}} Plan */

let seed = 2024;
/** @param {number} limit @returns {number} */
function roll(limit) {
  seed = seed * 48271 % 2147483647;
  return seed % limit;
}

/**
 * The chances of 0 to 24 sales in a week; the last takes the tail.
 * @param {number} rate @returns {number[]}
 */
function salesOdds(rate) {
  const odds = [Math.exp(-rate)];
  for (let k = 1; k < 24; k++) odds.push(odds[k - 1] * rate / k);
  return [...odds, 1 - odds.reduce((a, b) => a + b, 0)];
}

/** @param {Line} line @returns {Plan} */
function bestPlan(line) {
  let value = Array.from({ length: line.stock + 1 }, (_, left) => left * line.price * 0.05);
  let opening = 0;
  for (let week = WEEKS - 1; week >= 0; week--) {
    const interest = line.demand * (1 - 0.04 * week);
    const options = DISCOUNTS.map((d) => ({
      discount: d,
      price: line.price * ((100 - d) / 100),
      odds: salesOdds(interest * (1 + line.elasticity * (d / 100))),
    }));
    const earlier = new Array(line.stock + 1).fill(0);
    for (let left = 1; left <= line.stock; left++) {
      for (const { discount, price, odds } of options) {
        let expected = 0;
        for (let wanted = 0; wanted < odds.length; wanted++) {
          const sold = Math.min(wanted, left);
          expected += odds[wanted] * (sold * price + value[left - sold]);
        }
        if (expected > earlier[left]) {
          earlier[left] = expected;
          if (week === 0 && left === line.stock) opening = discount;
        }
      }
    }
    value = earlier;
  }
  return { line, discount: opening, revenue: value[line.stock] };
}

const n = Number(process.argv[2]);
const lines = Array.from({ length: n }, (_, i) => ({
  sku: `C${String(i).padStart(5, "0")}`,
  price: (499 + roll(9000)) / 100,
  stock: 20 + roll(100),
  demand: (10 + roll(40)) / 10,
  elasticity: (10 + roll(50)) / 10,
}));
for (const [discount, plans] of [...Map.groupBy(lines.map(bestPlan), (p) => p.discount)].sort((a, b) => a[0] - b[0])) {
  const revenue = plans.reduce((sum, p) => sum + p.revenue, 0)
    .toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
  const top = plans.reduce((a, b) => b.revenue > a.revenue ? b : a);
  console.log(`${String(discount).padStart(2)}% off ${String(plans.length).padStart(5)} lines ${revenue.padStart(14)}, led by ${top.line.sku}`);
}
