// Builds the kernels and dist/, unless they are up to date. --no-types skips the slow declaration files.

import { existsSync, rmSync, writeFileSync } from "node:fs";
import { buildWasm } from "./build-wasm.mjs";
import { isStale } from "./stale.mjs";
import { importWasm, inlineWasm } from "./wasm-plugins.mjs";

const withTypes = !process.argv.includes("--no-types");
const stamp = withTypes ? "build/dist.stamp" : "build/dist-untyped.stamp";

/** @returns {Record<string, string>} */
function entriesOf(/** @type {Record<string, string>} */ sources) {
  return Object.fromEntries(Object.entries(sources).filter(([, source]) => existsSync(source)));
}

const portable = entriesOf({
  index: "src/index.ts",
  remote: "src/remote/index.ts",
  redis: "src/redis/index.ts",
  interop: "src/interop/index.ts",
});
const library = { ...portable, ...entriesOf({ node: "src/node/index.ts", shared: "src/shared/index.ts" }) };
const programs = entriesOf({ cli: "src/cli/main.ts" });

async function buildDist() {
  const { build } = await import("tsup");
  const common = { config: false, silent: true, target: "es2022", splitting: true, removeNodeProtocol: false };
  rmSync("dist", { recursive: true, force: true });
  for (const old of ["build/dist.stamp", "build/dist-untyped.stamp"]) rmSync(old, { force: true });
  await Promise.all([
    build({ ...common, entry: { ...library, ...programs }, format: "esm", esbuildPlugins: [inlineWasm] }),
    build({ ...common, entry: library, format: "cjs", esbuildPlugins: [inlineWasm] }),
    ...Object.entries({ "dist/workerd": "", "dist/edge": "?module" }).map(([outDir, suffix]) =>
      build({ ...common, entry: portable, format: "esm", outDir, esbuildPlugins: [importWasm(outDir, suffix)] }),
    ),
    withTypes && build({ ...common, entry: library, format: ["esm", "cjs"], dts: { only: true } }),
  ]);
  writeFileSync(stamp, "");
}

await buildWasm();
const inputs = ["src", "assembly", "scripts", "package.json", "tsconfig.json", "asconfig.json"];
if (!existsSync("dist") || isStale(stamp, inputs)) await buildDist();
