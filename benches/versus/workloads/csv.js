function parse(text) {
  const rows = [];
  let row = [];
  for (const [, quoted, plain, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\n]*))(,|\n)/g)) {
    row.push(quoted === undefined ? plain : quoted.replaceAll('""', '"'));
    if (end === "\n") {
      rows.push(row);
      row = [];
    }
  }
  return rows;
}

const totals = new Map();
for (const row of parse(Deno.readTextFileSync("sales.csv"))) {
  totals.set(row[1], (totals.get(row[1]) ?? 0) + Number(row[3]));
}
console.log(`${totals.size} ${totals.get("region1")}`);
