// Installs and builds whatever a fresh clone lacks, so that `npm start`, `npm test` and `npm run bench` just work.

import { execSync } from "node:child_process";
import { isStale } from "./stale.mjs";

if (isStale("node_modules/.package-lock.json", ["package-lock.json"])) {
  execSync("npm ci --include=dev --no-audit --no-fund", { stdio: ["ignore", 2, 2] });
}
await import("./build.mjs");
