// Passes one batch through several arrays of bits. The hashes that are still open stay packed at the front of
// `hashes`, so each array is probed only for the keys that the others have not settled. `positions` has the place in
// the batch of each open key, as 16 bits, and `absent` a byte for each key of the batch.

export function openSieve(hashes: usize, saved: usize, positions: usize, count: u32): void {
  memory.copy(saved, hashes, count * 8);
  for (let key: u32 = 0; key < count; key++) store<u16>(positions + key * 2, key);
}

/**
 * Notes the results of the first `probed` open keys, where `absentResult` means absent. Those that are absent stay
 * open if `keepAbsent` is 1, and so do the keys that were not probed. Returns how many are open.
 */
export function sift(
  hashes: usize,
  positions: usize,
  results: usize,
  absent: usize,
  probed: u32,
  open: u32,
  absentResult: u32,
  keepAbsent: u32,
): u32 {
  let kept: u32 = 0;
  for (let key: u32 = 0; key < probed; key++) {
    const position = load<u16>(positions + key * 2);
    const isAbsent = u32(load<u8>(results + key) === absentResult);
    store<u8>(absent + position, isAbsent);
    store<u16>(positions + kept * 2, position);
    store<u64>(hashes + kept * 8, load<u64>(hashes + key * 8));
    kept += isAbsent & keepAbsent;
  }
  memory.copy(positions + kept * 2, positions + probed * 2, (open - probed) * 2);
  memory.copy(hashes + kept * 8, hashes + probed * 8, (open - probed) * 8);
  return kept + open - probed;
}

/** Restores the hashes, writes `absentResult` for each absent key and the opposite for the rest, and counts the 1s. */
export function closeSieve(
  hashes: usize,
  saved: usize,
  results: usize,
  absent: usize,
  count: u32,
  absentResult: u32,
): u32 {
  memory.copy(hashes, saved, count * 8);
  let total: u32 = 0;
  for (let key: u32 = 0; key < count; key++) {
    const result = u32(load<u8>(absent + key) === absentResult);
    store<u8>(results + key, result);
    total += result;
  }
  return total;
}
