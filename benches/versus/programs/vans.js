// Plan van rounds for a week: nearest neighbour within capacity, then 2-opt.
const CAPACITY = 900;
/** @typedef {{x: number, y: number, kilos: number}} Stop */

let seed = 2024;
/** @param {number} limit @returns {number} */
function roll(limit) {
  seed = seed * 48271 % 2147483647;
  return seed % limit;
}

/** @param {Stop} a @param {Stop} b @returns {number} */
function distance(a, b) {
  const dx = a.x - b.x, dy = a.y - b.y;
  return Math.sqrt(dx * dx + dy * dy);
}

/** @param {number[]} xs @returns {number} */
const sum = (xs) => xs.reduce((a, b) => a + b, 0);
/** @param {Stop[]} route @returns {number} */
const roundLength = (route) => sum(route.slice(1).map((stop, i) => distance(route[i], stop)));

/** @param {Stop} depot @param {Stop[]} stops @returns {Stop[][]} */
function plan(depot, stops) {
  const waiting = [...stops];
  const routes = [];
  while (waiting.length > 0) {
    const route = [depot];
    let load = 0;
    while (true) {
      const here = route[route.length - 1];
      let best = -1, nearest = Infinity;
      for (let i = 0; i < waiting.length; i++) {
        if (load + waiting[i].kilos > CAPACITY) continue;
        const d = distance(here, waiting[i]);
        if (d < nearest) {
          best = i;
          nearest = d;
        }
      }
      if (best < 0) break;
      load += waiting[best].kilos;
      route.push(waiting[best]);
      waiting.splice(best, 1);
    }
    routes.push([...route, depot]);
  }
  return routes;
}

/** @param {Stop[]} route @returns {Stop[]} */
function untangle(route) {
  let improved = true;
  while (improved) {
    improved = false;
    for (let i = 1; i < route.length - 2; i++) {
      for (let j = i + 1; j < route.length - 1; j++) {
        const before = distance(route[i - 1], route[i]) + distance(route[j], route[j + 1]);
        const after = distance(route[i - 1], route[j]) + distance(route[i], route[j + 1]);
        if (after < before - 0.000001) {
          route = [...route.slice(0, i), ...route.slice(i, j + 1).reverse(), ...route.slice(j + 1)];
          improved = true;
        }
      }
    }
  }
  return route;
}

const n = Number(process.argv[2]);
const depot = { x: 30, y: 30, kilos: 0 };
for (const day of ["Mon", "Tue", "Wed", "Thu", "Fri"]) {
  const stops = Array.from({ length: n }, () => ({ x: roll(60000) / 1000, y: roll(60000) / 1000, kilos: 1 + roll(12) }));
  const routes = plan(depot, stops);
  const lengths = routes.map(untangle).map(roundLength);
  const first = sum(routes.map(roundLength));
  console.log(`${day} ${routes.length} vans, ${first.toFixed(1)} km cut to ${sum(lengths).toFixed(1)}, longest ${Math.max(...lengths).toFixed(1)}`);
}
