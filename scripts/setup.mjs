// Installs and builds whatever a fresh clone lacks, so that `npm start`, `npm test` and `npm run bench` just work.

import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

/** @returns {any} */
function readJson(/** @type {string} */ path) {
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

const { packages } = readJson("package-lock.json");
const isInstalled = Object.keys({ ...packages[""].dependencies, ...packages[""].devDependencies })
  .map((name) => `node_modules/${name}`)
  .every((path) => readJson(`${path}/package.json`)?.version === packages[path].version);

if (!isInstalled) execSync("npm ci --include=dev --no-audit --no-fund", { stdio: ["ignore", 2, 2] });
await import("./build.mjs");
