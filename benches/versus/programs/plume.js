// A pollutant drifting, spreading and decaying in an estuary, over n time steps.
const WIDTH = 160, HEIGHT = 90, DIFFUSION = 0.12, DECAY = 0.0004;

/** @param {number} value @returns {number[][]} */
const grid = (value) => Array.from({ length: HEIGHT }, () => new Array(WIDTH).fill(value));
/** @param {number[]} xs @returns {number} */
const sum = (xs) => xs.reduce((a, b) => a + b, 0);

/** @param {number[][]} water @param {number} tide @returns {number[][]} */
function advance(water, tide) {
  const next = grid(0);
  for (let y = 1; y < HEIGHT - 1; y++) {
    const across = y / HEIGHT;
    const speed = 4 * across * (1 - across) * (0.1 + tide);
    for (let x = 1; x < WIDTH - 1; x++) {
      const here = water[y][x];
      const spread = water[y - 1][x] + water[y + 1][x] + water[y][x - 1] + water[y][x + 1] - 4 * here;
      const slope = speed > 0 ? here - water[y][x - 1] : water[y][x + 1] - here;
      next[y][x] = here + DIFFUSION * spread - speed * slope - DECAY * here;
    }
  }
  return next;
}

const n = Number(process.argv[2]);
let water = grid(0.01);
const sites = [
  { name: "intake", x: 40, y: 42, peak: 0, over: 0 },
  { name: "oyster beds", x: 80, y: 35, peak: 0, over: 0 },
  { name: "marina", x: 110, y: 60, peak: 0, over: 0 },
  { name: "beach", x: 145, y: 45, peak: 0, over: 0 },
];
for (let step = 0; step < n; step++) {
  const tide = 0.8 * Math.abs(step % 240 / 240 - 0.5) - 0.2;
  if (step % 500 < 150) water[40][25] += 30;
  water[58][60] += 4;
  water = advance(water, tide);
  for (const site of sites) {
    const level = water[site.y][site.x];
    site.peak = Math.max(site.peak, level);
    if (level > 1) site.over++;
  }
}
console.log(`${sum(water.map(sum)).toFixed(2)} kg in the water`);
for (const site of sites) {
  console.log(`${site.name.padEnd(12)} peak ${site.peak.toFixed(4).padStart(9)}, ${site.over} steps over the limit`);
}
