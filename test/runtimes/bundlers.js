// Each bundles `entry` into `folder` as main.js, for a browser or for Node, and is told nothing about wasm.

import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

export const BUNDLERS = {
  async esbuild(entry, folder, platform) {
    const { build } = await import("esbuild");
    await build({ entryPoints: { main: entry }, outdir: folder, bundle: true, minify: true, platform });
  },

  async vite(entry, folder, platform) {
    const { build } = await import("vite");
    writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
    await build({
      root: dirname(entry),
      configFile: false,
      logLevel: "error",
      ssr: { noExternal: true },
      build: {
        outDir: folder,
        emptyOutDir: false,
        ssr: platform === "node",
        rolldownOptions: { input: entry, output: { entryFileNames: "main.js" } },
      },
    });
  },

  async webpack(entry, folder, platform) {
    const { default: webpack } = await import("webpack");
    const target = platform === "node" ? "node" : "web";
    // Unminified, which saves many seconds and still drops what is unused.
    const tuning = { mode: "production", optimization: { minimize: false }, performance: false };
    const stats = await promisify(webpack)({ entry, target, output: { path: folder }, ...tuning });
    if (stats.hasErrors() || stats.hasWarnings()) throw new Error(stats.toString("errors-warnings"));
  },
};
