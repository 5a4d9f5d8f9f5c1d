function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

const n = Number(Deno.args[0]);
let total = 0;
for (let i = 0; i < n; i++) total += fib(25 + i % 2);
console.log(`${total}`);
