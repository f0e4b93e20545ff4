// The plain Bloom filter on a shared memory. `insert` uses no atomics: it is for a thread that holds a range's lock.

export { combineShared, probeShared } from "../atomic";
export { insert } from "../bloom";
