import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runSuite } from "./suite.js";

/** What the runtimes with a file system and threads run besides the suite. Each result should be true. */
async function useFiles({ core, node, shared }, folder) {
  const [list, path] = [join(folder, "keys.txt"), join(folder, "keys.bloom")];
  const keys = Array.from({ length: 200_000 }, (_, at) => `https://example.com/page/${at}`);
  writeFileSync(list, keys.join("\n"));
  const expected = core.BloomFilter.from(keys).toBytes();

  const filter = new core.BloomFilter({ capacity: keys.length });
  await node.addFile(filter, list, { threads: 2 });
  await node.saveFile(filter, path);
  const inSharedMemory = new shared.SharedBloomFilter({ capacity: keys.length });
  inSharedMemory.addMany(keys);
  const opened = node.openFile(path);
  const results = {
    saved: readFileSync(path).equals(expected),
    shared: readFileSync(path).equals(inSharedMemory.toBytes()),
    loaded: (await node.loadFile(path)) instanceof core.BloomFilter,
    opened: opened.has(keys[0]) && opened.hasMany(keys).every(Boolean),
  };
  opened.close();
  try {
    opened.has(keys[0]);
  } catch (error) {
    return { ...results, closed: error instanceof core.FilterError };
  }
}

export async function main(entries) {
  const [origin, folder] = process.argv.slice(2);
  console.log(JSON.stringify({ suite: await runSuite(entries, origin), files: await useFiles(entries, folder) }));
}
