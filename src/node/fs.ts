import nodeModule from "node:module";

/** An `import` of node:fs runs its lazy getters, which load all of streams: a fifth of a cold `openFile`. */
export const fs: typeof import("node:fs") =
  // `getBuiltinModule` came with Node 20.16.
  process.getBuiltinModule?.("node:fs") ?? nodeModule.createRequire(process.execPath)("node:fs");
