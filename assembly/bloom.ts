// Single keys and cells of a plain Bloom filter, in either layout. `Probes` in src/kernel/core.ts gives their contract.
//
// `params` is four 32-bit words: the layout, the cells of a key, and then either blocks a section and pages, or the
// bit count.

import { BLOCK_BYTES, blocksOf, locateBlocked, pagesOf, probeBlocked, sectionsOf } from "./blocked";
import { hashesOf, locateClassic, probeClassic } from "./classic";
import { hashKey } from "./hash";

export function isClassic(params: usize): bool {
  return load<u32>(params) !== 0;
}

/** Hashes and probes in one call, for `add` and `has`. Returns whether the key was absent. */
export function probeKey(
  params: usize,
  bits: usize,
  key: usize,
  length: u32,
  seed: u32,
  flags: u32,
  write: bool,
): bool {
  const hash = hashKey(key, key + length, seed, flags);
  if (isClassic(params)) return probeClassic(params, bits, hash, write);
  return inline.always(probeBlocked(bits, sectionsOf(params), blocksOf(params), pagesOf(params), hash, write));
}

function maskBytesOf(params: usize): u32 {
  return isClassic(params) ? hashesOf(params) : sectionsOf(params) * BLOCK_BYTES;
}

/** With `masks`, also writes each cell as it would be in a filter that held that key alone. */
export function locate(params: usize, hashes: usize, count: u32, offsets: usize, masks: usize): void {
  const maskBytes = masks ? maskBytesOf(params) : 0;
  memory.fill(masks, 0, count * maskBytes);
  for (const end = hashes + count * 8; hashes < end; hashes += 8) {
    if (isClassic(params)) locateClassic(params, load<u64>(hashes), offsets, masks);
    else locateBlocked(params, load<u64>(hashes), offsets, masks);
    offsets += sectionsOf(params) * 8;
    masks += maskBytes;
  }
}

export function testCells(params: usize, cells: usize, hashes: usize, count: u32, out: usize, work: usize): void {
  const maskBytes = maskBytesOf(params);
  for (let key: u32 = 0; key < count; key++) {
    locate(params, hashes + key * 8, 1, work + maskBytes, work);
    let missing: u32 = 0;
    for (let at: u32 = 0; at < maskBytes; at++) missing |= u32(load<u8>(work + at)) & ~u32(load<u8>(cells++));
    store<u8>(out + key, missing === 0);
  }
}
