const n = Number(Deno.args[0]);
for (let i = 0; i < n; i++) {
  console.log(`line ${i} of ${n}`);
}
