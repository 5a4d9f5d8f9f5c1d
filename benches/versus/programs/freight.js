// How many pallets a day can go from the ports to the shops: maximum flow by level graphs.
/** @typedef {{target: number, spare: number, back: number}} Link */

let seed = 2024;
/** @param {number} limit @returns {number} */
function roll(limit) {
  seed = seed * 48271 % 2147483647;
  return seed % limit;
}

/** @param {Link[][]} links @param {number} a @param {number} b @param {number} capacity */
function connect(links, a, b, capacity) {
  links[a].push({ target: b, spare: capacity, back: links[b].length });
  links[b].push({ target: a, spare: 0, back: links[a].length - 1 });
}

/** @param {Link[][]} links @param {number} source @returns {number[]} */
function levels(links, source) {
  const level = new Array(links.length).fill(-1);
  level[source] = 0;
  let frontier = [source];
  while (frontier.length > 0) {
    const next = [];
    for (const node of frontier) {
      for (const link of links[node]) {
        if (link.spare > 0 && level[link.target] < 0) {
          level[link.target] = level[node] + 1;
          next.push(link.target);
        }
      }
    }
    frontier = next;
  }
  return level;
}

/**
 * @param {Link[][]} links @param {number[]} tried @param {number[]} level
 * @param {number} node @param {number} sink @param {number} limit @returns {number}
 */
function send(links, tried, level, node, sink, limit) {
  if (node === sink) return limit;
  while (tried[node] < links[node].length) {
    const link = links[node][tried[node]];
    if (link.spare > 0 && level[link.target] === level[node] + 1) {
      const sent = send(links, tried, level, link.target, sink, Math.min(limit, link.spare));
      if (sent > 0) {
        link.spare -= sent;
        links[link.target][link.back].spare += sent;
        return sent;
      }
    }
    tried[node]++;
  }
  return 0;
}

const n = Number(process.argv[2]);
const tiers = ["port", "railhead", "national", "regional", "local", "shop"];
const source = n * tiers.length, sink = source + 1;
/** @type {Link[][]} */
const links = Array.from({ length: sink + 1 }, () => []);
for (let site = 0; site < source; site++) {
  const tier = Math.floor(site / n);
  if (tier === 0) connect(links, source, site, 40 + roll(80));
  if (tier === tiers.length - 1) {
    connect(links, site, sink, 40 + roll(80));
    continue;
  }
  for (let k = 0; k < 4; k++) {
    const target = (tier + 1) * n + (site + roll(50)) % n;
    connect(links, site, target, 5 + roll(50));
  }
}
let total = 0, phases = 0;
let level = levels(links, source);
while (level[sink] >= 0) {
  const tried = new Array(links.length).fill(0);
  while (true) {
    const sent = send(links, tried, level, source, sink, 1000000);
    if (sent === 0) break;
    total += sent;
  }
  phases++;
  level = levels(links, source);
}
console.log(`${total} pallets a day, found in ${phases} phases`);
tiers.forEach((tier, i) => {
  const past = level.slice(i * n, (i + 1) * n).filter((l) => l < 0).length;
  console.log(`${tier.padEnd(9)} ${String(past).padStart(6)} sites past the bottleneck`);
});
