const n = Number(Deno.args[0]);
let total = 0;
for (let i = 0; i < n; i++) {
  total += (await (await fetch(Deno.args[1] + i)).json()).count;
}
console.log(`${total}`);
