// What the threads of a bulk ingest do with a run of hashes, each in a memory of its own.

import { choosePage } from "../blocked";

/**
 * Feeds a HyperLogLog of 65,536 one-byte registers. The top 16 bits of a hash choose the register, which keeps the
 * greatest position, from 1 to 49, of the first 1 among the other bits.
 */
export function observe(hashes: usize, count: u32, registers: usize): void {
  for (const end = hashes + count * 8; hashes < end; hashes += 8) {
    const hash = load<u64>(hashes);
    const register = registers + usize(hash >> 48);
    const rank = u32(clz((hash << 16) | 0x8000)) + 1;
    if (rank > u32(load<u8>(register))) store<u8>(register, rank);
  }
}

/**
 * Sorts hashes by the range of the bitmap that they fall in. A range is made of whole pages, or two locks would guard
 * one block. Writes to `ends` the address in `sorted` at which each range's hashes end.
 */
export function sortByRange(hashes: usize, count: u32, pages: u32, ranges: u32, sorted: usize, ends: usize): void {
  const scale = (u64(ranges) << 32) / pages;
  const end = hashes + count * 8;
  memory.fill(ends, 0, ranges * 4);
  for (let at = hashes; at < end; at += 8) {
    const cursor = ends + usize((scale * inline.always(choosePage(load<u64>(at), pages))) >> 32) * 4;
    store<u32>(cursor, load<u32>(cursor) + 8);
  }
  for (let cursor = ends; cursor < ends + ranges * 4; cursor += 4) {
    const bytes = load<u32>(cursor);
    store<u32>(cursor, sorted);
    sorted += bytes;
  }
  for (let at = hashes; at < end; at += 8) {
    const hash = load<u64>(at);
    const cursor = ends + usize((scale * inline.always(choosePage(hash, pages))) >> 32) * 4;
    const place = load<u32>(cursor);
    store<u64>(place, hash);
    store<u32>(cursor, place + 8);
  }
}
