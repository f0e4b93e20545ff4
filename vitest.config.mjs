import { defineConfig } from "vitest/config";
import { inlinedWasm } from "./scripts/wasm-plugins.mjs";

export default defineConfig({
  // Most tests import "bloomery", which is dist/ as users get it. A few import src/ to reach the kernel.
  plugins: [{ name: "inline-wasm", enforce: "pre", load: (id) => (id.endsWith(".wasm") ? inlinedWasm(id) : null) }],
  test: {
    include: ["test/**/*.test.{ts,js}"],
    globalSetup: "test/package/setup.js",
    server: { deps: { external: [/\/dist\//] } },
    // Many tests wait on a child process or a server, so no core need be kept free.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
