// What this file imports statically is built as one file with a workspace of its own: see scripts/build-node.mjs.
// Code that touches a filter's bits must be reached through the filter's methods, or through `import()`.

export type { FilterHeader } from "../paged/header-view.js";
export type { OpenOptions } from "../paged/options.js";
export { type AddFileOptions, addFile } from "./add-file.js";
export { loadFile } from "./load-file.js";
export { type FileFilter, openFile } from "./open-file.js";
export { saveFile } from "./save-file.js";
