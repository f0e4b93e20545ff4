// The plain Bloom filter on a shared memory. `insert` and `insertTray` use no atomics: the first is for a thread that
// has the bits to itself, the second for one that holds a range's lock.

import { PROBE_LIST_BYTES, probeBatch } from "../batch";

export { combineShared, probeShared } from "../atomic";
export { insert } from "../batch";

// As in src/node/bulk/range-locks.ts. A tray is the hashes, a result for each, and a list of probes.
const TRAY_KEYS: u32 = 128;
const TRAY_BYTES: u32 = 0xfc0;
const TRAY_LIST: u32 = TRAY_KEYS * 9 + 16;

/** As `insert`, with all its scratch in the tray, so that threads can run it at once on different pages. */
export function insertTray(params: usize, bits: usize, tray: usize, count: u32): u32 {
  if (TRAY_LIST + PROBE_LIST_BYTES > TRAY_BYTES) ERROR("The list of probes has outgrown a tray");
  return probeBatch(params, bits, tray, count, tray + TRAY_KEYS * 8, true, tray + TRAY_LIST);
}
