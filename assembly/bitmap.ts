// Operations on whole bitmaps. Lengths are multiples of 16 bytes.

/** ORs `source` into `target`, or with `intersect` ANDs it. */
export function combine(target: usize, source: usize, length: u32, intersect: bool): void {
  for (let at: u32 = 0; at < length; at += 16) {
    const ours = v128.load(target + at);
    const theirs = v128.load(source + at);
    v128.store(target + at, intersect ? v128.and(ours, theirs) : v128.or(ours, theirs));
  }
}

export function countBits(bits: usize, length: u32): u32 {
  let count: u64 = 0;
  for (const end = bits + length; bits < end; bits += 8) count += popcnt(load<u64>(bits));
  return u32(count);
}
