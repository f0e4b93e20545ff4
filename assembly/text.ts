// Helps to stage strings and integers as UTF-8.

function nextNonAscii(at: usize, end: usize): usize {
  for (; at < end; at += 16) {
    const highBits = i8x16.bitmask(v128.load(at));
    if (highBits) return at + ctz(highBits);
  }
  return end;
}

/**
 * `text` is `count` strings that were joined and then encoded. Turns their `ends` from UTF-16 units into bytes, in
 * place. Returns false if two lone surrogates fused across the boundary of two strings.
 */
export function unitsToBytes(text: usize, length: u32, ends: usize, count: u32): bool {
  // `unit` is the index of `at` in UTF-16. They pass the end of a string only over ASCII.
  let at = text;
  let unit: u32 = 0;
  for (const last = ends + count * 4; ends < last; ends += 4) {
    const end = load<u32>(ends);
    while (unit < end) {
      const bytes = clz(~(u32(load<u8>(at)) << 24));
      if (bytes) {
        at += bytes;
        unit += 1 + (bytes >> 2);
        if (unit > end) return false;
      } else {
        const next = inline.always(nextNonAscii(at, text + length));
        unit += u32(next - at);
        at = next;
      }
    }
    store<u32>(ends, u32(at - text) - (unit - end));
  }
  return true;
}

/** Writes `count` safe integers, given as doubles, in decimal. Each gets 24 bytes of `text`, and ends at their end. */
export function writeDecimals(values: usize, count: u32, text: usize, starts: usize, ends: usize): void {
  for (let key: u32 = 0; key < count; key++) {
    const value = load<f64>(values + key * 8);
    const end = (key + 1) * 24;
    let start = end;
    let rest = u64(i64(abs(value)));
    do {
      const tens = rest / 10;
      store<u8>(text + --start, u32(48 + rest - tens * 10));
      rest = tens;
    } while (rest);
    if (value < 0) store<u8>(text + --start, 45);
    store<u32>(starts + key * 4, start);
    store<u32>(ends + key * 4, end);
  }
}
