const n = Number(Deno.args[0]);
const capacity = 2000;
const best = new Array(capacity + 1).fill(0);
for (let item = 0; item < n; item++) {
  const weight = (item * 37) % 100 + 1;
  const value = (item * 91) % 1000;
  for (let room = capacity; room >= weight; room--) {
    const withItem = best[room - weight] + value;
    if (withItem > best[room]) best[room] = withItem;
  }
}
console.log(`${best[capacity]}`);
