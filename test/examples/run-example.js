import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../support/programs.js";

/** What examples/NAME/main.mjs prints. */
export async function runExample(name, ...args) {
  return (await promisify(execFile)(process.execPath, [join(ROOT, "examples", name, "main.mjs"), ...args])).stdout;
}
