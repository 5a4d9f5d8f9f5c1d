const counts = new Map();
for (const line of Deno.readTextFileSync("prose.txt").split("\n")) {
  for (const word of line.toLowerCase().split(" ")) {
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
}
console.log(`${counts.size} ${counts.get("w1")}`);
