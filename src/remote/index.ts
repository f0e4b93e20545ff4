export type { FilterHeader } from "../paged/header-view.js";
export { openRemote, type RemoteFilter } from "./open-remote.js";
export type { RemoteOptions } from "./options.js";
export type { RangeReader } from "./reader-source.js";
