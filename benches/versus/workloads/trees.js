function grow(depth, value) {
  if (depth === 0) return { value, children: [] };
  return { value, children: [grow(depth - 1, value + 1), grow(depth - 1, value + 2)] };
}

function total(tree) {
  let sum = tree.value;
  for (const child of tree.children) sum += total(child);
  return sum;
}

const n = Number(Deno.args[0]);
let sum = 0;
for (let i = 0; i < n; i++) sum += total(grow(12, i));
console.log(`${sum}`);
