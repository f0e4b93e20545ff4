// node readline-bloomfilter.mjs INPUT COUNT OUTPUT
// The usual way to build a filter from a file. It is told the count, and listens for lines: `for await` is slower.

import { once } from "node:events";
import { createReadStream, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { BloomFilter } from "bloomfilter";

const [input, count, output] = process.argv.slice(2);
const filter = BloomFilter.withTargetError(Number(count), 0.01);
const lines = createInterface({ input: createReadStream(input), crlfDelay: Infinity });
lines.on("line", (line) => filter.add(line));
await once(lines, "close");
writeFileSync(output, filter.buckets);
