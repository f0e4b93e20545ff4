import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

/** @returns {number} */
function lastChange(/** @type {string} */ path) {
  const stats = statSync(path);
  const children = stats.isDirectory() ? readdirSync(path) : [];
  return Math.max(stats.mtimeMs, ...children.map((name) => lastChange(join(path, name))));
}

/** Whether `output` is missing or older than anything in `inputs`. */
export function isStale(/** @type {string} */ output, /** @type {string[]} */ inputs) {
  const built = statSync(output, { throwIfNoEntry: false });
  return !built || inputs.some((input) => lastChange(input) > built.mtimeMs);
}
