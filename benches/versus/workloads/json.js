const doc = JSON.parse(Deno.readTextFileSync("users.json"));
let ages = 0;
let local = 0;
for (const user of doc.users) {
  ages += user.age;
  if (user.address.city === "city7") local++;
}
console.log(`${ages} ${local}`);
