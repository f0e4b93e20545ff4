// The command's own loops over text: numbering lines, and finding one cell in each.

const LF: i8 = 10;
const CR: i8 = 13;
const QUOTE: i8 = 34;
const SPACE: i8 = 32;
const TAB: i8 = 9;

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

function find(byte: i8, at: usize, end: usize): usize {
  for (; at < end; at += 16) {
    const found = i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(byte)));
    if (found) return min(at + ctz(found), end);
  }
  return end;
}

function isBlank(at: usize, end: usize): bool {
  while (at < end && (load<i8>(at) === SPACE || load<i8>(at) === TAB)) at++;
  return at === end;
}

/**
 * Narrows lines to their cell number `column`, from 0. An empty or missing cell runs from 1 to 1, or from 0 to 0 if the
 * whole row is blank. Returns how many lines it did: it stops at one that needs a parser, because a quoted cell runs on
 * or the key has a doubled quote, or because it has a filled cell past `width` of them (unless that is 0).
 */
export function findCells(
  text: usize,
  starts: usize,
  ends: usize,
  count: u32,
  delimiter: i8,
  hasQuotes: bool,
  column: u32,
  width: u32,
): u32 {
  for (let line: u32 = 0; line < count; line++) {
    const lineEnd = text + load<u32>(ends + line * 4);
    let keyStart = text;
    let keyEnd = text;
    let isFilled = false;
    for (let cell: u32 = 0, start = text + load<u32>(starts + line * 4); start < lineEnd; cell++) {
      let end: usize;
      let after: usize;
      if (hasQuotes && load<i8>(start) === QUOTE) {
        end = inline.always(find(QUOTE, ++start, lineEnd));
        while (cell !== column && end + 1 < lineEnd && load<i8>(end, 1) === QUOTE) end = find(QUOTE, end + 2, lineEnd);
        after = end + 1;
        if (after !== lineEnd && (after > lineEnd || load<i8>(after) !== delimiter)) return line;
      } else {
        after = end = inline.always(find(delimiter, start, lineEnd));
      }
      if (width && cell >= width && start < end) return line;
      if (cell === column) {
        keyStart = start;
        keyEnd = end;
      }
      isFilled = isFilled || !inline.always(isBlank(start, end));
      if (isFilled && cell >= column && !hasQuotes && !width) break;
      start = after + 1;
    }
    const hasKey = isFilled && keyStart < keyEnd;
    store<u32>(starts + line * 4, hasKey ? u32(keyStart - text) : u32(isFilled));
    store<u32>(ends + line * 4, hasKey ? u32(keyEnd - text) : u32(isFilled));
  }
  return count;
}
