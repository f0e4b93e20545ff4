const OFFSET_BASIS: u64 = 0xcbf29ce484222325;
const PRIME: u64 = 0x100000001b3;

/**
 * 64-bit FNV-1a over the UTF-16 units of text that is staged as UTF-8, so that strings take the common path into
 * memory. A surrogate may also come alone, in three bytes.
 */
export function fnvOfUnits(at: usize, length: u32): u64 {
  let hash = OFFSET_BASIS;
  for (const end = at + length; at < end; ) {
    const four = load<u32>(at);
    if (at + 4 <= end && !(four & 0x80808080)) {
      hash = (hash ^ (four & 0xff)) * PRIME;
      hash = (hash ^ ((four >> 8) & 0xff)) * PRIME;
      hash = (hash ^ ((four >> 16) & 0xff)) * PRIME;
      hash = (hash ^ (four >> 24)) * PRIME;
      at += 4;
      continue;
    }
    let point = u32(load<u8>(at++));
    if (point >= 0x80) {
      let bytes = clz(~(point << 24));
      point &= u32(0x7f) >> bytes;
      while (--bytes) point = (point << 6) | (u32(load<u8>(at++)) & 0x3f);
      if (point > 0xffff) {
        hash = (hash ^ (0xd800 + ((point - 0x10000) >> 10))) * PRIME;
        point = 0xdc00 + (point & 0x3ff);
      }
    }
    hash = (hash ^ point) * PRIME;
  }
  return hash;
}
