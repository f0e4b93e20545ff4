// The command's own loops over text: numbering lines, and finding one cell in each.

const LF: i8 = 10;
const CR: i8 = 13;

/**
 * Returns twice the number of line endings (CRLF is one), plus 1 if any byte is not ASCII. Reads the byte before
 * `text`, and overwrites 16 after it.
 */
export function scanText(text: usize, length: u32): u32 {
  const end = text + length;
  v128.store(end, i8x16.splat(0));
  let endings: u32 = 0;
  let seen = i8x16.splat(0);
  for (let at = text; at < end; at += 16) {
    const bytes = v128.load(at);
    const isLoneLf = v128.andnot(i8x16.eq(bytes, i8x16.splat(LF)), i8x16.eq(v128.load(at - 1), i8x16.splat(CR)));
    endings += popcnt(i8x16.bitmask(v128.or(isLoneLf, i8x16.eq(bytes, i8x16.splat(CR)))));
    seen = v128.or(seen, bytes);
  }
  return endings * 2 + u32(i8x16.bitmask(seen) !== 0);
}

function nextDelimiter(at: usize, end: usize, delimiters: v128): usize {
  for (; at < end; at += 16) {
    const found = i8x16.bitmask(i8x16.eq(v128.load(at), delimiters));
    if (found) return min(at + ctz(found), end);
  }
  return end;
}

/**
 * Narrows each of `count` lines to its cell number `column`, from 0; a missing cell is empty. Unless `width` is 0,
 * returns the index of the first line with a filled cell past that many. Otherwise returns -1.
 */
export function findCells(
  text: usize,
  starts: usize,
  ends: usize,
  count: u32,
  delimiter: u32,
  column: u32,
  width: u32,
): i32 {
  const delimiters = i8x16.splat(i8(delimiter));
  let firstWide = -1;
  for (let line: u32 = 0; line < count; line++) {
    const lineEnd = text + load<u32>(ends + line * 4);
    let start = text + load<u32>(starts + line * 4);
    let cell: u32 = 0;
    for (; cell < column && start < lineEnd; cell++) {
      start = min(inline.always(nextDelimiter(start, lineEnd, delimiters)) + 1, lineEnd);
    }
    let end = inline.always(nextDelimiter(start, lineEnd, delimiters));
    store<u32>(starts + line * 4, u32(start - text));
    store<u32>(ends + line * 4, u32(end - text));
    while (width && firstWide < 0 && end < lineEnd) {
      start = end + 1;
      end = inline.always(nextDelimiter(start, lineEnd, delimiters));
      if (++cell >= width && start < end) firstWide = line;
    }
  }
  return firstWide;
}
