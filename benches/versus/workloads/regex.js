let errors = 0;
let bytes = 0;
for (const line of Deno.readTextFileSync("access.log").split("\n")) {
  const found = line.match(/"(GET|POST) (\S+) [^"]*" (\d{3}) (\d+)/);
  if (found) {
    bytes += Number(found[4]);
    if (found[3].startsWith("5")) errors++;
  }
}
console.log(`${errors} ${bytes}`);
