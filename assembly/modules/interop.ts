// The hashes and probes of other programs' filters.

export { hashKeys } from "../interop/hash";
export { insert, locate, test } from "../interop/probe";
export { mayHoldReplacement } from "../interop/replacement";
