/** False if staged keys certainly have no U+FFFD, whose first byte is EF. Looks up to 15 bytes past their end. */
export function mayHoldReplacement(text: usize, ends: usize, count: u32): bool {
  // Keys need not lie in order.
  let length: u32 = 0;
  for (let key: u32 = 0; key < count; key++) length = max(length, load<u32>(ends + key * 4));
  let seen = i8x16.splat(0);
  for (const end = text + length; text < end; text += 16) {
    seen = v128.or(seen, i8x16.eq(v128.load(text), i8x16.splat(i8(0xef))));
  }
  return v128.any_true(seen);
}
