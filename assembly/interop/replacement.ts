/** False if UTF-8 text certainly has no U+FFFD, whose first byte is EF. Looks up to 15 bytes past the end. */
export function mayHoldReplacement(text: usize, length: u32): bool {
  let seen = i8x16.splat(0);
  for (const end = text + length; text < end; text += 16) {
    seen = v128.or(seen, i8x16.eq(v128.load(text), i8x16.splat(i8(0xef))));
  }
  return v128.any_true(seen);
}
