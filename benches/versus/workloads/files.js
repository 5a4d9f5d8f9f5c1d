function* walk(folder) {
  for (const entry of Deno.readDirSync(folder)) {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory) yield* walk(path);
    else yield path;
  }
}

const paths = [...walk("tree")];
const todos = paths.filter((path) => Deno.readTextFileSync(path).includes("TODO"));
console.log(`${paths.length} ${todos.length}`);
