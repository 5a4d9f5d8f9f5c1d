const n = Number(Deno.args[0]);
const numbers = Array.from({ length: 1000 }, (_, i) => i);
let total = 0;
for (let k = 1; k < n; k++) {
  const kept = numbers.map((x) => x * k + 1).filter((x) => x % 3 === 0);
  total = (total + kept.reduce((sum, x) => sum + x, 0)) % 1000000007;
}
console.log(`${total}`);
