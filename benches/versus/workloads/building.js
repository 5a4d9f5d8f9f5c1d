const n = Number(Deno.args[0]);
let page = "";
for (let i = 0; i < n; i++) {
  page += `<li id="${i}">item ${i * 3}</li>\n`;
}
console.log(`${page.length} ${page.includes("missing")}`);
