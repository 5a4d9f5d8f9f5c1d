const add = (a, b) => ({ x: a.x + b.x, y: a.y + b.y });
const scale = (v, by) => ({ x: v.x * by, y: v.y * by });

function step(p) {
  const speed = add(p.speed, scale(p.at, -0.01));
  return { at: add(p.at, scale(speed, 0.01)), speed };
}

const n = Number(Deno.args[0]);
let particles = Array.from({ length: 1000 }, (_, i) => ({ at: { x: i, y: 1.5 }, speed: { x: 0.5, y: i } }));
for (let turn = 0; turn < n; turn++) particles = particles.map(step);
console.log(`${Math.round(particles.at(-1).at.x * 1000)}`);
