// A reader of plain filters that follows docs/format.md and shares no code with the package.

const [P1, P2, P3, P4, P5] = [
  0x9e3779b185ebca87n,
  0xc2b2ae3d27d4eb4fn,
  0x165667b19e3779f9n,
  0x85ebca77c2b2ae63n,
  0x27d4eb2f165667c5n,
];
const u64 = (value) => BigInt.asUintN(64, value);
const rotl = (value, by) => u64((u64(value) << by) | (u64(value) >> (64n - by)));
const round = (lane, word) => u64(rotl(lane + word * P2, 31n) * P1);

export function xxh64(input, seed = 0n) {
  const bytes = Buffer.from(input);
  let at = 0;
  let hash = seed + P5;
  if (bytes.length >= 32) {
    let lanes = [seed + P1 + P2, seed + P2, seed, seed - P1];
    for (; at + 32 <= bytes.length; at += 32)
      lanes = lanes.map((lane, i) => round(lane, bytes.readBigUInt64LE(at + 8 * i)));
    hash = [1n, 7n, 12n, 18n].reduce((sum, by, i) => sum + rotl(lanes[i], by), 0n);
    for (const lane of lanes) hash = u64((hash ^ round(0n, lane)) * P1 + P4);
  }
  hash += BigInt(bytes.length);
  for (; at + 8 <= bytes.length; at += 8) hash = rotl(hash ^ round(0n, bytes.readBigUInt64LE(at)), 27n) * P1 + P4;
  for (; at + 4 <= bytes.length; at += 4) hash = rotl(hash ^ (BigInt(bytes.readUInt32LE(at)) * P1), 23n) * P2 + P3;
  for (; at < bytes.length; at++) hash = rotl(hash ^ (BigInt(bytes[at]) * P5), 11n) * P1;
  hash = u64(hash);
  hash = u64((hash ^ (hash >> 33n)) * P2);
  hash = u64((hash ^ (hash >> 29n)) * P3);
  return hash ^ (hash >> 32n);
}

/** The numbers of the bits that a key's hash sets. */
function bitsOf(description, hash) {
  const cells = BigInt(description.readUInt32LE(20));
  const positions = [];
  if (description.readUInt32LE(16) === 1) {
    for (let i = 0n; i < cells; i++) {
      let x = u64(hash + (rotl(hash, 32n) | 1n) * i);
      x = u64((x ^ (x >> 30n)) * 0xbf58476d1ce4e5b9n);
      x = u64((x ^ (x >> 27n)) * 0x94d049bb133111ebn);
      positions.push((x * description.readBigUInt64LE(24)) >> 64n);
    }
    return positions.map(Number);
  }
  const blocks = BigInt(description.readUInt32LE(24));
  const page = ((hash >> 28n) * BigInt(description.readUInt32LE(28))) >> 36n;
  for (let section = 0n, state = hash; section < cells; section++, state = rotl(state * 0xbf58476d1ce4e5b9n, 28n)) {
    const block = (page * cells + section) * blocks + (((state & 0xfffffffn) * blocks) >> 28n);
    const product = u64(state * 0x9e3779b97f4a7c15n);
    for (let column = 0n; column < 8n; column++) {
      const choice = (product ^ (product >> 32n)) >> (8n * column);
      positions.push((block * 64n + 8n * ((choice >> 3n) & 7n) + column) * 8n + (choice & 7n));
    }
  }
  return positions.map(Number);
}

export function readReference(input) {
  const file = Buffer.from(input);
  const headerLength = file.readUInt16LE(10);
  const description = file.subarray(32, 32 + file.readUInt16LE(20));
  const contentId = file.readBigUInt64LE(24);
  const isClassic = description.readUInt32LE(16) === 1;
  const pageBytes = isClassic ? 4096 : description.readUInt32LE(20) * description.readUInt32LE(24) * 64;
  let isWhole = xxh64(file.subarray(0, headerLength - 8)) === file.readBigUInt64LE(headerLength - 8);
  const pages = [];
  for (let at = headerLength; at < file.length; at += pageBytes + 8) {
    const page = file.subarray(at, Math.min(at + pageBytes, file.length - 8));
    isWhole &&= (xxh64(page, BigInt(pages.length)) ^ contentId) === file.readBigUInt64LE(at + page.length);
    pages.push(page);
  }
  const seed = BigInt(file.readUInt32LE(16));
  return { isWhole, bits: Buffer.concat(pages), bitsOf: (key) => bitsOf(description, xxh64(key, seed)) };
}

/** Repairs the checksum of a header that a test has changed. */
export function resealHeader(file) {
  const bytes = Buffer.from(file.buffer, file.byteOffset, file.length);
  const end = bytes.readUInt16LE(10) - 8;
  if (end >= 0 && end + 8 <= bytes.length) bytes.writeBigUInt64LE(xxh64(bytes.subarray(0, end)), end);
  return file;
}
