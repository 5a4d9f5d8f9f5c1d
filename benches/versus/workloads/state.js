function apply(bank, account, amount) {
  const balance = (bank.balances.get(account) ?? 0) + amount;
  if (balance < 0) {
    bank.refused.push(account);
  } else {
    bank.balances.set(account, balance);
    bank.moved++;
  }
}

const n = Number(Deno.args[0]);
const bank = { balances: new Map(), refused: [], moved: 0 };
for (let i = 0; i < n; i++) apply(bank, (i * 31) % 5003, (i * 17) % 201 - 100);
console.log(`${bank.balances.size} ${bank.refused.length} ${bank.moved}`);
