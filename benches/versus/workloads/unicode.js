const n = Number(Deno.args[0]);
let text = "";
for (let i = 0; i < n; i++) text += "naïve café, 日本語 и текст ";
let hash = 0;
for (let pass = 0; pass < 5; pass++) {
  for (let i = 0; i < text.length; i++) {
    hash = (hash * 31 + text.codePointAt(i)) % 1000000007;
  }
}
console.log(`${hash}`);
