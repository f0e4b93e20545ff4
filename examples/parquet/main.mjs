// node examples/parquet/main.mjs FILE COLUMN VALUE
// Prints the number of each row group that can hold the value, one a line.

import { asyncBufferFromFile } from "hyparquet";
import { rowGroupsThatMayHold } from "./row-groups.mjs";

const [path, column, value] = process.argv.slice(2);
try {
  if (value === undefined) throw new Error("Usage: node examples/parquet/main.mjs FILE COLUMN VALUE");
  for (const index of await rowGroupsThatMayHold(await asyncBufferFromFile(path), column, value))
    console.log(`${index}`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
